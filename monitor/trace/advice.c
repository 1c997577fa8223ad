#include "monitor/trace/advice.h"

#include "monitor/plan/paths.h"
#include "monitor/trace/fold.h"
#include "policy/keys/lists.h"
#include "policy/yaml/emit.h"

enum { MOST_SHOWN = 12 };

/* A remedy is the Entry that its key would have to list. These are the keys, with their flags. */
static const struct {
    const char *key, *flag;
} granting[] = {
    {"fs_read", "--read"},
    {"fs_write", "--write"},
    {"network", "--net"},
    {"unix_sockets", "--unix-socket"},
};

static const char *flag_for(const char *key)
{
    for (size_t i = 0; key && i < COUNT(granting); i++)
        if (text_equal(granting[i].key, key))
            return granting[i].flag;
    return NULL;
}

static Entry remedy_at(const Key *key, const char *path, unsigned ops)
{
    return (Entry){.text = resolve(path).real,
                   .spelled = path_normalise(path),
                   .key = key,
                   .ops = ops,
                   .type = text_ends(path, "/") ? S_IFDIR : 0}; /* if it needs its final slash */
}

static void add_remedy(const Attempt *attempt, Entries *remedies)
{
    const Key *key = key_named(attempt->key);
    Policy host = policy_empty("advice");
    unsigned op = 0;
    if (key->ops && ops_parse(attempt->operation, &op))
        PUSH(*remedies, remedy_at(key, attempt->remedy, op));
    else if (*attempt->target == '/')
        PUSH(*remedies, remedy_at(key, attempt->target, 0));
    else if (policy_set(&host, key, attempt->target))
        PUSH(*remedies,
             (Entry){host.network.at->text, attempt->target, key, .port = host.network.at->port});
}

static bool policy_has(const Policy *policy, const Entry *remedy)
{
    return remedy->ops ? !(remedy->ops & ~rules_ops_at(rules_normalise(policy->fs), remedy->text))
                       : list_covers(remedy->key, key_list(remedy->key, policy), remedy);
}

/* Many refusals in one folder ask for the folder, unless only that would need a wider ceiling. */
static Entry folded(const Grant *grant, Entries remedies, const Entry *remedy)
{
    const char *parent = path_parent(remedy->spelled);
    size_t siblings = 0;
    EACH (other, remedies)
        siblings += other->key == remedy->key && text_equal(path_parent(other->spelled), parent);
    if (!remedy->ops || !fold_is_due(grant, parent, siblings))
        return *remedy;
    Entry folder = remedy_at(remedy->key, parent, remedy->ops);
    return policy_has(&grant->allowed, &folder) == policy_has(&grant->allowed, remedy) ? folder
                                                                                       : *remedy;
}

static bool makes_needless(const Entry *wide, const Entry *narrow)
{
    return wide->ops && narrow->ops && !(narrow->key->ops & ~wide->key->ops) &&
           path_within(narrow->spelled, wide->spelled) && path_within(narrow->text, wide->text) &&
           (wide->key != narrow->key || !text_equal(wide->spelled, narrow->spelled));
}

static Entries find_remedies(const Grant *grant, const Attempts *denied)
{
    Entries each = {0}, wide = {0}, needed = {0};
    EACH (attempt, denied->kept)
        if (flag_for(attempt->key))
            add_remedy(attempt, &each);
    EACH (remedy, each)
        PUSH(wide, folded(grant, each, remedy));
    EACH (remedy, wide) {
        bool is_needless = false;
        EACH (other, wide)
            is_needless |= makes_needless(other, remedy);
        if (!is_needless)
            PUSH(needed, *remedy);
    }
    return needed;
}

/* A path counts as asked for only under the name that the command used. */
static bool must_ask(const Grant *grant, const Entry *remedy)
{
    bool is_misnamed = remedy->ops && (!text_equal(remedy->text, remedy->spelled) ||
                                       plan_hides(grant, remedy->text));
    return is_misnamed || (!grant->is_bare && !policy_has(&grant->asked, remedy));
}

static const char *as_written(const Grant *grant, const Entry *remedy, const char *path)
{
    const char *brief = remedy->port ? remedy->spelled : places_shorten(&grant->places, path);
    return remedy->type ? fold_spell_folder(brief) : brief;
}

static void add_once(Strings *list, const char *text)
{
    if (!strings_have(*list, text))
        PUSH(*list, text);
}

/* The whole line, because a key may stand only once, and replaces a profile's or a default. */
static void say_line(const char *where, const Policy *policy, const Key *key, Strings additions)
{
    Strings values = {0};
    Entries present = key_list(key, policy);
    EACH (entry, present)
        if (!key->ops || entry->key == key)
            add_once(&values, entry->spelled);
    EACH (addition, additions)
        add_once(&values, *addition);
    AUTO_JSON *list = json_strings(values);
    say("in %s, set %s: %s", where, key->name, yaml_text(list, true));
}

static void advise_declaration(const Grant *grant, Entries remedies, const Key *key)
{
    const char *file = places_shorten(&grant->places, grant->declared.origin);
    bool is_nested = !key->in_front_matter && text_ends(file, ".md");
    Strings additions = {0};
    EACH (remedy, remedies)
        if (remedy->key == key && must_ask(grant, remedy))
            PUSH(additions, as_written(grant, remedy, remedy->spelled));
    if (additions.count)
        say_line(is_nested ? text_format("%s under metadata.cordon", file) : file, &grant->declared,
                 key, additions);
}

/* A ceiling's paths may not lead through the workspace's links, so it gets the real ones. */
static void advise_ceiling(const Grant *grant, const Policy *ceiling, Entries remedies,
                           const Key *key)
{
    const char *profile = "profile ", *origin = ceiling->origin;
    Strings additions = {0};
    EACH (remedy, remedies)
        if (remedy->key == key && !policy_has(ceiling, remedy))
            PUSH(additions, as_written(grant, remedy, remedy->text));
    if (additions.count)
        say_line(text_starts(origin, profile)
                     ? text_format("a --ceiling file with `extends: %s`", origin + strlen(profile))
                     : text_format("the ceiling %s", origin),
                 ceiling, key, additions);
}

/* None if a flag would be dropped for a link that leaves the workspace. */
static Strings flags_for(const Grant *grant, Entries remedies)
{
    Strings flags = {0};
    EACH (remedy, remedies) {
        Resolved found = remedy->ops ? resolve(remedy->spelled) : (Resolved){0};
        const char *words[] = {flag_for(remedy->key->name),
                               as_written(grant, remedy, remedy->spelled)};
        if (remedy->ops && resolved_escape(&found, grant->places.workspace))
            return (Strings){0};
        if (!grant->ceilings.was_chosen || must_ask(grant, remedy))
            add_once(&flags, text_quote_words((Strings){words, COUNT(words), 0}));
    }
    return flags;
}

/* Flags stand in for the declaration, and for the ceiling too if none was chosen. */
static void say_advice(const Grant *grant, Entries remedies)
{
    Strings flags = flags_for(grant, remedies);
    bool needs_ceiling = grant->ceilings.was_chosen || !grant->is_bare || !flags.count;
    for (size_t i = 0; needs_ceiling && i < COUNT(granting); i++)
        EACH (ceiling, grant->ceilings.each)
            advise_ceiling(grant, ceiling, remedies, key_named(granting[i].key));
    for (size_t i = 0; !grant->is_bare && i < COUNT(granting); i++)
        advise_declaration(grant, remedies, key_named(granting[i].key));
    if (flags.count)
        say("%s pass: %s",
            grant->is_bare               ? "to allow that,"
            : grant->ceilings.was_chosen ? "or, in place of changing the declaration,"
                                         : "or, in place of all that,",
            text_join(flags, " "));
}

static void say_refusals(const Grant *grant, const Attempts *denied)
{
    for (size_t i = 0; i < denied->kept.count && i < MOST_SHOWN; i++) {
        const Attempt *attempt = &denied->kept.at[i];
        bool may_be_private = attempt->key && text_equal(attempt->key, "private_networks");
        say("refused %s %s: %s%s", attempt->operation,
            places_shorten(&grant->places, attempt->target), attempt->reason,
            may_be_private ? "; list that address in the ceiling's private_networks" : "");
    }
    if (denied->kept.count > MOST_SHOWN)
        say("and %zu%s more; --json or --report lists them", denied->kept.count - MOST_SHOWN,
            denied->has_overflowed ? " or" : "");
}

/* What else could explain a failure. */
static void say_suspects(const Tracer *tracer)
{
    if (tracer->unsearched.count && !tracer->denied->kept.count)
        say("it looked for libraries or a project in %s, which %s not granted",
            text_join(tracer->unsearched, ", "), tracer->unsearched.count > 1 ? "are" : "is");
    if (tracer->interrupted)
        say("a signal interrupted %zu of its calls while they waited to be traced; a program that "
            "does not retry takes that for a failure",
            tracer->interrupted);
}

void advice_say(const Tracer *tracer)
{
    const Grant *grant = tracer->sandbox->grant;
    say_refusals(grant, tracer->denied);
    if (!tracer->denied->kept.count && tracer->has_listened && !tracer->sandbox->needs.is_learning)
        say("no path or connection was refused");
    say_advice(grant, find_remedies(grant, tracer->denied));
    if (tracer->supervisor->outcome.exit_status)
        say_suspects(tracer);
}
