#include "policy/grant/gate.h"

#include "policy/grant/inside.h"
#include "policy/keys/lists.h"

bool gate_rule_is_on(GateRule rule)
{
    return rule.security != SECURITY_FULL || rule.ask == ASK_ALWAYS;
}

Decision gate_rule_decide(GateRule rule)
{
    if (rule.is_lifted)
        return DECISION_RUN;
    if (rule.security == SECURITY_DENY)
        return DECISION_REFUSE;
    if (rule.ask == ASK_ALWAYS)
        return DECISION_ASK;
    if (rule.security == SECURITY_FULL || rule.matches)
        return DECISION_RUN;
    return rule.ask == ASK_ON_MISS ? DECISION_ASK : DECISION_REFUSE;
}

size_t gate_deciding_rule(const GateRule *rules, size_t count)
{
    size_t strictest = 0;
    for (size_t i = 1; i < count; i++) {
        Decision decision = gate_rule_decide(rules[i]), so_far = gate_rule_decide(rules[strictest]);
        if (decision > so_far || (decision == so_far && !gate_rule_is_on(rules[strictest])))
            strictest = i;
    }
    return strictest;
}

static bool could_be_planted(const Grant *grant, const char *path)
{
    const char *workspace = grant->places.workspace;
    return (path_within(path, workspace) && !path_within(grant->places.home, workspace)) ||
           rules_ops_at(grant->allowed.fs, path) & OPS_WRITING || path_within(path, "/tmp");
}

/* With a rootfs, the system is the image. */
static Resolved find_program(const Grant *grant, const char *path)
{
    bool has_image = grant && grant->confined && grant->allowed.rootfs.count;
    return has_image ? inside_resolve(grant, grant_inside(grant, path)) : resolve(path);
}

static Strings system_programs(const Grant *grant, const char *name)
{
    Strings folders = text_split(SYSTEM_PATH, ":"), found = {0};
    EACH (folder, folders)
        if (S_ISREG(find_program(grant, path_join(*folder, name)).type))
            PUSH(found, path_join(*folder, name));
    return found;
}

bool gate_is_system_program(const char *name)
{
    return system_programs(NULL, name).count > 0;
}

/* A bare name means the system's program, wherever PATH may put a look-alike. Only a name that the
 * system lacks is looked for on PATH, and then not where a command could have put it. */
static Strings programs_meant(const Grant *grant, const char *written)
{
    Strings meant = {0};
    if (strchr(written, '/'))
        PUSH(meant, places_expand(&grant->places, written));
    else
        meant = system_programs(grant, written);
    Strings candidates =
        meant.count ? (Strings){0} : command_candidates(written, grant->places.cwd);
    EACH (candidate, candidates)
        if (!meant.count && !could_be_planted(grant, resolve(*candidate).real) &&
            !could_be_planted(grant, path_normalise(*candidate)))
            PUSH(meant, *candidate);
    return meant;
}

/* A link to the system's Python loads the code of the virtual environment around the link. The
 * operator's PATH may choose one, but the command line may not. */
static bool brings_own_code(const Grant *grant, const char *meant)
{
    const char *typed = grant->command.words.at[0];
    if (!strchr(typed, '/') || !command_is_interpreter(path_name(typed)))
        return false;
    const char *folder = path_parent(path_join(grant->places.cwd, typed));
    bool is_planted = could_be_planted(grant, path_normalise(folder)) ||
                      could_be_planted(grant, resolve(folder).real);
    return is_planted && !text_equal(path_normalise(folder), path_normalise(path_parent(meant)));
}

/* The name counts too, because one file may act as many programs. */
static bool words_match(Strings entry, Strings words)
{
    if (entry.count > words.count || !text_equal(path_name(entry.at[0]), path_name(words.at[0])))
        return false;
    for (size_t i = 1; i < entry.count; i++)
        if (!text_equal(entry.at[i], words.at[i]))
            return false;
    return true;
}

static void match_entry(const Grant *grant, const char *program, const Entry *entry,
                        GateMatch *match)
{
    if (match->is_found || !words_match(entry->words, grant->command.words))
        return;
    const char *name = entry->words.at[0];
    Strings meant = programs_meant(grant, name);
    EACH (path, meant)
        match->is_found |=
            text_equal(find_program(grant, *path).real, program) && !brings_own_code(grant, *path);
    match->near_miss = match->is_found ? NULL
                       : meant.count
                           ? text_format("there, %s means %s", name, path_normalise(meant.at[0]))
                           : text_format("there, %s means no program that a run could write", name);
}

GateMatch gate_match(const Grant *grant, const char *program, Entries allowed, Entries aliases)
{
    const Entry *alias = grant->command.alias ? list_find(aliases, grant->command.alias) : NULL;
    GateMatch match = {0};
    EACH (entry, allowed)
        match_entry(grant, program, entry, &match);
    if (alias)
        match_entry(grant, program, alias, &match);
    return match;
}

static bool runs_its_arguments(const char *word)
{
    static const char launchers[] = "env xargs sudo doas nohup nice timeout setsid stdbuf time "
                                    "busybox awk gawk mawk fish csh tcsh pwsh deno npx cordon";
    return command_is_interpreter(path_name(word)) ||
           strings_have(text_split(launchers, " "), path_name(word));
}

/* Options, settings and further launchers leave open what is run: `env A=1 timeout 5 sh -c`. */
static bool fixes_what_runs(const char *word)
{
    if (text_equal(word, "--version") || text_equal(word, "--help"))
        return true;
    size_t name_length = strcspn(word, "= ");
    return !strchr("-+0123456789", *word) && word[name_length] != '=' && !runs_its_arguments(word);
}

const char *gate_warning(const Entry *allowed)
{
    const char *name = path_name(allowed->words.at[0]);
    for (size_t i = 1; i < allowed->words.count; i++)
        if (fixes_what_runs(allowed->words.at[i]))
            return NULL;
    if (!runs_its_arguments(name))
        return NULL;
    return text_format(
        "warning: allowing %s allows every command, because %s runs whatever its arguments "
        "say and the gate does not judge children; add fixed arguments, such as a script",
        text_quote_words(allowed->words), name);
}

Strings gate_ceiling_warnings(const Policy *ceiling)
{
    Strings warnings = {0};
    Entries allowed = list_concat(ceiling->exec_allow, ceiling->commands);
    if (ceiling->exec_security == SECURITY_FULL && ceiling->exec_allow.count)
        PUSH(warnings, "warning: exec.allow has no effect without `security: allowlist`");
    EACH (entry, allowed)
        if (ceiling->exec_security == SECURITY_ALLOWLIST && gate_warning(entry))
            PUSH(warnings, gate_warning(entry));
    return warnings;
}
