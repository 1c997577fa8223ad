/* What the caller asked for, as the command line has it. */
#pragma once

#include "ipc/spec.h"
#include "monitor/tools/tools.h"

typedef enum { WRITE_DIRECT, WRITE_STAGED, WRITE_ATOMIC, WRITE_EPHEMERAL } WriteMode;
extern const char *const write_mode_names[WRITE_EPHEMERAL + 1];

typedef struct {
    Request request;
    ToolRequest tool;
    Strings operands;
    Strings assignments; /* from --env NAME=VALUE */
    Descriptors kept;
    WriteMode write_mode;
    const char *agent, *can;
    bool changes, summary, remove, trace, update, save;
    const char *session;
    int64_t idle_ms;
    const char *report, *spool;
    int64_t spool_limit, wait_ms;
    bool fail_on_denied;
    bool help, json, quiet, strict, follow;
} Options;

Options options_default(void);
