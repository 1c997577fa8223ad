#include "monitor/net/denials.h"

#include <stdio.h>

#include "base/warning.h"
#include "policy/grant/judge.h"
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"

enum { REASON_SIZE = 160 };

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

void network_warn(const char *format, ...)
{
    const void *mark = arena_mark();
    va_list arguments;
    va_start(arguments, format);
    warning("%s", text_vformat(format, arguments));
    va_end(arguments);
    arena_release(mark);
}

bool network_has_unused_proxy(const Network *network)
{
    return !network->proxy.host && proxy_variable();
}

static bool ceiling_fixes_proxy(const Grant *grant)
{
    EACH (ceiling, grant->ceilings.each)
        if (grant->ceilings.was_chosen && ceiling->proxy.count)
            return true;
    return false;
}

void network_blame_proxy(Network *network, const char *host)
{
    if (network->has_blamed_proxy || !network_has_unused_proxy(network))
        return;
    network->has_blamed_proxy = true;
    const char *variable = proxy_variable();
    say("cannot reach %s directly, and %s is set; to dial through that proxy, %s %s", host,
        variable,
        ceiling_fixes_proxy(network->grant) ? "set the ceiling's `proxy` to" : "pass --proxy",
        strcasecmp(variable, "https_proxy") ? "URL" : "env");
}

void network_deny_private(Network *network, const char *host, Endpoint endpoint, const char *class)
{
    char reason[REASON_SIZE];
    AddressText address = address_show(&endpoint.address);
    snprintf(reason, sizeof reason, "leads to %s, which is %s", address.text, class);
    attempts_add(network->denied, (Attempt){"connect", target_show(host, endpoint.port).text,
                                            reason, "private_networks", address.text});
}

/* A traced run also lists files, Unix sockets and system calls. */
static bool is_egress(const Attempt *attempt)
{
    return (text_equal(attempt->operation, "connect") && *attempt->target != '/') ||
           text_equal(attempt->operation, "request");
}

static void add_named(Strings *list, const char *text)
{
    enum { MOST_NAMED = 8 };
    if (list->count <= MOST_NAMED && !strings_have(*list, text))
        PUSH(*list, list->count < MOST_NAMED ? text : "and more");
}

static bool lists_host(const Policy *policy, const char *target)
{
    const Key *key = key_named("network");
    Policy one = policy_empty("advice");
    return policy_set(&one, key, target) && list_covers(key, policy->network, one.network.at);
}

/* No flag is named that the chosen ceiling would drop. */
static void add_keys_for_host(const Grant *grant, const char *target, Strings *keys)
{
    if (!grant->ceilings.was_chosen || lists_host(&grant->allowed, target)) {
        add_named(keys, "`network` (or --net HOST[:PORT])");
        return;
    }
    add_named(keys, grant->is_bare || lists_host(&grant->asked, target)
                        ? "the ceiling's `network`"
                        : "`network` in both the ceiling and the declaration");
}

void network_say_refusals(const Grant *grant, const Attempts *denied, bool has_failed)
{
    Strings hosts = {0}, addresses = {0}, keys = {0};
    EACH (attempt, denied->kept) {
        if (!is_egress(attempt) || !text_equal(attempt->operation, "connect"))
            continue;
        add_named(&hosts, attempt->key ? attempt->target
                                       : text_format("%s (%s)", attempt->target, attempt->reason));
        if (attempt->key && text_equal(attempt->key, "private_networks"))
            add_named(&addresses, attempt->remedy);
        else if (attempt->key)
            add_keys_for_host(grant, attempt->target, &keys);
    }
    if (addresses.count)
        PUSH(keys,
             text_format("%s for %s",
                         grant->ceilings.was_chosen ? "the ceiling's `private_networks`"
                                                    : "`private_networks` (or --private-network)",
                         text_join(addresses, ", ")));
    if (hosts.count)
        (has_failed ? say : warning)("refused connections to %s%s%s", text_join(hosts, ", "),
                                     keys.count ? "; grant with " : "", text_join(keys, " and "));
}

void network_fail_if_denied(const Attempts *denied, Outcome *outcome)
{
    EACH (attempt, denied->kept) {
        if (outcome->exit_status == 0 && is_egress(attempt)) {
            outcome->exit_status = EXIT_REFUSED;
            outcome->error = "--fail-on-denied: the command exited 0, but a connection or request "
                             "was refused";
        }
    }
}
