#pragma once

#include "cli/options.h"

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
Options option_defaults(void);
