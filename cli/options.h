/* The command line. One table describes each option, for both parsing and help. */
#pragma once

#include "monitor/plan/sandbox.h"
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
    bool changes, summary, remove, trace, update;
    const char *report, *spool;
    int64_t spool_limit, wait_ms;
    bool help, json, quiet, strict, follow;
} Options;

/* Options come in groups, and each command takes some of them. */
typedef enum {
    GROUP_ANY = 1 << 0,
    GROUP_JSON = 1 << 1,
    GROUP_POLICY = 1 << 2, /* the two sides, and flags about files */
    GROUP_ASK = 1 << 3,    /* flags that only bear on a command */
    GROUP_LAUNCH = 1 << 4,
    GROUP_FOREGROUND = 1 << 5,
    GROUP_WAIT = 1 << 6,
    GROUP_LOGS = 1 << 7,
    GROUP_DIFF = 1 << 8,
    GROUP_WRITES = 1 << 9,
    GROUP_AGENT = 1 << 10,
    GROUP_REMOVE = 1 << 11,
    GROUP_FS = 1 << 12,
    GROUP_FS_BOUNDED = 1 << 13,
    GROUP_FS_TREE = 1 << 14,
    GROUP_FS_GREP = 1 << 15,
    GROUP_FS_READ = 1 << 16,
    GROUP_FS_EDIT = 1 << 17,
    GROUP_TRACE = 1 << 18,
    GROUP_LEARN = 1 << 19,
    GROUP_CAN = 1 << 20,
} Group;

/* With `command_follows`, options end at the first other word. Parsing goes on after an error, so
 * that a later --json still shapes how the first error is reported. */
bool options_parse(Strings words, unsigned groups, bool command_follows, Options *options);
void options_print_help(unsigned groups);
