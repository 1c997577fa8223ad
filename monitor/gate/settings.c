#include "monitor/gate/settings.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/tree.h"
#include "monitor/jobs/state.h"
#include "policy/paths/resolve.h"

#define SETTINGS "approvals.json"

/* A misspelt or repeated name would otherwise turn the gate off unseen. */
static bool is_object_of(const cJSON *object, const char *names)
{
    for (const cJSON *member = object ? object->child : NULL; member; member = member->next)
        if (!member->string || cJSON_GetObjectItemCaseSensitive(object, member->string) != member ||
            (names && !strings_have(text_split(names, " "), member->string)))
            return false;
    return cJSON_IsObject(object);
}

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

static bool read_elevation(const cJSON *section, Settings *settings)
{
    double until = json_get_number(section, "elevated_until_ms", -1);
    /* A time too far ahead means that the clock was set back. */
    if (until >= 0 && until <= (double)(wall_clock_ms() + LONGEST_ELEVATION_MS))
        settings->elevated_until_ms = MAX(settings->elevated_until_ms, (int64_t)until);
    return until >= 0 || !cJSON_HasObjectItem(section, "elevated_until_ms");
}

static bool read_section(const cJSON *section, Settings *settings)
{
    const cJSON *allow = cJSON_GetObjectItem(section, "allow");
    if (!is_object_of(section, "security ask allow elevated_until_ms") || !cJSON_IsArray(allow))
        return false;
    for (const cJSON *entry = allow->child; entry; entry = entry->next)
        if (!read_allowed(entry, &settings->policy))
            return false;
    return read_elevation(section, settings) &&
           read_choice(section, "security", &settings->policy) &&
           read_choice(section, "ask", &settings->policy);
}

bool settings_from_json(const cJSON *json, const char *agent, Settings *settings)
{
    const cJSON *agents = cJSON_GetObjectItem(json, "agents");
    *settings = (Settings){policy_empty("the stored settings")};
    if (!json)
        return true;
    if (!is_object_of(json, "version all agents") || !is_object_of(agents, NULL) ||
        !read_section(cJSON_GetObjectItem(json, "all"), settings))
        return false;
    for (const cJSON *section = agents->child; section; section = section->next) {
        Settings others = {policy_empty("")};
        if (!read_section(section,
                          agent && text_equal(agent, section->string) ? settings : &others))
            return false;
        if (cJSON_HasObjectItem(section, "security"))
            PUSH(settings->agents_apart, text_format("%s", section->string));
    }
    return true;
}

/* By Landlock or by a mask. A mode proves nothing: under Landlock alone a command can change it. */
static bool is_hidden_by_sandbox(const char *path)
{
    struct statvfs mount;
    return getenv("CORDON") &&
           (access(path, R_OK) == 0 ||
            (statvfs(path_parent(path), &mount) == 0 && mount.f_flag & ST_RDONLY));
}

/* A sandbox hides the settings that its own launch has already obeyed. */
static bool is_absent(const char *path)
{
    bool is_closed = errno == EACCES;
    if (is_closed && is_hidden_by_sandbox(path))
        return true;
    return !may_exist(NULL, path) && !(is_closed && access(state_path("."), F_OK) == 0);
}

static bool read_file(const char *agent, cJSON **json, Settings *settings)
{
    const char *path = state_path(SETTINGS);
    *json = state_read(AT_FDCWD, path, path);
    if (*json ? settings_from_json(*json, agent, settings) || fail("%s is damaged", path)
              : is_absent(path) && settings_from_json(NULL, agent, settings))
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
