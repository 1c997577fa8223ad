#pragma once

#include "monitor/run/options.h"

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
    GROUP_PRUNE = 1 << 28,
    GROUP_JOIN = 1 << 24, /* the command works in a session */
    GROUP_REVIEW = 1 << 25,
    GROUP_OPEN = 1 << 26,
} Group;

typedef struct Option {
    const char *heading; /* in the help */
    Group group;
    const char *name, *value, *help; /* `value` names the argument, or is NULL */
    bool (*apply)(const struct Option *option, const char *value, Options *options);
    size_t field;    /* in Options, or */
    const char *key; /* of the policy */
} Option;

/* Ends with an entry that has no name. */
extern const Option option_table[];
