/* A process that removes unused placeholders if cordon is killed before it could do so itself. It
 * has the caller's authority, and reads nothing but their paths. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

typedef struct {
    pid_t pid; /* 0 if there is none */
    int channel;
} Cleanup;

/* `paths` are sorted. */
bool cleanup_start(Cleanup *cleanup, Strings paths);
/* Once every placeholder has been made. */
void cleanup_tell_marked(const Cleanup *cleanup);
/* From now on it removes these, with or without their marks, and no others. */
void cleanup_tell_unused(const Cleanup *cleanup, Strings paths);
void cleanup_dismiss(Cleanup *cleanup);
int cleanup_main(int channel);
