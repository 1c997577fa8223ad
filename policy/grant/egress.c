#include "policy/grant/egress.h"

#include "policy/grant/drops.h"
#include "policy/keys/lists.h"

/* A ceiling that names no proxy leaves the choice to the operator. */
static void choose_proxy(Grant *grant, Entries asked)
{
    Entries *proxy = &grant->allowed.proxy;
    if (!asked.count)
        return;
    if (grant->ceilings.was_chosen && proxy->count && !text_equal(proxy->at->text, asked.at->text))
        drop(grant, asked.at, text_format("the chosen ceiling has %s", proxy->at->text));
    else if (!proxy->count || asked.at->words.count || !text_equal(proxy->at->text, asked.at->text))
        *proxy = asked;
    proxy->count = 1;
}

void egress_apply_flags(Grant *grant, const Policy *flags)
{
    EACH (range, flags->private_networks)
        if (!list_covers(range->key, grant->allowed.private_networks, range))
            drop(grant, range, "the chosen ceiling's private_networks does not hold it");
    choose_proxy(grant, flags->proxy);
}

static Entries proxy_setting(const Grant *grant)
{
    return network_mode(grant->granted.network) == NETWORK_LIST ? grant->allowed.proxy
                                                                : (Entries){0};
}

bool proxy_in_force(const Grant *grant, Proxy *proxy)
{
    return proxy_resolve(proxy_setting(grant), proxy);
}

bool egress_hides_variable(const Grant *grant, const char *name)
{
    return grant->allowed.proxy.count && network_mode(grant->granted.network) != NETWORK_HOST &&
           proxy_is_variable(name);
}
