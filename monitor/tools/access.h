/* From the path that a file tool was given to a real one that the grant allows. That path is then
 * opened without following links, so swapping one in makes the call fail instead of stray. */
#pragma once

#include "monitor/tools/tools.h"

typedef struct {
    const char *verb, *written; /* for messages */
    const char *spelled;        /* absolute, with its links and ".." still in it */
    Resolved found;
} Subject;

/* Sets `folders`, `rules` and `confined`. */
void access_prepare(Tool *tool);

/* Where the request's path leads. Nothing about it may be told before access_check has passed. */
Subject access_locate(const Tool *tool, const char *verb);
/* The same, except that a link at the end stands for itself. */
Subject access_locate_name(const Tool *tool, const char *verb);
/* Fails with EXIT_REFUSED if the grant lacks `op`, and plainly if the path can name nothing. */
bool access_check(const Tool *tool, const Subject *subject, Operation op);
/* The same for the folder that a walk starts in. */
bool access_check_walk(Tool *tool, const Subject *subject);

unsigned access_ops(const Tool *tool, const char *real);
/* Whether a walk must act as if the path were not there. */
bool access_hides(const Tool *tool, const char *real, bool is_folder);

/* These record "cannot VERB PATH: ..." and return false. */
bool subject_fail(const Subject *subject, const char *reason);
bool subject_fail_errno(const Subject *subject);
/* Fails unless `mode` is a regular file's. */
bool subject_is_file(const Subject *subject, mode_t mode);
/* Opens a regular file, without waiting on a FIFO that has taken its place. */
int subject_open(const Subject *subject, int folder, const char *path, int flags,
                 struct stat *info);
const char *file_type_name(mode_t mode);
