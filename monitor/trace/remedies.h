/* From refusals to the narrowest grants that would let them work. None covers /, a home folder, or
 * a store of credentials that the command did not open. */
#pragma once

#include "monitor/trace/state.h"

typedef struct {
    Entries each;     /* what its key would have to list; a choice is its `text` */
    Strings withheld; /* a sentence for each refusal whose only remedy is unsafe */
    Strings made;     /* folders that the command tried to make, and that are advised themselves */
} Remedies;

/* For these paths, and for the hosts and system calls in `denied`. */
Remedies remedies_find(const Tracer *tracer, const Refusals *paths);
/* Whether a policy, with real paths, has it already. */
bool remedy_is_in(const Policy *policy, const Entry *remedy);
