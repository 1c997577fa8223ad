#include "launcher/gate/settings.h"

#include <sys/param.h>

#include "base/fd.h"
#include "base/tree.h"
#include "launcher/jobs/state.h"

#define SETTINGS "approvals.json"

static bool read_choice(const cJSON *section, const char *name, Policy *policy)
{
    const char *text = json_get_text(section, name);
    return text ? policy_set(policy, key_named(text_format("exec.%s", name)), text)
                : !cJSON_HasObjectItem(section, name);
}

static bool read_allowed(const cJSON *entry, Policy *policy)
{
    Entry allowed = {.words = json_get_strings(entry, "words")};
    if (!allowed.words.count ||
        (int)allowed.words.count != cJSON_GetArraySize(cJSON_GetObjectItem(entry, "words")))
        return false;
    allowed.text = allowed.spelled = text_quote_words(allowed.words);
    PUSH(policy->exec_allow, allowed);
    return true;
}

static bool read_section(const cJSON *section, Settings *settings)
{
    const cJSON *allow = cJSON_GetObjectItem(section, "allow");
    double until = json_get_number(section, "elevated_until_ms", 0);
    if (!cJSON_IsObject(section) || !cJSON_IsArray(allow) || !(until >= 0 && until < 1e15))
        return false;
    for (const cJSON *entry = allow->child; entry; entry = entry->next)
        if (!read_allowed(entry, &settings->policy))
            return false;
    settings->elevated_until_ms = MAX(settings->elevated_until_ms, (int64_t)until);
    return read_choice(section, "security", &settings->policy) &&
           read_choice(section, "ask", &settings->policy);
}

bool settings_from_json(const cJSON *json, const char *agent, Settings *settings)
{
    const cJSON *agents = cJSON_GetObjectItem(json, "agents");
    const cJSON *own = agent ? cJSON_GetObjectItemCaseSensitive(agents, agent) : NULL;
    *settings = (Settings){policy_empty("the stored settings")};
    return !json ||
           (cJSON_IsObject(agents) && read_section(cJSON_GetObjectItem(json, "all"), settings) &&
            (!own || read_section(own, settings)));
}

/* A home that the caller cannot enter holds no settings of theirs, and a sandbox hides the outer
 * ones. */
static bool is_absent(void)
{
    struct stat info;
    return errno == ENOENT || errno == ENOTDIR ||
           (errno == EACCES && (getenv("CORDON") || stat(state_path("."), &info) < 0));
}

static bool read_file(const char *agent, cJSON **json, Settings *settings)
{
    const char *path = state_path(SETTINGS);
    *json = state_read(AT_FDCWD, path, path);
    if (*json ? settings_from_json(*json, agent, settings) || fail("%s is damaged", path)
              : is_absent() && settings_from_json(NULL, agent, settings))
        return true;
    return fail_in("nothing runs until the gate's settings are repaired or removed");
}

bool settings_load(const char *agent, Settings *settings)
{
    AUTO_JSON *json = NULL;
    return read_file(agent, &json, settings);
}

static cJSON *section_in(cJSON *parent, const char *name)
{
    cJSON *section = cJSON_GetObjectItemCaseSensitive(parent, name);
    if (!section) {
        section = json_set(parent, name, cJSON_CreateObject());
        json_set(section, "allow", cJSON_CreateArray());
    }
    return section;
}

bool settings_update(const char *agent, void (*change)(cJSON *section, const void *how),
                     const void *how)
{
    AUTO_FD state = state_lock(".");
    AUTO_JSON *json = NULL;
    Settings unused;
    if (state < 0 || !read_file(agent, &json, &unused))
        return false;
    if (!json) {
        json = json_document();
        json_set(json, "agents", cJSON_CreateObject());
    }
    cJSON *all = section_in(json, "all");
    change(agent ? section_in(cJSON_GetObjectItem(json, "agents"), agent) : all, how);
    return tree_replace_file(state, SETTINGS, json_line(json)) ||
           fail_errno("cannot save %s", state_path(SETTINGS));
}
