/* A job's spooled output, and how much of it has been shown. */
#pragma once

#include "monitor/jobs/job.h"
#include "monitor/output/clip.h"

typedef struct {
    int output,
        cursor; /* the cursor file is locked, so that two watchers never show the same bytes */
    int64_t from, to;
    bool is_mid_line;        /* what was read does not end with a newline */
    bool is_left_to_another; /* who holds the cursor */
} OutputReader;

/* Opens a new job's output for appending, and makes its cursor while the disk has room. */
int output_open(const Job *job);

/* Finds what is new since the last look, or with `only_new` false, everything. */
bool output_reader_open(const Job *job, bool only_new, OutputReader *reader);
/* Moves `to` up to what has been written by now. While the job runs, half a character waits. */
bool output_reader_extend(OutputReader *reader, bool is_running);
/* Puts the bytes, less what `clip` cuts, into `captured`, or on stdout if that is NULL. */
bool output_reader_read(OutputReader *reader, Clip *clip, Buffer *captured);
/* With `was_shown`, the next look starts after this one. */
bool output_reader_close(OutputReader *reader, bool was_shown);
