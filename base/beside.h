/* Work on a second thread, beside the caller's own. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    bool (*work)(void *subject);
    void *subject;
    pthread_t thread;
    bool has_thread;
    const char *error; /* NULL if the work succeeded */
} Beside;

/* Without `wants_thread`, or if none can be had or run at once, the work is done before this
 * returns. */
void beside_start(Beside *beside, bool wants_thread);
/* Waits for the work, and records its error if it failed. */
bool beside_finish(Beside *beside);
