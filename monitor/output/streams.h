/* The command's output, when something needs it: pipe, redaction, spools, clip, and then the caller
 * or a capture. When nothing does, the command writes straight to the caller's descriptors. */
#pragma once

#include "monitor/output/clip.h"
#include "monitor/output/pty.h"
#include "monitor/output/spool.h"
#include "monitor/secrets/redact.h"

typedef enum { OUTPUT_PASS, OUTPUT_CAPTURE, OUTPUT_DISCARD } OutputUse;

typedef struct {
    struct Streams *all;
    const char *name;
    Watch source;
    Sink sink;
    Clip clip;
    Buffer held, clean, captured;
} Stream;

typedef struct Streams {
    /* Set by the caller. */
    OutputUse use;
    int64_t max_output;
    const Redactor *redactor;
    VEC(Spool) spools;

    Supervisor *supervisor;
    Stream each[2]; /* stdout and stderr; the first alone if they are merged */
    size_t count;
    Pty pty;
} Streams;

/* Before the sandbox starts. */
bool streams_open(Streams *streams, Supervisor *supervisor, const SandboxNeeds *needs);
/* Once it has. */
bool streams_begin(Streams *streams);
/* Once it has ended: delivers the rest, as long as the supervisor's patience lasts. */
void streams_finish(Streams *streams);
/* Says what was cut or lost. Fails if output was lost through no wish of the caller's. */
bool streams_report(const Streams *streams);
