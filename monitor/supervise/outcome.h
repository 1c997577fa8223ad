/* How a run ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    STATUS_RUNNING,
    STATUS_EXITED,
    STATUS_SIGNALED,
    STATUS_TIMEOUT,
    STATUS_MEMORY,
    STATUS_PIDS,
    STATUS_KILLED,
    STATUS_PENDING,
    STATUS_REFUSED,
    STATUS_FAILED,
    STATUS_LOST,
} Status;

typedef struct {
    Status status;
    int exit_status; /* cordon's */
    int signal;      /* that ended the command, or 0 */
    const char *error;
    int64_t duration_ms, cpu_ms, peak_memory;
    int64_t tasks_left; /* by a command that failed under a pids limit */
    bool has_lost_broker;
} Outcome;

const char *status_name(Status status);
/* Makes the recorded error the outcome: a refusal if its exit status is 126, else a failure. */
void outcome_from_error(Outcome *outcome);
void outcome_from_signal(Outcome *outcome, int signal);
