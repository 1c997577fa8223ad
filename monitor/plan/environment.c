#include "monitor/plan/environment.h"

#include <unistd.h>

#include "monitor/plan/program.h"
#include "policy/keys/lists.h"
#include "policy/keys/names.h"

static const char *const always_passed[] = {
    "LANG",        "LANGUAGE", "TERM",           "TZ", "COLORTERM", "NO_COLOR",
    "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE",
};

static const char *name_of(const char *assignment)
{
    return text_copy(assignment, strcspn(assignment, "="));
}

static void assign(Strings *environment, const char *assignment)
{
    size_t length = strcspn(assignment, "=") + 1;
    EACH (old, *environment) {
        if (strncmp(*old, assignment, length) == 0) {
            *old = assignment;
            return;
        }
    }
    PUSH(*environment, assignment);
}

static void set(Strings *environment, const char *name, const char *value)
{
    if (value)
        assign(environment, text_format("%s=%s", name, value));
}

static bool holds_secret(Entries secrets, const char *name)
{
    EACH (secret, secrets)
        if (text_equal(secret->variable, name))
            return true;
    return false;
}

static bool env_grants(const Grant *grant, const char *name)
{
    return list_covers(key_named("env"), grant->granted.env, &(Entry){.text = name}) &&
           !variable_is_excepted(grant->granted.env, name);
}

/* A pattern in `env` does not reach a secret: that takes its own key. */
static bool is_passed(const Grant *grant, const char *name)
{
    if (holds_secret(grant->secrets, name))
        return holds_secret(grant->granted.secrets, name);
    if (variable_is_excepted(grant->granted.env, name))
        return false;
    for (size_t i = 0; i < COUNT(always_passed); i++)
        if (text_equal(name, always_passed[i]))
            return true;
    return text_starts(name, "LC_") || env_grants(grant, name);
}

static const char *visible_search_path(const Grant *grant)
{
    Strings folders = text_split(command_search_path(), ":"), visible = {0};
    EACH (folder, folders) {
        const char *reached = program_reach(grant, *folder);
        if (reached && !strings_have(visible, reached))
            PUSH(visible, reached);
    }
    return visible.count && !grant->allowed.rootfs.count ? text_join(visible, ":") : SYSTEM_PATH;
}

Strings environment_build(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    Strings environment = {0};
    for (char **inherited = environ; *inherited; inherited++)
        if (!grant->confined || (strchr(*inherited, '=') && is_passed(grant, name_of(*inherited))))
            PUSH(environment, *inherited);
    if (grant->confined) {
        set(&environment, "PATH", visible_search_path(grant));
        set(&environment, "HOME", sandbox->home);
        set(&environment, "TMPDIR", sandbox->tmp);
        set(&environment, "USER", sandbox->user);
        set(&environment, "CORDON", "1");
    }
    EACH (variable, sandbox->variables)
        assign(&environment, *variable);
    set(&environment, "PWD", sandbox->spec.cwd);
    if (grant->skill.folder)
        set(&environment, "CORDON_SKILL_DIR", grant_inside(grant, grant->skill.folder));
    EACH (assignment, sandbox->needs.assignments)
        if (!grant->confined || env_grants(grant, name_of(*assignment)))
            assign(&environment, *assignment);
    return environment;
}
