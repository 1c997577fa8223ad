/* Rules: real paths, each with the operations allowed on it and on everything below it. */
#pragma once

#include "base/path.h"
#include "policy/keys/key.h"

extern const Kind kind_paths, kind_rules, kind_folders, kind_one_path;

/* Reads "list,read". */
bool ops_parse(const char *text, unsigned *ops);
Strings ops_names(unsigned ops);
/* "read" or "write" for the two usual sets, else the names. */
const char *ops_show(unsigned ops);

/* The canonical form: sorted, each rule holding what it inherits too, none that adds nothing. */
Entries rules_normalise(Entries rules);
/* The nearest of canonical `rules` at or above `path`, or NULL. */
const Entry *rules_nearest(Entries rules, const char *path);
unsigned rules_ops_at(Entries rules, const char *path);
/* What canonical `rules` allow anywhere strictly below `path`, beyond what is inherited. */
unsigned rules_ops_below(Entries rules, const char *path);
/* What they allow at `path` or anywhere below it. */
unsigned rules_ops_within(Entries rules, const char *path);
