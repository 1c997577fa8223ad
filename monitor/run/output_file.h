/* The files that --spool and --report name. They are opened before the run, so that the command
 * cannot redirect them. */
#pragma once

#include "monitor/run/options.h"

typedef struct {
    int fd;           /* -1 if none was asked for, or it was dropped */
    const char *path; /* real; NULL unless a regular file was named by its path */
    Drop drop;        /* has a key if it was dropped */
} OutputFile;

bool output_file_open(const Options *options, const char *flag, const char *written,
                      OutputFile *file);
/* After the run: puts the file back under its name if it has lost that, and keeps what took it. */
bool output_file_reclaim(OutputFile *file);
/* Writes `text`, in place of all that a regular file holds. */
bool output_file_fill(const OutputFile *file, const char *text);
