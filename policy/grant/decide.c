#include "policy/grant/decide.h"

#include <sys/param.h>

#include "policy/grant/anchor.h"
#include "policy/grant/arguments.h"
#include "policy/grant/discover.h"
#include "policy/grant/drops.h"
#include "policy/grant/egress.h"
#include "policy/grant/entitle.h"
#include "policy/grant/fixed.h"
#include "policy/grant/guards.h"
#include "policy/grant/hidden.h"
#include "policy/grant/inside.h"
#include "policy/grant/installation.h"
#include "policy/grant/mirrors.h"
#include "policy/grant/profile.h"
#include "policy/grant/toolchains.h"
#include "policy/grant/view.h"
#include "policy/keys/glob_lists.h"
#include "policy/keys/lists.h"
#include "policy/sources/saved.h"
#include "policy/yaml/source.h"

static bool find_ceiling(Grant *grant, const Request *request)
{
    if (!(request->within ? fixed_load_ceilings(grant, request)
                          : ceilings_load(request->ceilings, &grant->places, &grant->ceilings)) ||
        (request->profile &&
         !ceilings_start_from(request->profile, &grant->places, &grant->ceilings)))
        return false;
    EACH (ceiling, grant->ceilings.each) {
        anchor_operator_paths(grant, ceiling, true);
        if (key_is_stated(key_named("rootfs"), ceiling) && !ceiling->rootfs.count)
            return fail("%s: rootfs: %s", ceiling->origin,
                        grant->drops.at[grant->drops.count - 1].reason);
        EACH (secret, ceiling->secrets) {
            const Entry *twin = list_find(grant->secrets, secret->text);
            if (twin && !text_equal(twin->variable, secret->variable))
                return fail("the ceilings disagree: the secret %s is both %s and %s", secret->text,
                            twin->variable, secret->variable);
            if (!twin)
                PUSH(grant->secrets, *secret);
        }
        if (ceiling == grant->ceilings.each.at)
            grant->allowed = *ceiling;
        else if (!policy_intersect(&grant->allowed, ceiling, SIDE_CEILING, &grant->allowed))
            return false;
    }
    return true;
}

static bool find_declaration(Grant *grant, const Request *request)
{
    if (!command_find(request->command, grant->allowed.commands, &grant->places, &grant->command))
        return false;
    bool is_named_inside = inside_find_command(grant);
    if (!discover_skill(grant, request))
        return false;
    if (is_named_inside) /* unconfined, that name would mean another file, so it earns no trust */
        grant->skill.script = NULL;
    grant->is_bare = request->ask_for_all || (!request->declare && !grant->skill.folder);
    grant->declared = declaration_empty("nothing");
    if (request->declare)
        return declaration_from_file(request->declare, &grant->declared, &grant->warnings);
    if (!grant->skill.folder)
        return true;
    bool is_saved;
    if (!saved_load(&grant->places, grant->skill.folder, &grant->declared, &is_saved))
        return false;
    if (is_saved)
        return true;
    const char *text = source_read_start(grant->skill.manifest);
    return text && declaration_from_manifest(text, grant->skill.manifest, &grant->declared,
                                             &grant->warnings);
}

/* A bare name means the ceiling's secret of that name; from the operator, also its variable. */
static Entries bind_secrets(const Grant *grant, Entries asked, bool from_operator)
{
    Entries bound = list_concat(asked, (Entries){0});
    EACH (secret, bound) {
        const Entry *known = list_find(grant->secrets, secret->text);
        EACH (named, grant->secrets)
            if (!known && from_operator && text_equal(named->variable, secret->text))
                known = named;
        if (known && !secret->variable) {
            secret->text = known->text;
            secret->variable = known->variable;
        } else if (from_operator && !secret->variable) {
            secret->variable = secret->text;
        }
    }
    return bound;
}

static Policy prepare_flags(Grant *grant, const Request *request)
{
    Policy flags = request->flags;
    anchor_operator_paths(grant, &flags, false);
    flags.secrets = bind_secrets(grant, flags.secrets, true);
    grant->secrets = list_concat(grant->secrets, flags.secrets);
    return flags;
}

/* `start` is what a bare command asks for. */
static bool add_flags(Grant *grant, const Request *request, const Policy *flags, Policy *start)
{
    if (request->profile && !profile_apply(grant, flags, start))
        return false;
    if (!request->profile && !grant->ceilings.was_chosen) {
        if (grant->is_bare)
            grant->allowed.timeout_ms = NO_LIMIT;
        policy_add(&grant->allowed, flags);
    }
    egress_apply_flags(grant, flags);
    grant->allowed.isolation = MIN(grant->allowed.isolation, flags->isolation);
    grant->allowed.fs = rules_normalise(grant->allowed.fs);
    if (!request->profile || !grant->ceilings.was_chosen)
        *start = grant->allowed;
    const Key *home = key_named("home");
    return home->kind->intersect(home, grant->allowed.home, flags->home, &grant->allowed.home) ||
           fail_in("the ceiling and --home disagree");
}

static Policy everything_but_secrets(const Policy *start)
{
    Policy all = *start;
    all.origin = "a bare command";
    all.stated = 0;
    all.secrets = all.deny = all.protect = (Entries){0};
    /* The operator's flags are added in a moment, and the ceiling's missing paths are no loss. */
    all.fs = (Entries){0};
    EACH (rule, start->fs)
        if (rule->type || rule->ops & OPS_WRITING)
            PUSH(all.fs, *rule);
    return all;
}

static bool compose_request(Grant *grant, const Request *request)
{
    Policy flags = prepare_flags(grant, request), start;
    if (!add_flags(grant, request, &flags, &start))
        return false;
    grant->asked = grant->is_bare ? everything_but_secrets(&start) : grant->declared;
    if (!grant->is_bare) {
        arguments_ask(grant, &grant->asked);
        anchor_declared_paths(grant, &grant->asked);
    }
    grant->asked.secrets = bind_secrets(grant, grant->declared.secrets, false);
    if (request->profile)
        grant->asked.secrets = list_concat(grant->asked.secrets, profile_secrets(grant));
    if (request->within && grant->is_bare)
        grant->asked.secrets = list_concat(grant->asked.secrets, request->within->policy.secrets);
    policy_add(&grant->asked, &flags);
    if (request->no_network)
        grant->asked.network = (Entries){0};
    return true;
}

/* cordon makes a missing write target itself, so that too must lie within the ceiling. */
static const char *reason_not_to_create(const Grant *grant, const Entry *rule)
{
    const Entry *allowed = rules_nearest(grant->allowed.fs, rule->text);
    const char *glob;
    if (!(rule->ops & (OP_CREATE | OP_EDIT)))
        return "does not exist";
    if (!(allowed->ops & OP_CREATE) && !text_equal(allowed->text, rule->text))
        return grant->ceilings.was_chosen
                   ? "does not exist, and the ceiling does not allow create there"
                   : "does not exist, and create is not granted there";
    if (globs_judge(&grant->globs, rule->text, true, &glob) != VERDICT_FREE)
        return text_format("does not exist, and %s keeps it from being created", glob);
    return NULL;
}

/* What is missing and will not be created cannot be mounted. */
static void drop_missing(Grant *grant)
{
    Entries rules = grant->granted.fs, sockets = grant->granted.unix_sockets, targets = {0};
    grant->granted.fs = grant->granted.unix_sockets = (Entries){0};
    EACH (rule, rules)
        if (!rule->type && !reason_not_to_create(grant, rule))
            PUSH(targets, *rule);
    EACH (rule, rules) {
        const char *reason = rule->type ? NULL : reason_not_to_create(grant, rule);
        if (!reason || rules_ops_below(targets, rule->text))
            PUSH(grant->granted.fs, *rule);
        else
            drop(grant, rule, reason);
    }
    EACH (socket, sockets) {
        if (S_ISSOCK(socket->type))
            PUSH(grant->granted.unix_sockets, *socket);
        else
            drop(grant, socket, socket->type ? "not a socket" : "does not exist");
    }
}

static const char *reason_to_distrust(const Grant *grant)
{
    if (!grant->ceilings.was_chosen)
        return "it needs a ceiling whose `trusted` lists this skill's folder";
    return entitle_objection(grant, list_texts(grant->allowed.trusted), "the ceiling's `trusted`");
}

static void decide_trust(Grant *grant)
{
    const char *reason = grant->asked.trust == TRUST_CORE ? reason_to_distrust(grant) : NULL;
    if (reason)
        drop(grant, &(Entry){.key = key_named("trust"), .spelled = "core"}, reason);
    grant->granted.trust = reason ? TRUST_EXTERNAL : grant->asked.trust;
    grant->confined = grant->allowed.mode == MODE_FULL && grant->granted.trust != TRUST_CORE;
}

/* Without confinement nothing is refused, but a flag that would have restricted has no effect. */
static void lift_confinement(Grant *grant, const Request *request)
{
    static const char *const restricting[] = {"deny", "protect", "syscalls", "tmp_size"};
    const char *reason = "has no effect, because the command is not confined";
    size_t kept = 0;
    EACH (dropped, grant->drops) {
        bool is_path = text_starts(dropped->key, "fs");
        bool is_limit = strings_have(text_split("timeout memory pids", " "), dropped->key);
        if ((is_limit && grant->allowed.mode == MODE_FULL) || text_equal(dropped->key, "secrets") ||
            text_equal(dropped->key, "max_output") || (is_path && grant->allowed.mode == MODE_JAIL))
            grant->drops.at[kept++] = *dropped;
    }
    grant->drops.count = kept;
    for (size_t i = 0; i < COUNT(restricting) && grant->command.words.count; i++) {
        const Key *key = key_named(restricting[i]);
        if (key_is_stated(key, &request->flags))
            drop(grant,
                 &(Entry){.key = key, .spelled = text_join(key_show(key, &request->flags), ", ")},
                 reason);
    }
    if (request->no_network)
        drop(grant, &(Entry){.key = key_named("network"), .spelled = "false"}, reason);
    if (grant->allowed.mode != MODE_FULL) {
        grant->granted.timeout_ms = request->flags.timeout_ms;
        grant->granted.memory = request->flags.memory;
        grant->granted.pids = request->flags.pids;
    }
    grant->granted.network = network_of_host(key_named("network"));
    grant->granted.listen = (Entries){0};
}

static Grant *decide(const Request *request, Lookups *lookups)
{
    Grant *grant = arena_alloc(sizeof *grant);
    if (!places_find(lookups, request->workspace, request->cwd, &grant->places) ||
        !find_ceiling(grant, request) || !find_declaration(grant, request))
        return NULL;
    if (!compose_request(grant, request) ||
        !policy_intersect(&grant->asked, &grant->allowed, SIDE_BOTH, &grant->granted))
        return NULL;
    grant->asked_rules = rules_normalise(grant->asked.fs);
    grant->globs = globs_compile(&grant->granted, &grant->places);
    drop_what_was_clamped(grant);
    drop_missing(grant);
    decide_trust(grant);
    entitle_secrets(grant, request);
    hidden_settle(grant);
    guards_apply(grant);
    if (!toolchains_find(grant))
        return NULL;
    installation_find(grant);
    mirrors_find(grant);
    view_compose(grant);
    if (!grant->confined)
        lift_confinement(grant, request);
    return grant;
}

const Grant *grant_decide(const Request *request)
{
    Lookups lookups = {0};
    Grant *grant = decide(request, &lookups);
    if (grant)
        grant->places.lookups = NULL;
    return lookups_check(&lookups) ? grant : NULL;
}
