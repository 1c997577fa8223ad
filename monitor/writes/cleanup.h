/* A process that tidies up if cordon is killed before it could do so itself. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 if there is none */
    int line;
} Cleanup;

/* `tidy` sees `subject` as it is now. It is called again, for a while, until it returns true. */
bool cleanup_start(Cleanup *cleanup, bool (*tidy)(const void *subject), const void *subject);
void cleanup_dismiss(Cleanup *cleanup);
