/* One run from its options to its outcome. */
#pragma once

#include "monitor/net/network.h"
#include "monitor/output/streams.h"
#include "monitor/run/output_file.h"
#include "monitor/run/writes.h"
#include "monitor/supervise/limits.h"
#include "monitor/trace/tracer.h"
#include "monitor/writes/lost_writes.h"

typedef struct Run {
    const Options *options;
    const Grant *grant;
    Redactor redactor;
    OutputFile report, spool;
    Job job;
    const char *approval;
    bool is_probe;    /* doctor's own test command, which the gate need not judge */
    int on_start;     /* a descriptor to close once the job is saved as running, or -1 */
    Strings messages; /* what a background job would have said */

    Sandbox sandbox;
    Supervisor supervisor;
    Streams streams;
    Limits limits;
    Writes writes;
    LostWrites lost_writes;
    Network network;
    Tracer tracer;
    Attempts denied;
    cJSON *learnt; /* a declaration, for the result */

    int64_t started_ms; /* since 1970 */
    bool is_supervisor, has_started;
    Outcome outcome;
} Run;

Run *run_new(const Options *options, OutputUse use);
/* Decides the grant and the program, and asks the gate. On failure the outcome says why. */
bool run_decide(Run *run);
/* Gives the run a job, which `kill` can stop and which keeps its result. */
bool run_make_job(Run *run);
/* Once the sandbox is ready: listens for `kill`, and records the job as running. */
bool run_begin_job(Run *run);
bool run_save_job(const Run *run);
/* Confines, runs and tidies up. */
void run_carry_out(Run *run);
