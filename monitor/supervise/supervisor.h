/* The part of cordon that stays outside: it starts the sandbox, passes signals in, and learns how
 * the run ended. Other parts add their own watches to the same loop. */
#pragma once

#include "monitor/supervise/loop.h"
#include "monitor/supervise/outcome.h"
#include "monitor/supervise/sink.h"
#include "monitor/supervise/terminal.h"
#include "sandbox/init.h"

typedef struct {
    void (*call)(void *owner, int value);
    void *owner;
} Hook;

typedef struct {
    Sandbox *sandbox;
    InitOptions options;
    Terminal terminal;
    Hook terminal_hook; /* gets SIGWINCH, SIGCONT, and SIGTSTP just before cordon stops */
    Hook tracing_hook;  /* gets the descriptor on which the command's calls are reported */
    Outcome outcome;

    int root; /* of the sandbox, if `options.sends_root` */

    pid_t init; /* 0 once it is reaped */
    uint64_t init_start_ticks;
    Watch channel, signals, backstop;
    int64_t started_ms;
    Status cause; /* why the run is being stopped; STATUS_RUNNING if it is not */
    bool has_ended, wants_suspending, is_out_of_patience;
} Supervisor;

/* Takes over this process's signals and opens the loop. */
bool supervisor_open(Supervisor *supervisor, Sandbox *sandbox);
/* Returns once the sandbox is ready. If the host refuses namespaces it says so, and may be called
 * again. */
bool supervisor_start(Supervisor *supervisor, bool *host_refused);
/* Lets the command start. */
void supervisor_release(Supervisor *supervisor);
/* Runs the loop until every process of the sandbox is gone, and fills in the outcome. */
void supervisor_wait(Supervisor *supervisor);
/* Ends the run early. A broken limit kills at once; anything else gets the grace period. */
void supervisor_stop(Supervisor *supervisor, Status cause);
/* Ends the run at once, with the recorded error as its outcome. */
void supervisor_abort(Supervisor *supervisor);
/* After the run, runs the loop while `is_busy`: until the timeout, or a signal to end. */
void supervisor_linger(Supervisor *supervisor, bool (*is_busy)(const void *subject),
                       const void *subject);
/* Lingers for a sink, and closes it; with ETIMEDOUT if its reader did not take everything. */
void supervisor_flush(Supervisor *supervisor, Sink *sink);
