/* The state of one run. It is filled in from top to bottom: decide.c, then carry_out.c with
 * writes.c and launch.c; conclude.c reports it. */
#pragma once

#include "monitor/egress/gateway.h"
#include "monitor/net/state.h"
#include "monitor/output/streams.h"
#include "monitor/plan/diagnosis.h"
#include "monitor/run/output_file.h"
#include "monitor/run/result.h"
#include "monitor/staging/journal.h"
#include "monitor/staging/stage.h"
#include "monitor/supervise/limits.h"
#include "monitor/trace/held_back.h"
#include "monitor/trace/state.h"
#include "monitor/writes/lost_writes.h"
#include "monitor/writes/snapshot.h"
#include "monitor/writes/targets.h"

typedef enum {
    RUN_REAL,
    RUN_REHEARSAL, /* for `explain`: asks all that a run asks, and changes nothing */
    RUN_PROBE,     /* cordon's own test command, which the gate need not judge */
} Purpose;

typedef struct {
    Targets targets;
    Snapshot snapshot;
    Journal journal; /* its `changes` are the run's, in every mode */
    Stage stage;
    Strings appeared; /* new matches of `protect`, which a direct run cannot prevent */
    const Stamp *under_masks;
} Writes;

typedef struct {
    const Options *options;
    Purpose purpose;
    int64_t started_ms; /* since 1970 */

    const Grant *grant;
    Redactor redactor;
    OutputFile report, spool;
    const char *approval;
    SandboxNeeds needs;

    const Sandbox *sandbox;  /* NULL until one is planned */
    HostSymptom symptom;     /* of a host that refused namespaces */
    Diagnosis no_namespaces; /* of that symptom */

    Job job;
    int on_start;     /* a descriptor to close once the job is saved as running, or -1 */
    Strings messages; /* what a background job would have said */
    Supervisor supervisor;
    Streams streams;
    Limits limits;
    Writes writes;
    LostWrites lost_writes;
    Network network;
    Gateway *gateway; /* or NULL */
    Tracer tracer;
    HeldBack held_back;
    Attempts denied;
    bool is_detached, has_started;
    int interrupt; /* the signal that cut short the work around the command, or 0 */

    Outcome outcome;
    const cJSON *learnt; /* a declaration */
} Run;

Run *run_new(const Options *options, OutputUse use);
/* The result as it stands, redacted, without the command's output. */
cJSON *run_result_json(const Run *run);
/* Whether the writes are kept on disk, under a job. */
bool run_stages_on_disk(const Run *run);
