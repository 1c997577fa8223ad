/* The exec gate's decision: whether a command runs at all. */
#pragma once

#include "policy/grant.h"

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

/* Whether the command, whose program has this real path, is on an allowlist or is one of `aliases`.
 */
bool gate_matches(const Grant *grant, const char *program, Entries allowed, Entries aliases);
/* A warning if the entry allows any code at all, else NULL. */
const char *gate_warning(const Entry *allowed);
