/* A process that tidies up if cordon is killed before it could do so itself. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 if there is none */
    int line;
} Janitor;

/* `tidy` sees `subject` as it is now. It is called again, for a while, until it returns true. */
bool janitor_start(Janitor *janitor, bool (*tidy)(const void *subject), const void *subject);
void janitor_dismiss(Janitor *janitor);
