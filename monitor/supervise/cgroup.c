/* Below the delegated cgroup, a run has these:
 *
 *   cordon-ID/            enables the controllers, so that nobody can disable them above it
 *   cordon-ID/limits/     out of sight of the sandbox's cgroup namespace
 *   cordon-ID/limits/sandbox/
 */
#include "monitor/supervise/cgroup.h"

#include <inttypes.h>
#include <sys/file.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "base/path.h"
#include "base/tree.h"
#include "monitor/supervise/delegation.h"
#include "policy/keys/rules.h"

#define PREFIX "cordon-"
#define LIMITS "limits"
#define LEAF "sandbox"

/* Such a command could lift its own limits. */
static bool may_be_written(const char *folder, const Policy *limits)
{
    return rules_ops_within(limits->fs, folder) & OPS_WRITING;
}

static void remove_named(int parent, const char *name)
{
    unlinkat(parent, path_join(name, LIMITS "/" LEAF), AT_REMOVEDIR);
    unlinkat(parent, path_join(name, LIMITS), AT_REMOVEDIR);
    unlinkat(parent, name, AT_REMOVEDIR);
}

/* A cordon that was killed leaves its empty cgroup behind. A live one holds a lock on it. */
static void remove_abandoned(int parent)
{
    Strings names;
    tree_names(parent, ".", &names);
    EACH (name, names) {
        AUTO_FD folder = text_starts(*name, PREFIX)
                             ? openat(parent, path_join(*name, LIMITS), O_RDONLY | O_CLOEXEC)
                             : -1;
        if (folder >= 0 && faccessat(folder, LEAF, F_OK, 0) == 0 &&
            flock(folder, LOCK_EX | LOCK_NB) == 0)
            remove_named(parent, *name);
    }
}

/* The unit's limits bind all that is below it. Those of the caller's own leaf have to be copied. */
static bool copy_limits(const char *leaf, int run)
{
    static const char *const files[] = {"memory.max", "memory.high", "memory.swap.max", "pids.max",
                                        "cpu.max"};
    for (size_t i = 0; leaf && i < COUNT(files); i++) {
        const char *limit = read_small_file(AT_FDCWD, path_join(leaf, files[i]));
        if (limit && !text_starts(limit, "max") && !write_setting(run, files[i], limit))
            return false;
    }
    return true;
}

static bool enable(const Cgroup *cgroup, int run, const char *controller, int64_t limit)
{
    return limit == NO_LIMIT ||
           (delegation_enable(cgroup->parent, controller) &&
            write_setting(run, "cgroup.subtree_control", text_format("+%s", controller)));
}

static bool set_limits(int own, const Policy *limits)
{
    /* The kernel takes no larger number. */
    if (limits->pids < MOST_PIDS &&
        !write_setting(own, "pids.max", text_format("%" PRId64, limits->pids)))
        return false;
    return limits->memory == NO_LIMIT ||
           (write_setting(own, "memory.max", text_format("%" PRId64, limits->memory)) &&
            write_setting(own, "memory.oom.group", "1") &&
            (write_setting(own, "memory.swap.max", "0") || errno == ENOENT));
}

static bool make_leaf(Cgroup *cgroup)
{
    /* Below a threaded cgroup no process can enter. A cgroup below the leaf would block removal. */
    const char *type = read_small_file(cgroup->own, "cgroup.type");
    if (!type || !text_equal(type, "domain\n") ||
        !write_setting(cgroup->own, "cgroup.max.depth", "1") ||
        mkdirat(cgroup->own, LEAF, 0755) < 0)
        return false;
    cgroup->entrance = openat(cgroup->own, LEAF "/cgroup.procs", O_WRONLY | O_CLOEXEC);
    return cgroup->entrance >= 0;
}

static bool build(Cgroup *cgroup, const char *callers_leaf, const Policy *limits)
{
    AUTO_FD run = mkdirat(cgroup->parent, cgroup->name, 0755) == 0
                      ? openat(cgroup->parent, cgroup->name, O_PATH | O_CLOEXEC)
                      : -1;
    if (run < 0 || !enable(cgroup, run, "memory", limits->memory) ||
        !enable(cgroup, run, "pids", limits->pids) || !copy_limits(callers_leaf, run) ||
        mkdirat(run, LIMITS, 0755) < 0)
        return false;
    cgroup->own = openat(run, LIMITS, O_RDONLY | O_CLOEXEC);
    return cgroup->own >= 0 && flock(cgroup->own, LOCK_EX) == 0 &&
           set_limits(cgroup->own, limits) && make_leaf(cgroup);
}

bool cgroup_create(Cgroup *cgroup, const Policy *limits)
{
    const char *callers_leaf, *parent = delegation_find(&callers_leaf);
    *cgroup = (Cgroup){-1, -1, -1, text_format(PREFIX "%s", random_name(12))};
    if (parent && !may_be_written(parent, limits))
        cgroup->parent = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cgroup->parent < 0)
        return false;
    remove_abandoned(cgroup->parent);
    if (delegation_vacate(cgroup->parent) && build(cgroup, callers_leaf, limits))
        return true;
    cgroup_remove(cgroup);
    return false;
}

int64_t cgroup_read(const Cgroup *cgroup, const char *file, const char *field)
{
    const char *text = read_small_file(cgroup->own, file);
    Strings lines = text_split(text ? text : "", "\n");
    EACH (line, lines)
        if (text_starts(*line, field))
            return strtoll(*line + strlen(field), NULL, 10);
    return 0;
}

bool cgroup_allow_one_more(const Cgroup *cgroup)
{
    int64_t pids = cgroup_read(cgroup, "pids.max", ""); /* 0 for "max" */
    return pids == 0 || write_setting(cgroup->own, "pids.max", text_format("%" PRId64, pids + 1)) ||
           fail_errno("cannot set pids.max");
}

void cgroup_remove(Cgroup *cgroup)
{
    if (cgroup->parent >= 0) {
        remove_named(cgroup->parent, cgroup->name);
        delegation_restore(cgroup->parent);
    }
    fd_close(&cgroup->entrance);
    fd_close(&cgroup->own);
    fd_close(&cgroup->parent);
}
