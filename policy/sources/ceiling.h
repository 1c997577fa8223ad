/* Finding and reading ceilings. */
#pragma once

#include "policy/keys/policy.h"
#include "policy/paths/resolve.h"

typedef struct {
    VEC(Policy) each;
    Strings files;   /* the files among them, and $CORDON_CEILING */
    Strings trusted; /* every `trusted` folder as written, even one that is dropped */
    bool was_chosen; /* false if the default profile stands in */
} Ceilings;

/* Loads the files and profiles in `named`; else $CORDON_CEILING; else the configured one. */
bool ceilings_load(Strings named, const Places *places, Ceilings *ceilings);
/* Puts a file or profile first: in place of the default one, or before those that were chosen. */
bool ceilings_start_from(const char *profile, const Places *places, Ceilings *ceilings);
bool ceiling_parse(const char *text, const char *origin, Policy *ceiling);
Strings ceiling_profile_names(void);
