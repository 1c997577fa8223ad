#include "policy/grant/egress.h"

#include "policy/grant/drops.h"
#include "policy/keys/lists.h"

void egress_apply_flags(Grant *grant, const Policy *flags)
{
    EACH (range, flags->private_networks)
        if (!list_covers(range->key, grant->allowed.private_networks, range))
            drop(grant, range, "the chosen ceiling's private_networks does not hold it");
}
