/* A process that removes unused placeholders if cordon is killed before it could do so itself. It
 * has the caller's authority, and reads nothing but their paths. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

typedef struct {
    pid_t pid; /* 0 if there is none */
    int channel;
} Cleanup;

/* What cordon is about to do, which says whether a placeholder may lack its mark. */
typedef enum {
    CLEANUP_MAKING,   /* any may: it is marked after it is made */
    CLEANUP_RUNNING,  /* none */
    CLEANUP_REMOVING, /* a folder may: it is marked again after it is emptied */
    CLEANUP_PHASES,
} CleanupPhase;

/* From now on it answers for these, which are sorted. It starts with the first. */
bool cleanup_tell(Cleanup *cleanup, CleanupPhase phase, Strings paths);
void cleanup_dismiss(Cleanup *cleanup);
int cleanup_main(int channel);
