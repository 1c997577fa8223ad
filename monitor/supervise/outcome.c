#include "monitor/supervise/outcome.h"

#include "base/error.h"
#include "base/text.h"

const char *status_name(Status status)
{
    static const char *const names[] = {"running", "exited", "signaled", "timeout",
                                        "memory",  "pids",   "killed",   "pending",
                                        "refused", "failed", "lost"};
    return names[status];
}

void outcome_from_error(Outcome *outcome)
{
    outcome->exit_status = error_exit_status();
    outcome->status = outcome->exit_status == EXIT_REFUSED      ? STATUS_REFUSED
                      : outcome->exit_status == EXIT_TIMEOUT    ? STATUS_TIMEOUT
                      : outcome->exit_status == EXIT_UNFINISHED ? STATUS_PENDING
                                                                : STATUS_FAILED;
    outcome->error = text_format("%s", error_message());
}

void outcome_from_signal(Outcome *outcome, int signal)
{
    outcome->status = STATUS_SIGNALED;
    outcome->signal = signal;
    outcome->exit_status = EXIT_SIGNAL_BASE + signal;
}
