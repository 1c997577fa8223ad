#include "monitor/plan/sandbox.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "monitor/plan/strength.h"
#include "sandbox/landlock.h"

/* Programs such as tar behave differently when they believe they are root. */
enum { ID_FOR_ROOT = 1000 };

const char *backend_name(Backend backend)
{
    static const char *const names[] = {"none", "namespaces", "landlock"};
    return names[backend];
}

bool sandbox_has_file_rules(const Sandbox *sandbox)
{
    return sandbox->landlock_abi >= LANDLOCK_ABI_REFER &&
           (sandbox->backend == BACKEND_LANDLOCK ||
            sandbox->grant->granted.syscalls != SYSCALLS_NESTED);
}

/* Reads the file itself, because getpwuid may load modules and ask a server. */
static const char *user_name(uid_t uid)
{
    const char *name = getenv("USER");
    if (uid == 0)
        return "root";
    if (name && *name && !strpbrk(name, ":\n") && !text_equal(name, "root"))
        return name;
    const char *accounts = read_small_file(AT_FDCWD, "/etc/passwd");
    FILE *file =
        accounts ? fmemopen((void *)accounts, strlen(accounts), "r") : NULL; /* it seeks a lot */
    const struct passwd *entry = NULL;
    while (file && (entry = fgetpwent(file)) && entry->pw_uid != uid)
        continue;
    name = entry ? text_format("%s", entry->pw_name) : "user";
    if (file)
        fclose(file);
    return name;
}

bool sandbox_prepare(Sandbox *sandbox, Backend backend)
{
    sandbox->backend = backend;
    sandbox->ruleset = -1;
    sandbox->plan = (Plan){0};
    sandbox->cwd = sandbox->grant->places.cwd;
    if (backend == BACKEND_NONE)
        return true;
    sandbox->outer_uid = getuid();
    sandbox->outer_gid = getgid();
    sandbox->uid = sandbox->outer_uid ? sandbox->outer_uid : ID_FOR_ROOT;
    sandbox->gid = sandbox->outer_gid ? sandbox->outer_gid : ID_FOR_ROOT;
    sandbox->user = backend == BACKEND_NAMESPACES && !sandbox->outer_uid
                        ? "user"
                        : user_name(sandbox->outer_uid);
    sandbox->landlock_abi = landlock_abi();
    return strength_assess(sandbox) &&
           (backend == BACKEND_NAMESPACES ? plan_build : plan_landlock_only)(sandbox);
}
