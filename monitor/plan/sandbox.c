#include "monitor/plan/sandbox.h"

#include <pwd.h>
#include <stdio.h>

#include "base/fd.h"
#include "monitor/plan/proxy.h"

/* Programs such as tar behave differently when they believe they are root. */
enum { ID_FOR_ROOT = 1000 };

/* Reads the file itself, because getpwuid may load modules and ask a server. */
const char *sandbox_caller_name(const Sandbox *sandbox)
{
    uid_t uid = sandbox->spec.outer_uid;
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

void sandbox_choose_allow_list(Sandbox *sandbox, int64_t syscalls)
{
    static const FilterKind lists[] = {[SYSCALLS_STRICT] = FILTER_STRICT,
                                       [SYSCALLS_DEFAULT] = FILTER_DEFAULT,
                                       [SYSCALLS_NESTED] = FILTER_NESTED};
    sandbox->spec.filters[lists[syscalls]] = true;
    sandbox->spec.filters[FILTER_NO_SETGID] = true;
}

bool sandbox_check_published_ports(const Policy *granted)
{
    EACH (entry, granted->listen) {
        if (entry->port < FIRST_UNPRIVILEGED_PORT)
            return fail(
                "cannot publish port %u: a confined command can listen only on ports from %d up",
                entry->port, FIRST_UNPRIVILEGED_PORT);
        if (network_reaches_loopback(granted->network, entry->port))
            return fail("port %u is both in listen and, as the host's, in network; keep one",
                        entry->port);
    }
    return true;
}

const Sandbox *sandbox_plan(const SandboxNeeds *needs, const Backend *backend)
{
    const Grant *grant = needs->grant;
    Sandbox *sandbox = arena_alloc(sizeof *sandbox);
    *sandbox = (Sandbox){grant, *needs, backend};
    uid_t uid = getuid();
    gid_t gid = getgid();
    sandbox->spec = (SandboxSpec){
        .setup = backend->setup,
        .outer_uid = uid,
        .uid = uid ? uid : ID_FOR_ROOT,
        .outer_gid = gid,
        .gid = gid ? gid : ID_FOR_ROOT,
        .store = needs->store,
        .cwd = grant->places.cwd,
        .pids = grant->granted.pids,
        .has_host_network = network_mode(grant->granted.network) == NETWORK_HOST,
        .kept = needs->kept,
        .shares_terminal = needs->shares_terminal,
        .owns_terminal = needs->console != NULL,
    };
    EACH (variable, needs->variables)
        PUSH(sandbox->variables, *variable);
    if (!plan_proxy(grant, &sandbox->unenforced, &sandbox->weaknesses))
        return NULL;
    return !backend->plan || backend->plan(sandbox) ? sandbox : NULL;
}
