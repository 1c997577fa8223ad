#include "monitor/gate/admit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/stamp.h"
#include "base/warning.h"
#include "ipc/standby.h"
#include "monitor/gate/approvals.h"
#include "monitor/gate/audit.h"
#include "monitor/gate/prompt.h"
#include "monitor/gate/settings.h"
#include "monitor/jobs/state.h"
#include "policy/grant/explain.h"
#include "policy/grant/gate.h"
#include "policy/grant/inside.h"
#include "policy/keys/lists.h"

enum { LONGEST_GRANT_LINE = 400, LOGGED_BYTES = 16 << 10 };

typedef struct {
    bool is_on;
    Decision decision;
    const char *reason;
} Ruling;

static const char *reason_for(GateRule rule, const Policy *party, GateMatch match)
{
    const char *why = rule.is_lifted                   ? "elevated"
                      : rule.security == SECURITY_DENY ? "security is deny"
                      : rule.ask == ASK_ALWAYS         ? "ask is always"
                      : rule.matches                   ? "on the allowlist"
                                                       : NULL;
    if (why)
        return text_format("%s (%s)", why, party->origin);
    return text_format("not on the allowlist (%s%s%s)", party->origin, match.near_miss ? "; " : "",
                       match.near_miss ? match.near_miss : "");
}

/* Each ceiling and the stored settings judge by their own list, so none can widen another. */
static Ruling rule_on(const Admission *admission, const Settings *stored)
{
    const Grant *grant = admission->grant;
    size_t count = grant->ceilings.each.count + 1;
    GateRule *rules = arena_alloc(count * sizeof *rules);
    const char **reasons = arena_alloc(count * sizeof *reasons);
    for (size_t i = 0; i < count; i++) {
        const Policy *party = i ? &grant->ceilings.each.at[i - 1] : &stored->policy;
        GateMatch match = {0};
        if (party->exec_security == SECURITY_ALLOWLIST)
            match = gate_match(grant, admission->program->real, party->exec_allow,
                               i ? party->commands : grant->allowed.commands);
        rules[i] = (GateRule){party->exec_security, party->exec_ask, match.is_found,
                              !i && wall_clock_ms() < stored->elevated_until_ms};
        reasons[i] = reason_for(rules[i], party, match);
    }
    size_t deciding = gate_deciding_rule(rules, count);
    return (Ruling){gate_rule_is_on(rules[deciding]), gate_rule_decide(rules[deciding]),
                    redact_text(admission->redactor, reasons[deciding])};
}

/* Quoting would change a secret's spelling, so it comes second. */
static Strings redacted(const Admission *admission, Strings words)
{
    Strings clean = {0};
    EACH (word, words)
        PUSH(clean, redact_text(admission->redactor, *word));
    return clean;
}

static const char *version_of(const char *path)
{
    Stamp stamp = {0};
    if (path)
        stamp_path(path, &stamp);
    return text_format("%s %" PRIu64 " %" PRId64 " %" PRId64, path ? path : "", stamp.inode,
                       stamp.size, stamp.ctime_ns);
}

/* An approval is for these words, this folder and this grant, and for the files as they are now. */
static const char *identity_of(const Admission *admission)
{
    const Grant *grant = admission->grant;
    AUTO_JSON *granted = explain_grant_json(grant);
    Strings variables = {0};
    /* Approvals from before these existed must still match. */
    static const char *const left_out_if_empty[] = {"http", "hidden_secrets"};
    for (size_t i = 0; i < COUNT(left_out_if_empty); i++)
        if (!cJSON_GetArraySize(cJSON_GetObjectItem(granted, left_out_if_empty[i])))
            cJSON_DeleteItemFromObject(granted, left_out_if_empty[i]);
    redact_json(admission->redactor, granted);
    EACH (secret, grant->granted.secrets)
        PUSH(variables, secret->variable);
    const char *parts[] = {
        text_quote_words(redacted(admission, grant->command.words)),
        grant->places.cwd,
        admission->agent ? admission->agent : "",
        version_of(admission->program->real),
        version_of(grant->command.script),
        text_quote_words(redacted(admission, admission->terms)),
        text_quote_words(variables),
        key_show(key_named("isolation"), &grant->allowed).at[0],
        text_quote_words(list_texts(grant->allowed.workspace_at)),
        text_quote_words(list_texts(grant->allowed.base_read)),
        text_quote_words(list_texts(grant->allowed.private_networks)),
        text_quote_words(list_texts(list_concat(grant->allowed.rootfs, grant->allowed.proxy))),
        json_line(granted),
    };
    return text_quote_words(redacted(admission, (Strings){parts, COUNT(parts), 0}));
}

static cJSON *describe(const Admission *admission)
{
    const Grant *grant = admission->grant;
    Strings summary = explain_summary(grant);
    cJSON *request = json_document();
    EACH (line, summary)
        if (strlen(*line) > LONGEST_GRANT_LINE)
            *line = text_format("%.*s... (and more: see `cordon explain`)", LONGEST_GRANT_LINE,
                                redact_text(admission->redactor, *line));
    if (admission->terms.count)
        PUSH(summary, text_format("with %s", prompt_spell(redacted(admission, admission->terms))));
    Strings words = redacted(admission, grant->command.words);
    json_set(request, "command", json_strings(words));
    json_set(request, "typed", json_text(prompt_spell(words)));
    json_set(request, "program", json_text(admission->program->real));
    json_set(request, "folder", json_text(grant->places.cwd));
    json_set(request, "agent", json_text(admission->agent));
    json_set(request, "grant", json_strings(summary));
    json_set(request, "identity", cJSON_CreateString(identity_of(admission)));
    redact_json(admission->redactor, request);
    return request;
}

/* One long command line must not rotate the rest of the log away. */
static bool log_decision(const Admission *admission, const cJSON *request, const char *decision,
                         const char *reason)
{
    static const char *const copied[] = {"program", "folder", "agent"};
    Strings words = json_get_strings(request, "command"), logged = {0};
    AUTO_JSON *entry = json_document();
    size_t room = LOGGED_BYTES;
    for (size_t i = 0; i < words.count && room; i++) {
        size_t size = strlen(words.at[i]) + 3;
        PUSH(logged, size < room ? words.at[i] : text_format("%.*s[cut]", (int)room, words.at[i]));
        room -= size < room ? size : room;
    }
    json_set(entry, "decision", json_text(decision));
    json_set(entry, "reason", json_text(reason));
    json_set(entry, "command", json_strings(logged));
    json_set(entry, "approval", json_text(admission->approval));
    for (size_t i = 0; i < COUNT(copied); i++)
        json_set(entry, copied[i], json_text(json_get_text(request, copied[i])));
    return audit_append(entry) || fail_in("the gate's decision cannot be logged, so nothing runs");
}

static bool fail_refused(const Admission *admission, const char *reason)
{
    return fail_with(EXIT_REFUSED, "the exec gate refuses %s: %s", admission->program->real,
                     reason);
}

static bool refuse(const Admission *admission, const cJSON *request, const char *reason)
{
    return log_decision(admission, request, "refused", reason) && fail_refused(admission, reason);
}

static bool ask(Admission *admission, const cJSON *request, const char *reason)
{
    AUTO_FD terminal = prompt_open();
    const char *identity = identity_of(admission);
    bool is_approved;
    if (!approvals_claim(request, terminal < 0, &admission->approval, &is_approved))
        return false;
    if (is_approved)
        return log_decision(admission, request, "allowed", "approved beforehand");
    if (terminal < 0)
        return log_decision(admission, request, "pending", reason) &&
               fail_with(EXIT_UNFINISHED,
                         "approval is needed: %s; after `cordon approvals approve %s`, the same "
                         "command runs once",
                         reason, admission->approval);
    standby_dismiss(); /* Ctrl-C is a usual answer, and would leave it an orphan */
    if (!prompt_ask(terminal, request))
        return refuse(admission, request, "declined at the prompt");
    if (!text_equal(identity, identity_of(admission)))
        return refuse(admission, request, "the program changed while the question was open");
    return log_decision(admission, request, "allowed", "approved at the prompt");
}

/* A script learns its name from its path, and some act by it: xzegrep is a link to xzgrep. Whoever
 * could turn a link beside the script could as well replace the script. */
static const char *steady_path(const char *real, const char *typed)
{
    const char *sibling = path_join(path_parent(real), path_name(typed));
    Resolved resolved = resolve(sibling);
    bool is_beside = resolved.links.count == 1 && text_equal(resolved.real, real);
    return is_beside ? sibling : real;
}

/* A link on the way to the program could be turned after it was judged. */
static void pin_program(const Admission *admission)
{
    Program *program = admission->program;
    const Grant *grant = admission->grant;
    const char *steady = steady_path(program->real, grant->command.words.at[0]);
    const char *real = grant_inside(grant, grant_shows(grant, steady) ? steady : program->real);
    if (inside_is_image(grant, program->real))
        real = path_join("/", path_relative(program->real, grant->allowed.rootfs.at->text));
    size_t added = program->words.count - grant->command.words.count;
    if (added)
        program->words.at[added] = real; /* behind its interpreter */
    else
        program->path = real;
}

bool gate_admit(Admission *admission)
{
    Settings stored;
    if (!settings_load(admission->agent, &stored))
        return false;
    Ruling ruling = rule_on(admission, &stored);
    if (!ruling.is_on)
        return true;
    AUTO_JSON *request = describe(admission);
    pin_program(admission);
    if (ruling.decision == DECISION_RUN)
        return log_decision(admission, request, "allowed", ruling.reason);
    return ruling.decision == DECISION_ASK ? ask(admission, request, ruling.reason)
                                           : refuse(admission, request, ruling.reason);
}

bool gate_foresee(const Admission *admission)
{
    Settings stored;
    if (!settings_load(admission->agent, &stored))
        return false;
    Ruling ruling = rule_on(admission, &stored);
    if (ruling.is_on && ruling.decision == DECISION_ASK)
        warning("the exec gate would want an approval first: %s", ruling.reason);
    else if (ruling.is_on && ruling.decision != DECISION_RUN)
        return fail_refused(admission, ruling.reason);
    return true;
}
