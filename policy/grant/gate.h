/* The exec gate's decision: whether a command runs at all. */
#pragma once

#include "policy/grant/grant.h"

/* From the most lenient up, so that the larger wins. */
typedef enum { DECISION_RUN, DECISION_ASK, DECISION_REFUSE } Decision;

/* One party's say: a ceiling, or the operator's stored settings. */
typedef struct {
    int64_t security, ask;
    bool matches;   /* the command is on this party's own allowlist */
    bool is_lifted; /* by an elevation, which only stored settings can have */
} GateRule;

bool gate_rule_is_on(GateRule rule);
Decision gate_rule_decide(GateRule rule);
/* The index of the rule that decides: the strictest. `count` is at least 1. */
size_t gate_deciding_rule(const GateRule *rules, size_t count);

typedef struct {
    bool is_found;
    const char *near_miss; /* why an entry with the command's words is for another program */
} GateMatch;

/* Looks for the command, whose program has this real path, on an allowlist and in `aliases`. */
GateMatch gate_match(const Grant *grant, const char *program, Entries allowed, Entries aliases);
/* Whether a bare name in an entry has a meaning that does not depend on PATH. */
bool gate_is_system_program(const char *name);
/* A warning if the entry allows any code at all, else NULL. */
const char *gate_warning(const Entry *allowed);
Strings gate_ceiling_warnings(const Policy *ceiling);
