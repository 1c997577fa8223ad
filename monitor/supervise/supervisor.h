/* The monitor's hold on one sandbox: it starts init, passes signals in, and learns how the run
 * ended. Other parts add their own watches to the same loop. */
#pragma once

#include "ipc/notice.h"
#include "monitor/plan/sandbox.h"
#include "monitor/supervise/loop.h"
#include "monitor/supervise/outcome.h"
#include "monitor/supervise/sink.h"
#include "monitor/supervise/terminal.h"

typedef struct {
    void (*call)(void *owner, int value);
    void *owner;
} Hook;

typedef struct {
    const Sandbox *sandbox; /* NULL until one is being built */
    Terminal terminal;
    bool ignores_hangup;
    int streams[3];     /* for the command, in place of descriptors 0 to 2; -1 leaves one alone */
    Hook terminal_hook; /* gets SIGWINCH, SIGCONT, and SIGTSTP just before cordon stops */
    Hook tracing_hook;  /* gets the descriptor on which the command's calls are reported */
    const int *network; /* a network namespace for init to be born in, or NULL */
    Outcome outcome;

    int root;                     /* of the sandbox, once it is ready */
    int sockets[NETWORK_SOCKETS]; /* of its network namespace, or -1 */

    pid_t init; /* 0 once it is reaped */
    uint64_t init_start_ticks;
    Watch channel, signals, backstop;
    int64_t started_ms, interrupted_ms;
    int interrupt; /* the last signal that asked cordon to end, or 0 */
    Status cause;  /* why the run is being stopped; STATUS_RUNNING if it is not */
    bool is_released, has_ended, wants_suspending, is_out_of_patience;
} Supervisor;

/* Takes over this process's signals and opens the loop. */
bool supervisor_open(Supervisor *supervisor);
/* Starts init, which waits for its sandbox. If this or the next fails because the host refuses
 * namespaces, `symptom` says how; after supervisor_close they may be called again. */
bool supervisor_spawn(Supervisor *supervisor, const Backend *backend, HostSymptom *symptom);
/* Returns once the sandbox is ready. `cgroup` is a cgroup.procs to join, or -1. */
bool supervisor_build(Supervisor *supervisor, const Sandbox *sandbox, int cgroup,
                      HostSymptom *symptom);
/* Lets the command start. */
void supervisor_release(Supervisor *supervisor, CommandSpec command);
/* Runs the loop until every process of the sandbox but init is gone, and fills in the outcome. */
void supervisor_wait(Supervisor *supervisor);
/* Lets init go, and with it the scratch folders. */
void supervisor_close(Supervisor *supervisor);
/* For a set-up that is given up. */
void supervisor_kill(const Supervisor *supervisor);
/* Ends the run early. A broken limit kills at once; anything else gets the grace period. */
void supervisor_stop(Supervisor *supervisor, Status cause);
/* Ends the run at once, with the recorded error as its outcome. */
void supervisor_abort(Supervisor *supervisor);
/* After the run, runs the loop while `is_busy`: until the timeout, or a signal to end. */
void supervisor_linger(Supervisor *supervisor, bool (*is_busy)(const void *subject),
                       const void *subject);
/* Lingers for a sink, and closes it; with ETIMEDOUT if its reader did not take everything.
 */
void supervisor_flush(Supervisor *supervisor, Sink *sink);
/* Waits until `fd` can be written, with the same patience; only briefly while the command runs. */
bool supervisor_await_reader(Supervisor *supervisor, int fd);
