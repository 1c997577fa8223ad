/* A job is a folder in the state folder, jobs/ID:
 *
 *   job.json   its result so far, with "command" and "started_ms"; replaced whole
 *   reserve    room for the last job.json, taken while the disk still has some
 *   output     the merged, redacted output
 *   cursor     how much of that `watch` has shown
 *   control    a FIFO that the monitor holds open
 *   staged/    changes that await `commit`
 *
 * No pid is stored. The FIFO has a reader exactly as long as the monitor lives, so it tells
 * whether the job runs, wakes those who wait for it, and carries the request to stop. */
#pragma once

#include "base/json.h"

#define JOB_RECORD "job.json"
#define JOB_OUTPUT "output"
#define JOB_STAGED "staged"

typedef struct {
    const char *id; /* NULL if there is no job */
    int folder;     /* locked against pruning while it is open */
    int control;    /* the reading end in the monitor, the writing end elsewhere; or -1 */
} Job;

/* Makes a job appear, whole and running. Sets "job" in the record. */
bool job_create(Job *job, cJSON *record);
bool job_save(const Job *job, const cJSON *record);
/* Saves the last record. On a full disk only a long one fails, and a shorter may then be tried. */
bool job_save_last(const Job *job, const cJSON *record);
/* Whether an errno means that a disk, a quota or a limit on file size has been reached. */
bool is_lack_of_room(int error);

bool job_open(const char *id, Job *job);
void job_close(Job *job);
bool job_is_running(const Job *job);
/* The record, corrected for the present: a job without a monitor is lost. */
cJSON *job_load(const Job *job);
/* Returns when the job has ended, `also` (unless -1) is readable, or the time is up. */
void job_await(const Job *job, int also, int64_t milliseconds);
bool job_ask_to_stop(const Job *job);

/* Every id, oldest first. */
bool jobs_list(Strings *ids);
typedef enum { REMOVAL_DONE, REMOVAL_GONE, REMOVAL_IN_USE, REMOVAL_STAGED, REMOVAL_FAILED } Removal;
Removal job_remove(const char *id);

/* From trim.c. Removes the jobs that ended first, beyond the bounds on their number and size. */
void jobs_trim_now(void);
/* Counts a launch, and trims so seldom that the cost per launch does not grow with the jobs. */
void jobs_trim(void);
