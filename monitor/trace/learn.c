#include "monitor/trace/learn.h"

#include <sys/param.h>

#include "base/warning.h"
#include "monitor/trace/connections.h"
#include "monitor/trace/fold.h"
#include "policy/keys/amounts.h"
#include "policy/keys/lists.h"

enum { MINUTE_MS = 60000 };

/* On the web's two ports a person writes the bare name, if the ceiling has both. */
static void add_host(const Grant *grant, const char *target, Policy *learnt)
{
    const Key *key = key_named("network");
    Policy one = policy_empty("learn");
    if (!policy_set(&one, key, target) || list_covers(key, learnt->network, one.network.at))
        return;
    const char *host = one.network.at->text;
    bool is_web = (one.network.at->port == 80 || one.network.at->port == 443) &&
                  network_find(grant->granted.network, host, 80) &&
                  network_find(grant->granted.network, host, 443);
    policy_set(learnt, key, is_web ? host : target);
}

static void learn_network(const Tracer *tracer, const Attempts *relayed, Policy *learnt)
{
    const Grant *grant = tracer->sandbox->grant;
    Strings hosts = {0};
    bool list_will_do = connections_hosts(&tracer->connections, grant, &hosts);
    EACH (attempt, relayed->kept)
        PUSH(hosts, attempt->target);
    paths_sort(&hosts);
    EACH (host, hosts)
        add_host(grant, *host, learnt);
    if (!list_will_do)
        learnt->network = network_of_host(key_named("network"));
    if (relayed->has_overflowed)
        say("more than %d hosts were used; the later ones are not in the declaration",
            ATTEMPTS_MAX);
    EACH (port, grant->granted.listen)
        if (tracer->connections.ports->command_binds[port->port])
            PUSH(learnt->listen, *port);
    EACH (socket, tracer->sockets)
        PUSH(learnt->unix_sockets,
             (Entry){.text = *socket, .spelled = places_shorten(&grant->places, *socket)});
}

/* Reading a variable takes no system call, so what the skill declares of those is kept. */
static void keep_unobservable(const Grant *grant, Policy *learnt)
{
    const Key *env = key_named("env");
    env->kind->intersect(env, grant->declared.env, grant->granted.env, &learnt->env);
    EACH (secret, grant->declared.secrets)
        if (list_has(grant->granted.secrets, secret->text))
            PUSH(learnt->secrets, *secret);
}

static Entries declarable(Entries list, const Redactor *redactor)
{
    Entries kept = {0};
    EACH (entry, list) {
        if (can_be_declared(redactor, entry->spelled))
            PUSH(kept, *entry);
        else
            say("%s is left out, because it is not UTF-8 or holds a secret", entry->spelled);
    }
    return kept;
}

/* Stated only if the run took over half of what it would have had. */
static void learn_timeout(const Grant *grant, int64_t duration_ms, Policy *learnt)
{
    int64_t usual_ms = MIN(learnt->timeout_ms, grant->declared.timeout_ms);
    int64_t wanted_ms = MIN(roundup(2 * duration_ms, MINUTE_MS), grant->granted.timeout_ms);
    if (2 * duration_ms > usual_ms && wanted_ms > usual_ms)
        policy_set(learnt, key_named("timeout"), duration_show(wanted_ms));
}

/* The run needed these, but whoever reads the declaration may not see what they open. */
static void warn_of_credentials(const Credentials *credentials, Entries rules)
{
    EACH (rule, rules) {
        Store store = {rule->text, credentials_at(credentials, rule->text)};
        if (!store.what && S_ISDIR(rule->type) && rule->ops & OP_READ)
            store = credentials_below(credentials, rule->text);
        if (store.what)
            warning("the declaration's %s opens credentials: %s (%s)", rule->spelled,
                    places_shorten(&credentials->grant->places, store.path), store.what);
    }
}

/* cordon makes a missing target before the declared run, where this one made it itself. */
static void warn_of_targets(const Tracer *tracer, Entries rules)
{
    EACH (use, tracer->uses) {
        const Entry *rule = use->ops & OP_CREATE ? list_find(rules, use->path) : NULL;
        if (rule && S_ISDIR(use->type))
            warning("once declared, %s will already exist when the command starts; use mkdir -p",
                    rule->spelled);
        else if (rule && S_ISREG(rule->type) && !path_has_extension(rule->text))
            warning("%s must exist before each run, or cordon will make it as a folder",
                    rule->spelled);
    }
}

Policy learn_declaration(const Tracer *tracer, const Attempts *relayed, const Redactor *redactor)
{
    const Grant *grant = tracer->sandbox->grant;
    Policy learnt = declaration_empty("learn");
    Inputs inputs = inputs_find(tracer);
    learnt.fs_args = inputs.fs_args;
    learnt.fs = fold_uses(tracer, &inputs, redactor);
    warn_of_credentials(&tracer->credentials, learnt.fs);
    warn_of_targets(tracer, learnt.fs);
    learn_network(tracer, relayed, &learnt);
    learnt.network = declarable(learnt.network, redactor);
    learnt.unix_sockets = declarable(learnt.unix_sockets, redactor);
    keep_unobservable(grant, &learnt);
    learn_timeout(grant, tracer->supervisor->outcome.duration_ms, &learnt);
    return learnt;
}
