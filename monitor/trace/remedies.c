#include "monitor/trace/remedies.h"

#include "policy/keys/lists.h"

static Entry remedy_at(const char *key, const char *path, unsigned ops)
{
    return (Entry){.text = resolve(path).real,
                   .spelled = path_normalise(path),
                   .key = key_named(key),
                   .ops = ops,
                   .type = text_ends(path, "/") ? S_IFDIR : 0}; /* if it needs its final slash */
}

/* Why a real path must not be advised for this attempt, or NULL. */
static const char *hazard_of(const Credentials *credentials, const Attempt *attempt,
                             const char *path)
{
    const Places *places = &credentials->grant->places;
    const char *name = places_shorten(places, path), *what = credentials_at(credentials, path);
    if (!S_ISDIR(resolve(path).type))
        return what && attempt->is_look ? "it holds credentials, and was looked for but not opened"
                                        : NULL;
    if (credentials_is_shared(credentials, path))
        return text_format("%s is too wide to grant", name);
    Store store = what ? (Store){path, what} : credentials_below(credentials, path);
    return store.path ? text_format("that would expose %s (%s)", places_shorten(places, store.path),
                                    store.what)
                      : NULL;
}

/* cordon makes a missing write target as a file only if it has an extension. */
static bool can_be_made(const Attempt *attempt)
{
    return attempt->may_be_there && text_equal(attempt->operation, "create") &&
           path_has_extension(attempt->target);
}

/* Landlock can show a folder's names without its files, but `nested` goes without Landlock. */
static bool can_be_listed(const Tracer *tracer, const Entry *remedy)
{
    bool may_nest = false;
    EACH (attempt, tracer->denied->kept)
        may_nest |= attempt->key && text_equal(attempt->key, "syscalls");
    return remedy->ops == OP_LIST && tracer->sandbox->spec.has_file_rules && !may_nest &&
           !credentials_is_shared(&tracer->credentials, remedy->text) &&
           !credentials_at(&tracer->credentials, remedy->text);
}

/* A folder that was only looked at is there once something in it is granted. */
static bool is_on_the_way(const Attempt *attempt, const Refusals *paths)
{
    EACH (other, paths->each)
        if (attempt->is_look && !other->is_look && other->key && other != attempt &&
            !text_equal(other->operation, "list") && path_within(other->remedy, attempt->remedy) &&
            !text_equal(other->remedy, attempt->remedy))
            return true;
    return false;
}

/* A granted folder is made before the run, and a plain mkdir then fails. */
static void add_new_folder(const Tracer *tracer, const Attempt *attempt, Entry own,
                           Remedies *remedies)
{
    const Grant *grant = tracer->sandbox->grant;
    const char *workspace = grant->places.workspace;
    Entry parent = remedy_at(attempt->key, path_parent(own.spelled), own.ops);
    bool is_safe = path_within(parent.text, workspace) && !text_equal(parent.text, workspace) &&
                   !hazard_of(&tracer->credentials, attempt, parent.text) &&
                   remedy_is_in(&grant->allowed, &parent) == remedy_is_in(&grant->allowed, &own);
    PUSH(remedies->each, is_safe ? parent : own);
    if (!is_safe)
        PUSH(remedies->made, own.text);
}

static void add_path(const Tracer *tracer, const Attempt *attempt, Remedies *remedies)
{
    unsigned op = 0;
    if (!key_named(attempt->key)->ops || !ops_parse(attempt->operation, &op)) {
        PUSH(remedies->each, remedy_at(attempt->key, attempt->target, 0));
        return;
    }
    Entry remedy = remedy_at(attempt->key, attempt->remedy, op);
    const char *hazard = hazard_of(&tracer->credentials, attempt, remedy.text);
    if (!hazard && op == OP_CREATE && text_equal(remedy.text, attempt->target))
        add_new_folder(tracer, attempt, remedy, remedies);
    else if (!hazard)
        PUSH(remedies->each, remedy);
    else if (can_be_made(attempt))
        PUSH(remedies->each, remedy_at(attempt->key, attempt->target, op));
    else if (can_be_listed(tracer, &remedy))
        PUSH(remedies->each, remedy_at("fs", attempt->remedy, op));
    else
        PUSH(remedies->withheld,
             text_format("%s %s: %s", attempt->operation,
                         places_shorten(&tracer->sandbox->grant->places, attempt->target), hazard));
}

static int64_t choice_of(const Entry *remedy)
{
    Policy policy = policy_empty("advice");
    policy_set(&policy, remedy->key, remedy->text);
    return key_number(remedy->key, &policy);
}

static void add_other(const Attempt *attempt, Entries *remedies)
{
    const Key *key = key_named(attempt->key);
    Policy host = policy_empty("advice");
    if (text_equal(attempt->key, "syscalls"))
        PUSH(*remedies, (Entry){attempt->remedy, attempt->remedy, key});
    else if (text_equal(attempt->key, "network") && policy_set(&host, key, attempt->target))
        PUSH(*remedies,
             (Entry){host.network.at->text, attempt->target, key, .port = host.network.at->port});
}

bool remedy_is_in(const Policy *policy, const Entry *remedy)
{
    if (remedy->key->choices)
        return key_number(remedy->key, policy) >= choice_of(remedy);
    return remedy->ops ? !(remedy->ops & ~rules_ops_at(rules_normalise(policy->fs), remedy->text))
                       : list_covers(remedy->key, key_list(remedy->key, policy), remedy);
}

static unsigned ops_granted(const Entry *remedy)
{
    return remedy->key->ops ? remedy->key->ops : remedy->ops;
}

static bool makes_needless(const Entry *wide, const Entry *narrow)
{
    if (wide->key->choices)
        return wide->key == narrow->key && choice_of(wide) > choice_of(narrow);
    return wide->ops && narrow->ops && !(ops_granted(narrow) & ~ops_granted(wide)) &&
           path_within(narrow->spelled, wide->spelled) && path_within(narrow->text, wide->text) &&
           (wide->key != narrow->key || !text_equal(wide->spelled, narrow->spelled));
}

Remedies remedies_find(const Tracer *tracer, const Refusals *paths)
{
    Remedies all = {0};
    Entries needed = {0};
    EACH (attempt, paths->each)
        if (attempt->key && !is_on_the_way(attempt, paths))
            add_path(tracer, attempt, &all);
    EACH (attempt, tracer->denied->kept)
        if (attempt->key)
            add_other(attempt, &all.each);
    EACH (remedy, all.each) {
        bool is_needless = false;
        EACH (other, all.each)
            is_needless |= makes_needless(other, remedy);
        if (!is_needless)
            PUSH(needed, *remedy);
    }
    return (Remedies){needed, all.withheld, all.made};
}
