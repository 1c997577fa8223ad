#include "policy/gate.h"

#include "policy/kinds.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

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

/* A bare name means the system's program, wherever PATH may put a look-alike. Only a name that the
 * system lacks is looked for on PATH, and then not where a command could have put it. */
static const char *program_meant(const Grant *grant, const char *written)
{
    if (strchr(written, '/'))
        return resolve(places_expand(&grant->places, written)).real;
    Strings folders = text_split(SYSTEM_PATH, ":"),
            candidates = command_candidates(written, grant->places.cwd);
    EACH (folder, folders) {
        Resolved found = resolve(path_join(*folder, written));
        if (S_ISREG(found.type))
            return found.real;
    }
    EACH (candidate, candidates) {
        const char *real = resolve(*candidate).real;
        if (!could_be_planted(grant, real) && !could_be_planted(grant, path_normalise(*candidate)))
            return real;
    }
    return "";
}

/* The name counts too, because one file may act as many programs. */
static bool entry_matches(const Grant *grant, const char *program, Strings entry)
{
    Strings words = grant->command.words;
    if (entry.count > words.count || !text_equal(path_name(entry.at[0]), path_name(words.at[0])))
        return false;
    for (size_t i = 1; i < entry.count; i++)
        if (!text_equal(entry.at[i], words.at[i]))
            return false;
    return text_equal(program_meant(grant, entry.at[0]), program);
}

bool gate_matches(const Grant *grant, const char *program, Entries allowed, Entries aliases)
{
    const Entry *alias = grant->command.alias ? list_find(aliases, grant->command.alias) : NULL;
    EACH (entry, allowed)
        if (entry_matches(grant, program, entry->words))
            return true;
    return alias && entry_matches(grant, program, alias->words);
}

const char *gate_warning(const Entry *allowed)
{
    static const char launchers[] =
        "env xargs sudo nohup nice timeout setsid busybox awk gawk fish deno npx cordon";
    const char *name = path_name(allowed->words.at[0]);
    for (size_t i = 1; i < allowed->words.count; i++)
        if (*allowed->words.at[i] != '-')
            return NULL;
    if (!command_is_interpreter(name) && !strings_have(text_split(launchers, " "), name))
        return NULL;
    return text_format(
        "warning: allowing %s allows every command, because %s runs whatever its arguments "
        "say and the gate does not judge children; add fixed arguments, such as a script",
        allowed->text, name);
}
