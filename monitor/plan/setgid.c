#include "monitor/plan/setgid.h"

#include "base/mode_calls.h"
#include "base/warning.h"

static bool is_setgid_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode) && info.st_mode & S_ISGID;
}

/* New folders inherit the bit, so a shared tree or git repository has it at its top. */
static bool grants_shared_tree(const Grant *grant)
{
    const Places *places = &grant->places;
    EACH (rule, grant->granted.fs)
        if (is_setgid_folder(rule->type ? rule->text : path_parent(rule->text)))
            return true;
    return is_setgid_folder(places->cwd) || is_setgid_folder(path_join(places->workspace, ".git"));
}

/* It traces, learns and brokers with a listener. */
static bool is_cordon(const Command *command)
{
    return command->program && text_starts(path_name(command->program), "cordon");
}

bool setgid_is_served(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    bool writes = rules_ops_within(grant->granted.fs, "/") & OPS_WRITING ||
                  sandbox->needs.kept_home.path || sandbox->needs.shared_scratch;
    if (is_cordon(&grant->command) || is_cordon(&grant->inner))
        return false;
    return (writes && grant->granted.syscalls != SYSCALLS_NESTED) || grants_shared_tree(grant);
}

/* A sandbox of the command's own has other ids. */
Filter setgid_filter(const Sandbox *sandbox)
{
    const SandboxSpec *spec = &sandbox->spec;
    Owner owner = {spec->uid, spec->gid};
    return mode_calls_filter(spec->filters[FILTER_NESTED] ? NULL : &owner, false);
}

Filters setgid_add_filter(const Sandbox *sandbox, Filters lists)
{
    if (lists.count && sandbox->spec.setup == SETUP_NAMESPACES)
        PUSH(lists, setgid_filter(sandbox));
    return lists;
}

void setgid_warn_of_listener(const Sandbox *sandbox)
{
    warning("the command was refused a seccomp listener, because cordon holds the only one, for "
            "setgid folders%s",
            grants_shared_tree(sandbox->grant) ? ", of which one is granted"
                                               : "; --syscalls nested leaves it to the command");
}
