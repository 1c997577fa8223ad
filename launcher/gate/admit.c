#include "launcher/gate/admit.h"

#include <inttypes.h>

#include "base/fd.h"
#include "launcher/gate/approvals.h"
#include "launcher/gate/audit.h"
#include "launcher/gate/prompt.h"
#include "launcher/gate/settings.h"
#include "launcher/jobs/state.h"
#include "launcher/workspace/change.h"
#include "policy/explain.h"
#include "policy/gate.h"
#include "policy/kinds.h"

enum { LONGEST_GRANT_LINE = 400, LOGGED_BYTES = 16 << 10 };

typedef struct {
    bool is_on;
    Decision decision;
    const char *reason;
} Ruling;

static const char *reason_for(GateRule rule, const Policy *party)
{
    const char *why = rule.is_lifted                   ? "elevated"
                      : rule.security == SECURITY_DENY ? "security is deny"
                      : rule.ask == ASK_ALWAYS         ? "ask is always"
                      : rule.matches                   ? "on the allowlist"
                                                       : "not on the allowlist";
    return text_format("%s (%s)", why, party->origin);
}

/* Each ceiling and the stored settings judge by their own list, so none can widen another. */
static Ruling rule_on(const Admission *admission, const Settings *stored)
{
    const Grant *grant = admission->grant;
    size_t count = grant->ceilings.each.count + 1;
    GateRule *rules = arena_alloc(count * sizeof *rules);
    for (size_t i = 0; i < count; i++) {
        const Policy *party = i ? &grant->ceilings.each.at[i - 1] : &stored->policy;
        rules[i] = (GateRule){party->exec_security, party->exec_ask, false,
                              !i && wall_clock_ms() < stored->elevated_until_ms};
        if (party->exec_security == SECURITY_ALLOWLIST)
            rules[i].matches = gate_matches(grant, admission->program->real, party->exec_allow,
                                            i ? party->commands : grant->allowed.commands);
    }
    size_t deciding = gate_deciding_rule(rules, count);
    GateRule rule = rules[deciding];
    return (Ruling){
        gate_rule_is_on(rule), gate_rule_decide(rule),
        reason_for(rule, deciding ? &grant->ceilings.each.at[deciding - 1] : &stored->policy)};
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
    const char *parts[] = {
        text_quote_words(grant->command.words),
        grant->places.cwd,
        admission->agent ? admission->agent : "",
        version_of(admission->program->real),
        version_of(grant->command.script),
        text_quote_words(admission->terms),
        text_quote_words(list_texts(grant->allowed.base_read)),
        text_quote_words(list_texts(grant->allowed.private_networks)),
        text_quote_words(list_texts(grant->allowed.rootfs)),
        json_line(granted),
    };
    return text_quote_words((Strings){parts, COUNT(parts), 0});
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
        PUSH(summary, text_format("with %s", text_quote_words(admission->terms)));
    Strings words = {0};
    EACH (word, grant->command.words)
        PUSH(words, redact_text(admission->redactor, *word));
    json_set(request, "command", json_strings(words));
    json_set(request, "typed", json_text(text_escape(text_quote_words(words))));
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

static bool refuse(const Admission *admission, const cJSON *request, const char *reason)
{
    return log_decision(admission, request, "refused", reason) &&
           fail_with(EXIT_REFUSED, "the exec gate refuses %s: %s", admission->program->real,
                     reason);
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
    if (!prompt_ask(terminal, request))
        return refuse(admission, request, "declined at the prompt");
    if (!text_equal(identity, identity_of(admission)))
        return refuse(admission, request, "the program changed while the question was open");
    return log_decision(admission, request, "allowed", "approved at the prompt");
}

/* A link on the way to the program could be turned after it was judged. */
static void pin_program(const Admission *admission)
{
    Program *program = admission->program;
    const char *real = grant_inside(admission->grant, program->real);
    size_t added = program->words.count - admission->grant->command.words.count;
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
