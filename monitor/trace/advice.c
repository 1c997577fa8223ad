#include "monitor/trace/advice.h"

#include "monitor/plan/paths.h"
#include "monitor/trace/fold.h"
#include "monitor/trace/remedies.h"
#include "policy/grant/arguments.h"
#include "policy/keys/lists.h"
#include "policy/manifest/declare.h"
#include "policy/sources/saved.h"
#include "policy/yaml/emit.h"

enum { MOST_SHOWN = 12, MOST_WITHHELD = 3, MOST_ROUTINE = 6 };

/* The keys that a remedy can have, with their flags. */
static const struct {
    const char *key, *flag;
} granting[] = {
    {"fs_read", "--read"}, {"fs_write", "--write"},           {"fs", "--allow"},
    {"network", "--net"},  {"unix_sockets", "--unix-socket"}, {"syscalls", "--syscalls"},
};

static const char *flag_for(const Key *key)
{
    size_t i = 0;
    while (!text_equal(granting[i].key, key->name))
        i++;
    return granting[i].flag;
}

/* A path counts as asked for only under the name that the command used. */
static bool must_ask(const Grant *grant, const Entry *remedy)
{
    bool is_misnamed = remedy->ops && (!text_equal(remedy->text, remedy->spelled) ||
                                       plan_hides(grant, remedy->text));
    return is_misnamed || (!grant->is_bare && !remedy_is_in(&grant->asked, remedy));
}

static const char *as_written(const Grant *grant, const Entry *remedy, const char *path)
{
    const char *brief = *path == '/' ? places_shorten(&grant->places, path) : remedy->spelled;
    return remedy->type ? fold_spell_folder(brief) : brief;
}

static bool names_operations(const Entry *entry)
{
    return entry->ops && !entry->key->ops;
}

static void add_item(cJSON *list, const Entry *entry)
{
    cJSON *item =
        names_operations(entry) ? declaration_rule_json(entry) : json_text(entry->spelled);
    for (const cJSON *known = list->child; known; known = known->next) {
        if (cJSON_Compare(known, item, true)) {
            cJSON_Delete(item);
            return;
        }
    }
    json_append(list, item);
}

static void add_once(Strings *list, const char *text)
{
    if (!strings_have(*list, text))
        PUSH(*list, text);
}

/* The whole value, because a key may stand only once, and replaces a profile's or a default. */
static cJSON *whole_value(const Policy *policy, const Key *key, Entries additions)
{
    if (key->choices)
        return json_text(additions.at->spelled);
    cJSON *list = must_have(cJSON_CreateArray());
    Entries all = list_concat(key_list(key, policy), additions);
    EACH (entry, all)
        if (!entry->ops || entry->key == key)
            add_item(list, entry);
    return list;
}

/* A ceiling's paths may not lead through the workspace's links, so it gets the real ones. */
static cJSON *keys_to_set(const Grant *grant, const Policy *policy, Entries remedies)
{
    bool is_ceiling = policy != &grant->declared;
    cJSON *keys = must_have(cJSON_CreateObject());
    for (size_t i = 0; i < COUNT(granting); i++) {
        const Key *key = key_named(granting[i].key);
        Entries additions = {0};
        EACH (remedy, remedies) {
            Entry item = *remedy;
            item.spelled = as_written(grant, remedy, is_ceiling ? remedy->text : remedy->spelled);
            if (remedy->key == key &&
                (is_ceiling ? !remedy_is_in(policy, remedy) : must_ask(grant, remedy)))
                PUSH(additions, item);
        }
        if (additions.count)
            json_set(keys, key->name, whole_value(policy, key, additions));
    }
    return keys;
}

static void say_lines(const char *where, const cJSON *keys)
{
    for (const cJSON *key = keys->child; key; key = key->next)
        say("in %s, set %s: %s", where, key->string,
            cJSON_IsString(key) ? key->valuestring : yaml_text(key, true));
}

/* Under `metadata` and in block style, which is all that the validators of skills accept. */
static void say_front_matter(const Grant *grant, const char *file, const cJSON *keys)
{
    bool replaces = false;
    for (const cJSON *key = keys->child; key; key = key->next)
        replaces |= key_is_stated(key_named(key->string), &grant->declared);
    say("in %s, set%s:", file,
        replaces ? " (in place of the same keys, here or at the top level)" : "");
    say("  metadata:");
    say("    cordon:");
    for (const char *line = yaml_text(keys, false); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        say("      %.*s", length, line);
        line += length;
    }
}

/* The narrowest grant names this run's input, which the next run will not have. */
static void say_if_argument(const Grant *grant, Entries remedies)
{
    Entries arguments = grant->declared.fs_args ? (Entries){0} : arguments_paths(grant);
    EACH (argument, arguments) {
        if (grant->skill.script && list_has(remedies, resolve(argument->text).real)) {
            say("%s is an argument; to fit the next one too, `cordon learn` declares fs_args",
                places_shorten(&grant->places, path_normalise(argument->text)));
            return;
        }
    }
}

static void advise_declaration(const Grant *grant, Entries remedies)
{
    const char *file = places_shorten(&grant->places, grant->declared.origin);
    bool is_saved =
        grant->skill.folder &&
        text_equal(grant->declared.origin, saved_path(&grant->places, grant->skill.folder));
    AUTO_JSON *keys = keys_to_set(grant, &grant->declared, remedies);
    if (keys->child && text_ends(file, ".md"))
        say_front_matter(grant, file, keys);
    else
        say_lines(is_saved ? text_format("%s under `declaration`", file) : file, keys);
}

static void advise_ceiling(const Grant *grant, const Policy *ceiling, Entries remedies)
{
    const char *profile = "profile ", *origin = ceiling->origin;
    AUTO_JSON *keys = keys_to_set(grant, ceiling, remedies);
    say_lines(text_starts(origin, "session ")
                  ? text_format("the ceiling of a new session (that of %s is fixed)", origin)
              : text_starts(origin, profile)
                  ? text_format("a --ceiling file with `extends: %s`", origin + strlen(profile))
                  : text_format("the ceiling %s", origin),
              keys);
}

/* None if a flag would be dropped for a link that leaves the workspace. */
static Strings flags_for(const Grant *grant, Entries remedies)
{
    Strings flags = {0};
    EACH (remedy, remedies) {
        Resolved found = remedy->ops ? resolve(remedy->spelled) : (Resolved){0};
        const char *words[] = {flag_for(remedy->key), as_written(grant, remedy, remedy->spelled)};
        if (names_operations(remedy))
            words[1] = text_format("%s:%s", ops_show(remedy->ops), words[1]);
        if (remedy->ops && resolved_escape(&found, grant->places.workspace))
            return (Strings){0};
        if (!grant->ceilings.was_chosen ||
            (must_ask(grant, remedy) && remedy_is_in(&grant->allowed, remedy)))
            add_once(&flags, text_quote_words((Strings){words, COUNT(words), 0}));
    }
    return flags;
}

/* Flags stand in for the declaration, and for the ceiling too if none was chosen. */
static void say_advice(const Grant *grant, Remedies remedies)
{
    Strings flags = flags_for(grant, remedies.each);
    for (size_t i = 0; i < remedies.withheld.count && i < MOST_WITHHELD; i++)
        say("no advice for %s", remedies.withheld.at[i]);
    if (remedies.withheld.count > MOST_WITHHELD)
        say("nor for %zu more", remedies.withheld.count - MOST_WITHHELD);
    EACH (remedy, remedies.each)
        if (strings_have(remedies.made, remedy->text))
            say("once granted, %s will already exist when the command starts; use mkdir -p",
                places_shorten(&grant->places, remedy->text));
    if (!grant->is_bare)
        advise_declaration(grant, remedies.each);
    if (grant->ceilings.was_chosen || !grant->is_bare || !flags.count)
        EACH (ceiling, grant->ceilings.each)
            advise_ceiling(grant, ceiling, remedies.each);
    if (flags.count)
        say("%s pass: %s",
            grant->is_bare               ? "to allow that,"
            : grant->ceilings.was_chosen ? "or, for what the ceiling allows already,"
                                         : "or, in place of all that,",
            text_join(flags, " "));
    if (!grant->is_bare)
        say_if_argument(grant, remedies.each);
}

static const char *remedy_for_private(const Grant *grant, const Attempt *attempt)
{
    if (!attempt->key || !text_equal(attempt->key, "private_networks"))
        return "";
    return grant->ceilings.was_chosen || !attempt->remedy
               ? "; list that address in the ceiling's private_networks"
               : text_format("; --private-network %s allows that", attempt->remedy);
}

static void say_refusal(const Grant *grant, const Attempt *attempt)
{
    say("refused %s %s%s: %s%s%s", attempt->operation,
        places_shorten(&grant->places, attempt->target),
        attempt->count ? text_format(" (%zu times in that folder)", attempt->count) : "",
        attempt->reason, remedy_for_private(grant, attempt),
        attempt->credentials ? text_format("; it holds credentials (%s)", attempt->credentials)
                             : "");
}

/* The kinds take turns for the lines, and are then said in order. */
static void say_refusals(const Grant *grant, const Attempts *denied)
{
    bool is_shown[ATTEMPTS_MAX] = {0};
    size_t shown = 0, count = denied->kept.count;
    for (size_t turn = 0; turn < MOST_SHOWN; turn++) {
        for (size_t i = 0; i < count && (!turn || shown < MOST_SHOWN); i++) {
            if (attempts_alike(denied, i, &denied->kept.at[i]) == turn) {
                is_shown[i] = true;
                shown++;
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        if (is_shown[i])
            say_refusal(grant, &denied->kept.at[i]);
    if (count > shown)
        say("and %zu%s more; --json or --report lists them", count - shown,
            count == ATTEMPTS_MAX ? " or" : "");
}

/* The last ones, which came closest to the failure. */
static void say_routine(const Grant *grant, const char *what, const Attempts *refused)
{
    Strings names = {0};
    for (size_t i = refused->kept.count; i-- && names.count <= MOST_ROUTINE;)
        add_once(&names, names.count < MOST_ROUTINE
                             ? places_shorten(&grant->places, refused->kept.at[i].target)
                             : "and more");
    if (names.count)
        say("it was refused %s that most programs try and can do without: %s", what,
            text_join(names, ", "));
}

/* What else could explain a failure. */
static void say_suspects(const Tracer *tracer)
{
    const Grant *grant = tracer->sandbox->grant;
    Attempts paths = {0};
    refusals_report(&tracer->routine_paths, &paths);
    say_routine(grant, "system calls", &tracer->routine_calls);
    say_routine(grant, "paths", &paths);
    if (!tracer->denied->kept.count)
        say_advice(grant, remedies_find(tracer, &tracer->routine_paths));
    if (tracer->unsearched.count)
        say("it looked for libraries or a project in %s, which %s not granted",
            text_join(tracer->unsearched, ", "), tracer->unsearched.count > 1 ? "are" : "is");
}

static void say_none_refused(const Tracer *tracer, bool has_failed)
{
    if (tracer->routine_paths.each.count || tracer->routine_calls.kept.count ||
        tracer->unsearched.count) {
        if (!has_failed)
            say("only routine probes were refused");
    } else if (!tracer->unread) {
        say(tracer->lists.count ? "nothing was refused"
                                : "no path or connection was refused; refused system calls "
                                  "cannot be traced in this run");
    }
}

void advice_say(const Tracer *tracer)
{
    const Grant *grant = tracer->sandbox->grant;
    bool has_failed = tracer->supervisor->outcome.exit_status;
    say_refusals(grant, tracer->denied);
    if (!tracer->denied->kept.count && tracer->has_listened && !tracer->sandbox->needs.is_learning)
        say_none_refused(tracer, has_failed);
    say_advice(grant, remedies_find(tracer, &tracer->refused));
    if (has_failed)
        say_suspects(tracer);
}
