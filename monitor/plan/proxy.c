#include "monitor/plan/proxy.h"

#include <unistd.h>

#include "base/warning.h"
#include "policy/grant/egress.h"
#include "policy/grant/hidden.h"
#include "policy/keys/lists.h"

static void say_of_variables(const Grant *grant)
{
    bool diverts =
        network_mode(grant->granted.network) == NETWORK_HOST && hidden_needs_gateway(grant);
    for (char **inherited = environ; (diverts || grant->allowed.proxy.count) && *inherited;
         inherited++) {
        const char *name = text_copy(*inherited, strcspn(*inherited, "="));
        if (!proxy_is_variable(name) ||
            !list_covers(key_named("env"), grant->granted.env, &(Entry){.text = name}))
            continue;
        if (egress_hides_variable(grant, name))
            warning("%s is not passed, because cordon itself dials through the proxy", name);
        else if (diverts)
            warning("what the command sends through %s has only the stand-in for a hidden secret; "
                    "list the hosts and pass --proxy env",
                    name);
    }
}

bool plan_proxy(const Grant *grant, Strings *unenforced, Strings *weaknesses)
{
    Proxy proxy;
    say_of_variables(grant);
    if (!grant->allowed.proxy.count)
        return true;
    if (network_mode(grant->granted.network) == NETWORK_HOST &&
        proxy_resolve(grant->allowed.proxy, &proxy) && proxy.host)
        warning("the proxy is not used, because the command has the host's whole network; grant a "
                "host list such as \"*\"");
    if (!proxy_in_force(grant, &proxy))
        return false;
    if (proxy.host)
        PUSH(*unenforced, "private_addresses");
    if (proxy.host && list_has(grant->granted.network, "*"))
        PUSH(*weaknesses,
             "private_addresses: the proxy looks names up, so \"*\" reaches any private "
             "host that it lets through; list the hosts");
    return true;
}
