#include "monitor/net/denials.h"

#include "policy/grant/judge.h"

void network_deny(Network *network, const char *host, unsigned port, const char *key,
                  const char *reason)
{
    attempts_add(network->denied, (Attempt){"connect", target_show(host, port).text, reason, key});
}

void network_deny_unlisted(Network *network, const char *host, unsigned port)
{
    network_deny(network, host, port, "network", grant_why_no_host(network->grant, host, port));
}

static const char *proxy_variable(void)
{
    static const char *const names[] = {"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return names[i];
    }
    return NULL;
}

bool network_has_proxy(void)
{
    return proxy_variable();
}

void network_blame_proxy(Network *network, const char *host)
{
    const char *variable = proxy_variable();
    if (network->has_blamed_proxy || !variable)
        return;
    network->has_blamed_proxy = true;
    say("cannot reach %s directly, and a host list does not go through %s; to use the proxy, grant "
        "its own host and port and pass --env %s (the proxy then decides what is reached)",
        host, variable, variable);
}

void network_say_refusals(const Attempts *denied)
{
    enum { MOST_NAMED = 8 };
    Strings hosts = {0}, keys = {0};
    EACH (attempt, denied->kept) {
        if (!text_equal(attempt->operation, "connect") || !attempt->key || *attempt->target == '/')
            continue;
        if (hosts.count <= MOST_NAMED)
            PUSH(hosts, hosts.count < MOST_NAMED ? attempt->target : "and more");
        const char *key =
            text_equal(attempt->key, "network")
                ? "`network` (or --net HOST[:PORT]; a chosen ceiling must allow it too)"
                : "the ceiling's `private_networks`";
        if (!strings_have(keys, key))
            PUSH(keys, key);
    }
    if (hosts.count)
        say("refused connections to %s; grant with %s", text_join(hosts, ", "),
            text_join(keys, " and "));
}
