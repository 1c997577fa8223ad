/* The operator's side of the exec gate. */
#include "monitor/gate/approvals.h"

#include <stdio.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "monitor/gate/audit.h"
#include "monitor/gate/prompt.h"
#include "monitor/gate/settings.h"
#include "monitor/jobs/state.h"
#include "monitor/run/conclude.h"
#include "monitor/secrets/secrets.h"
#include "policy/grant/decide.h"
#include "policy/grant/gate.h"
#include "policy/keys/amounts.h"
#include "policy/keys/commands.h"
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"

static const char *choice(const Policy *policy, const char *key)
{
    return key_show(key_named(key), policy).at[0];
}

/* An entry may hold a secret that the usual ceiling names. From now on messages are redacted too.
 */
static const Redactor *usual_secrets(void)
{
    Redactor *redactor = arena_alloc(sizeof *redactor);
    const Grant *grant = grant_decide(&(Request){.flags = policy_empty("")});
    return grant && secrets_load(grant, false, redactor) ? redactor : NULL;
}

static Strings without_secrets(const Redactor *redactor, Strings words)
{
    Strings clean = {0};
    EACH (word, words)
        PUSH(clean, redactor ? redact_text(redactor, *word) : *word);
    return clean;
}

static Strings allowed_entries(const Settings *settings)
{
    Strings entries = list_texts(settings->policy.exec_allow);
    return entries.count ? without_secrets(usual_secrets(), entries) : entries;
}

static const char *time_until(double moment_ms)
{
    int64_t seconds = ((int64_t)moment_ms - wall_clock_ms() + 999) / 1000;
    return seconds < 120 ? text_format("%ds", (int)seconds)
                         : text_format("%dm", (int)((seconds + 30) / 60));
}

static void print_settings(const Settings *settings, const cJSON *requests)
{
    const Policy *policy = &settings->policy;
    printf("security  %s\nask       %s\n", choice(policy, "exec.security"),
           choice(policy, "exec.ask"));
    Strings entries = allowed_entries(settings);
    EACH (entry, entries)
        printf("allow     %s\n", text_escape(*entry));
    if (settings->elevated_until_ms > wall_clock_ms())
        printf("elevated  for %s more\n", time_until((double)settings->elevated_until_ms));
    for (const cJSON *request = requests->child; request; request = request->next)
        printf("\n%s %s, expires in %s\n%s",
               cJSON_IsTrue(cJSON_GetObjectItem(request, "approved")) ? "approved" : "pending",
               json_get_text(request, "approval"),
               time_until(json_get_number(request, "expires_ms", 0)), prompt_describe(request));
}

static void print_settings_json(const Options *options, const Settings *settings, cJSON *requests)
{
    AUTO_JSON *json = json_document();
    bool is_elevated = settings->elevated_until_ms > wall_clock_ms();
    json_set(json, "agent", json_text(options->agent));
    json_set(json, "security", json_text(choice(&settings->policy, "exec.security")));
    json_set(json, "ask", json_text(choice(&settings->policy, "exec.ask")));
    json_set(json, "allow", json_strings(allowed_entries(settings)));
    json_set(json, "elevated_until_ms",
             is_elevated ? cJSON_CreateNumber((double)settings->elevated_until_ms)
                         : cJSON_CreateNull());
    cJSON *pending = json_set(json, "pending", cJSON_CreateArray()),
          *approved = json_set(json, "approved", cJSON_CreateArray());
    for (cJSON *request; (request = cJSON_DetachItemFromArray(requests, 0));) {
        cJSON_DeleteItemFromObject(request, "identity");
        json_append(cJSON_IsTrue(cJSON_GetObjectItem(request, "approved")) ? approved : pending,
                    request);
    }
    fputs(json_line(json), stdout);
}

/* With --agent, only what is that agent's. Takes over `all`. */
static cJSON *of_agent(const Options *options, cJSON *all)
{
    for (cJSON *item = all && options->agent ? all->child : NULL, *next; item; item = next) {
        const char *agent = json_get_text(item, "agent");
        next = item->next;
        if (!agent || !text_equal(agent, options->agent))
            cJSON_Delete(cJSON_DetachItemViaPointer(all, item));
    }
    return all;
}

int command_approvals_get(const Options *options)
{
    Settings settings;
    AUTO_JSON *requests =
        settings_load(options->agent, &settings) ? of_agent(options, approvals_list()) : NULL;
    if (!requests)
        return conclude_with_error(options);
    if (options->json)
        print_settings_json(options, &settings, requests);
    else
        print_settings(&settings, requests);
    return 0;
}

/* Changes to the gate are logged beside its decisions. */
static int conclude(const Options *options, const char *event, const char *detail,
                    const cJSON *request)
{
    AUTO_JSON *entry = json_document();
    json_set(entry, "decision", json_text(event));
    json_set(entry, "reason", json_text(detail));
    json_set(entry, "command", json_strings(json_get_strings(request, "command")));
    json_set(entry, "approval", json_text(json_get_text(request, "approval")));
    json_set(entry, "agent", json_text(request ? json_get_text(request, "agent") : options->agent));
    if (!audit_append(entry))
        return conclude_with_error(options);
    return options->json ? command_approvals_get(options) : 0;
}

static void change_choices(cJSON *section, const void *policy)
{
    json_set(section, "security", json_text(choice(policy, "exec.security")));
    json_set(section, "ask", json_text(choice(policy, "exec.ask")));
}

int command_approvals_set(const Options *options)
{
    Policy policy = policy_empty("");
    Settings settings;
    if (!policy_set(&policy, key_named("exec.security"), options->operands.at[0]) ||
        !policy_set(&policy, key_named("exec.ask"), options->operands.at[1]) ||
        !settings_update(options->agent, change_choices, &policy) ||
        !settings_load(options->agent, &settings))
        return conclude_with_error(options);
    if (!options->agent && settings.agents_apart.count)
        say("these agents keep their own settings, which --agent changes: %s",
            text_join(settings.agents_apart, ", "));
    return conclude(options, "set", text_join(options->operands, " "), NULL);
}

static void remove_allowed(cJSON *section, const void *entry)
{
    cJSON *list = cJSON_GetObjectItem(section, "allow");
    for (int i = cJSON_GetArraySize(list); i-- > 0;)
        if (text_equal(text_quote_words(json_get_strings(cJSON_GetArrayItem(list, i), "words")),
                       ((const Entry *)entry)->text))
            cJSON_DeleteItemFromArray(list, i);
}

static void add_allowed(cJSON *section, const void *entry)
{
    remove_allowed(section, entry);
    cJSON *item = json_append(cJSON_GetObjectItem(section, "allow"), cJSON_CreateObject());
    json_set(item, "words", json_strings(((const Entry *)entry)->words));
}

/* Stored entries hold in every folder and under every PATH, so the program is fixed now. */
static const char *fixed_program(const char *written)
{
    if (*written == '/' || *written == '~')
        return written;
    if (strchr(written, '/'))
        return path_join(resolve_from_here(path_parent(written)).real, path_name(written));
    if (gate_is_system_program(written))
        return written;
    Strings candidates = command_candidates(written, resolve_from_here(".").real);
    return candidates.count ? path_normalise(candidates.at[0]) : written;
}

/* One operand holds all the words, unless it is the path of a file. */
static bool read_pattern(Strings operands, Entry *entry)
{
    Policy parsed = policy_empty("");
    const char *first = operands.at[0];
    bool is_whole = operands.count > 1 || (strchr(first, '/') && resolve_from_here(first).type);
    if (is_whole ? !allowlist_check_entry(operands)
                 : !policy_set(&parsed, key_named("exec.allow"), first))
        return false;
    entry->words = is_whole ? operands : parsed.exec_allow.at->words;
    entry->spelled = text_quote_words(entry->words);
    entry->words.at[0] = fixed_program(entry->words.at[0]);
    entry->text = text_quote_words(entry->words);
    return true;
}

/* If the secrets cannot be known, no argument is logged. */
static const char *as_logged(const Redactor *redactor, Strings words)
{
    return redactor ? prompt_spell(without_secrets(redactor, words)) : words.at[0];
}

static int disallow(const Options *options, Entry entry, const Redactor *redactor)
{
    Settings before, after;
    if (!settings_load(options->agent, &before))
        return conclude_with_error(options);
    if (list_has(before.policy.exec_allow, entry.spelled))
        entry.text = entry.spelled;
    if (!settings_update(options->agent, remove_allowed, &entry) ||
        !settings_load(options->agent, &after))
        return conclude_with_error(options);
    if (after.policy.exec_allow.count < before.policy.exec_allow.count)
        return conclude(options, "disallow", as_logged(redactor, entry.words), NULL);
    fail("%s is not on %s; `cordon approvals get` shows the entries", entry.text,
         options->agent ? "that agent's own list" : "the list");
    return conclude_with_error(options);
}

static void advise_on(const Entry *entry, const Settings *settings)
{
    const char *program = entry->words.at[0];
    if (gate_warning(entry))
        say("%s", gate_warning(entry));
    if (!text_equal(entry->text, entry->spelled))
        say("stored as %s", program);
    if (*program == '/' ? !resolve(program).type
                        : *program != '~' && !gate_is_system_program(program))
        say("there is no program %s at present", program);
    if (settings->policy.exec_security != SECURITY_ALLOWLIST)
        say("the stored list counts only after `cordon approvals set allowlist ASK`, and never "
            "adds to a ceiling's");
}

int command_approvals_allow(const Options *options)
{
    Entry entry = {0};
    Settings settings;
    const Redactor *redactor = usual_secrets();
    if (!read_pattern(options->operands, &entry))
        return conclude_with_error(options);
    if (options->remove)
        return disallow(options, entry, redactor);
    if (!settings_update(options->agent, add_allowed, &entry) ||
        !settings_load(options->agent, &settings))
        return conclude_with_error(options);
    advise_on(&entry, &settings);
    return conclude(options, "allow", as_logged(redactor, entry.words), NULL);
}

int command_approvals_approve(const Options *options)
{
    AUTO_JSON *request = approvals_grant(options->operands.at[0]);
    if (!request)
        return conclude_with_error(options);
    if (!options->json)
        printf("approved for one run within %s:\n%s", duration_show(APPROVAL_LIFETIME_MS),
               prompt_describe(request));
    return conclude(options, "approve", "by the operator", request);
}

static void change_elevation(cJSON *section, const void *duration_ms)
{
    json_set(section, "elevated_until_ms",
             cJSON_CreateNumber((double)(wall_clock_ms() + *(const int64_t *)duration_ms)));
}

int command_approvals_elevate(const Options *options)
{
    const char *written = options->operands.at[0];
    int64_t duration_ms;
    bool is_valid =
        (duration_parse(written, &duration_ms) && duration_ms <= LONGEST_ELEVATION_MS) ||
        fail("elevate: found \"%s\"; expected a time up to 24h, such as 5m, or 0 to end an "
             "elevation",
             written);
    if (!is_valid || !settings_update(options->agent, change_elevation, &duration_ms))
        return conclude_with_error(options);
    return conclude(options, "elevate", written, NULL);
}

static const char *field(const cJSON *entry, const char *name)
{
    const char *text = json_get_text(entry, name);
    return text ? text_escape(text) : "-";
}

int command_approvals_audit(const Options *options)
{
    size_t damaged;
    cJSON *entries = of_agent(options, audit_read(&damaged));
    if (!entries)
        return conclude_with_error(options);
    AUTO_JSON *json = json_document();
    json_set(json, "entries", entries);
    for (const cJSON *entry = entries->child; entry && !options->json; entry = entry->next)
        printf("%s  %-8s  %s  %s  [%s]\n", field(entry, "time"), field(entry, "decision"),
               field(entry, "agent"), prompt_spell(json_get_strings(entry, "command")),
               field(entry, "reason"));
    if (options->json)
        fputs(json_line(json), stdout);
    if (damaged)
        say("%zu damaged line%s of the log passed over", damaged, damaged == 1 ? "" : "s");
    return 0;
}
