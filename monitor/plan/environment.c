#include "monitor/plan/environment.h"

#include <unistd.h>

#include "monitor/plan/heap_sizes.h"
#include "monitor/plan/search_path.h"
#include "policy/grant/egress.h"
#include "policy/keys/lists.h"
#include "policy/keys/names.h"

static const char *const always_passed[] = {
    "LANG",
    "LANGUAGE",
    "TERM",
    "TZ",
    "COLORTERM",
    "NO_COLOR",
    "FORCE_COLOR",
    "CLICOLOR",
    "CLICOLOR_FORCE",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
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
    if (variable_is_excepted(grant->granted.env, name) || egress_hides_variable(grant, name))
        return false;
    for (size_t i = 0; i < COUNT(always_passed); i++)
        if (text_equal(name, always_passed[i]))
            return true;
    return text_starts(name, "LC_") || strings_have(grant->machine.passed, name) ||
           env_grants(grant, name);
}

static const char *value_in(Strings environment, const char *name)
{
    EACH (assignment, environment)
        if (text_equal(name_of(*assignment), name))
            return strchr(*assignment, '=') + 1;
    return NULL;
}

static void set_unless_passed(Strings *environment, const char *name, const char *value)
{
    if (!value_in(*environment, name))
        set(environment, name, value);
}

static void add_toolchain_variables(const Sandbox *sandbox, Strings *environment)
{
    const Grant *grant = sandbox->grant;
    EACH (path, grant->machine.paths)
        if (rules_ops_within(grant->view, path->text))
            set_unless_passed(environment, path->variable, grant_inside(grant, path->text));
    EACH (folder, grant->machine.moved)
        set_unless_passed(environment, folder->variable,
                          text_format("%s/.cache/%s", sandbox->home, folder->text));
}

/* The caller's own settings come last, and so count. */
static void add_heap_sizes(const Grant *grant, Strings *environment)
{
    HeapSettings settings = heap_settings(grant->granted.memory);
    EACH (setting, settings) {
        const char *own = value_in(*environment, setting->name);
        if (own && setting->is_list)
            set(environment, setting->name, text_format("%s %s", setting->value, own));
        set_unless_passed(environment, setting->name, setting->value);
    }
}

Strings environment_build(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    Strings environment = {0};
    for (char **inherited = environ; *inherited; inherited++)
        if (!grant->confined || (strchr(*inherited, '=') && is_passed(grant, name_of(*inherited))))
            PUSH(environment, *inherited);
    if (grant->confined) {
        set(&environment, "PATH", search_path_visible(grant));
        set(&environment, "HOME", sandbox->home);
        set(&environment, "TMPDIR", sandbox->tmp);
        set(&environment, "USER", sandbox->user);
        set(&environment, "CORDON", "1");
        add_toolchain_variables(sandbox, &environment);
    }
    EACH (variable, sandbox->variables)
        assign(&environment, *variable);
    set(&environment, "PWD", sandbox->spec.cwd);
    if (grant->skill.folder)
        set(&environment, "CORDON_SKILL_DIR", grant_inside(grant, grant->skill.folder));
    EACH (assignment, sandbox->needs.assignments)
        if (!grant->confined || env_grants(grant, name_of(*assignment)))
            assign(&environment, *assignment);
    if (grant->confined)
        add_heap_sizes(grant, &environment);
    return environment;
}
