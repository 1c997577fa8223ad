/* The steps of grant_decide that have files of their own. */
#pragma once

#include "policy/grant/grant.h"

/* anchor.c: turn the written paths of a policy into real ones, dropping those that may not stand.
 */
void anchor_operator_paths(Grant *grant, Policy *policy, bool is_ceiling);
void anchor_declared_paths(Grant *grant, Policy *declaration);

/* drops.c */
void drop(Grant *grant, const Entry *entry, const char *reason);
void drop_what_was_clamped(Grant *grant);

/* guards.c: find what must stay unchangeable, and take it out of the granted rules. */
void guards_apply(Grant *grant);

/* view.c: add the baseline and the skill's folder to the granted rules. */
void view_compose(Grant *grant);
