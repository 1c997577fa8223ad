#include "launcher/trace/advice.h"

#include "policy/kinds.h"
#include "policy/yaml_text.h"

enum { MOST_SHOWN = 12 };

typedef struct {
    cJSON *declaration, *ceiling;
    Strings flags;
} Advice;

/* What to list under a key so that an attempt succeeds, and which sides have it already. */
typedef struct {
    const char *flag, *value;
    bool is_asked, is_allowed;
} Remedy;

static Remedy remedy_for_path(const Grant *grant, const Attempt *attempt)
{
    const char *path = attempt->remedy, *real = resolve(attempt->remedy).real;
    unsigned op = 0;
    ops_parse(attempt->operation, &op);
    bool is_new_folder = text_equal(path, attempt->target) && op == OP_CREATE &&
                         strchr(path_name(path) + 1, '.') &&
                         !path_within(grant->places.home, path_parent(path));
    bool is_asked = text_equal(real, path) && !plan_hides(grant, path) &&
                    rules_ops_at(rules_normalise(grant->asked.fs), real) & op;
    return (Remedy){
        op & OPS_WRITING ? "--write" : "--read",
        text_format("%s%s", places_shorten(&grant->places, path), is_new_folder ? "/" : ""),
        is_asked, rules_ops_at(grant->allowed.fs, real) & op};
}

static Remedy remedy_for_item(const Grant *grant, const Attempt *attempt)
{
    const Key *key = key_named(attempt->key);
    Policy wanted = policy_empty("advice");
    if (!policy_set(&wanted, key, attempt->target))
        return (Remedy){0};
    const Entry *entry = key_list(key, &wanted).at;
    return (Remedy){*attempt->target == '/' ? "--unix-socket" : "--net", attempt->target,
                    list_covers(key, key_list(key, &grant->asked), entry),
                    list_covers(key, key_list(key, &grant->allowed), entry)};
}

static void add_line(cJSON *side, const char *key, const char *value)
{
    cJSON *list = cJSON_GetObjectItem(side, key);
    if (!strings_have(json_get_strings(side, key), value))
        json_append(list ? list : json_set(side, key, cJSON_CreateArray()), json_text(value));
}

static void advise(const Grant *grant, const Attempt *attempt, Advice *advice)
{
    if (!attempt->key || text_equal(attempt->key, "private_networks"))
        return;
    Remedy remedy = text_starts(attempt->key, "fs") ? remedy_for_path(grant, attempt)
                                                    : remedy_for_item(grant, attempt);
    if (!remedy.value)
        return;
    Strings words = {0};
    PUSH(words, remedy.flag);
    PUSH(words, remedy.value);
    bool must_ask = !remedy.is_asked && !grant->is_bare;
    if (must_ask)
        add_line(advice->declaration, attempt->key, remedy.value);
    if (!remedy.is_allowed && (grant->ceilings.was_chosen || !grant->is_bare))
        add_line(advice->ceiling, attempt->key, remedy.value);
    /* A chosen ceiling clamps flags too. */
    if ((remedy.is_allowed || !grant->ceilings.was_chosen) &&
        !strings_have(advice->flags, text_quote_words(words)))
        PUSH(advice->flags, text_quote_words(words));
}

static void say_lines(const cJSON *side, const char *where)
{
    for (const cJSON *list = side->child; list; list = list->next)
        say("add to %s: %s: %s", where, list->string, yaml_text(list, true));
}

static void say_advice(const Grant *grant, const Advice *advice)
{
    const char *origin = grant->allowed.origin;
    const char *ceiling = !grant->ceilings.was_chosen ? "a ceiling (--ceiling FILE)"
                          : text_starts(origin, "profile ")
                              ? text_format("a ceiling file that extends the %s", origin)
                              : text_format("the ceiling %s", origin);
    say_lines(advice->declaration, places_shorten(&grant->places, grant->declared.origin));
    say_lines(advice->ceiling, ceiling);
    if (advice->flags.count)
        say("%s: %s",
            advice->declaration->child || advice->ceiling->child ? "or pass"
                                                                 : "to allow that, pass",
            text_join(advice->flags, " "));
}

void advice_say(const Tracer *tracer)
{
    const Grant *grant = tracer->sandbox->grant;
    const Attempts *denied = tracer->denied;
    AUTO_JSON *declaration = cJSON_CreateObject();
    AUTO_JSON *ceiling = cJSON_CreateObject();
    Advice advice = {declaration, ceiling};
    for (size_t i = 0; i < denied->kept.count && i < MOST_SHOWN; i++) {
        const Attempt *attempt = &denied->kept.at[i];
        bool is_guarded = attempt->key && text_equal(attempt->key, "private_networks");
        say("refused %s %s: %s%s", attempt->operation,
            places_shorten(&grant->places, attempt->target), attempt->reason,
            is_guarded ? "; list that address in the ceiling's private_networks" : "");
        advise(grant, attempt, &advice);
    }
    if (denied->kept.count > MOST_SHOWN)
        say("and %zu%s more; --json or --report lists them", denied->kept.count - MOST_SHOWN,
            denied->has_overflowed ? " or" : "");
    if (!denied->kept.count && tracer->has_listened && !tracer->sandbox->is_learning)
        say("no path or connection was refused");
    say_advice(grant, &advice);
}
