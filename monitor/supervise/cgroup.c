#include "monitor/supervise/cgroup.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "base/path.h"
#include "base/tree.h"
#include "policy/keys/rules.h"

#define HIERARCHY "/sys/fs/cgroup"
#define PREFIX "cordon-"
/* The sandbox lives one level below its limits, so that its cgroup namespace does not hold them. */
#define LEAF "sandbox"

static const char *callers_cgroup(void)
{
    const char *text = read_small_file(AT_FDCWD, "/proc/self/cgroup");
    Strings lines = text_split(text ? text : "", "\n");
    EACH (line, lines)
        if (text_starts(*line, "0::/") && !strstr(*line, "/.."))
            return path_normalise(text_format(HIERARCHY "%s", *line + strlen("0::")));
    return NULL;
}

static bool offers(const char *folder, const Policy *limits)
{
    const char *text = read_small_file(AT_FDCWD, path_join(folder, "cgroup.subtree_control"));
    Strings controllers = text_split(text ? text : "", " \n");
    return (limits->memory == NO_LIMIT || strings_have(controllers, "memory")) &&
           (limits->pids == NO_LIMIT || strings_have(controllers, "pids")) &&
           access(path_join(folder, "cgroup.procs"), W_OK) == 0;
}

/* Such a command could lift its own limits. */
static bool may_be_written(const char *folder, const Policy *limits)
{
    return rules_ops_within(limits->fs, folder) & OPS_WRITING;
}

static void remove_named(int parent, const char *name)
{
    unlinkat(parent, path_join(name, LEAF), AT_REMOVEDIR);
    unlinkat(parent, name, AT_REMOVEDIR);
}

/* A cordon that was killed leaves its empty cgroup behind. A live one holds a lock on it. */
static void remove_abandoned(int parent)
{
    Strings names;
    tree_names(parent, ".", &names);
    EACH (name, names) {
        AUTO_FD folder =
            text_starts(*name, PREFIX) ? openat(parent, *name, O_RDONLY | O_CLOEXEC) : -1;
        if (folder >= 0 && faccessat(folder, LEAF, F_OK, 0) == 0 &&
            flock(folder, LOCK_EX | LOCK_NB) == 0)
            remove_named(parent, *name);
    }
}

/* A sibling of the caller's cgroup escapes the caller's own limits, so it takes them along. */
static bool set_limit(const Cgroup *cgroup, const char *callers, const char *file, int64_t wanted)
{
    const char *inherited = read_small_file(AT_FDCWD, path_join(callers, file));
    if (inherited && !text_starts(inherited, "max"))
        wanted = MIN(wanted, strtoll(inherited, NULL, 10));
    return wanted == NO_LIMIT || write_setting(cgroup->own, file, text_format("%" PRId64, wanted));
}

/* The kernel takes no larger number. */
static int64_t pids_in_range(int64_t pids)
{
    return pids >= MOST_PIDS ? NO_LIMIT : pids;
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

static bool configure(Cgroup *cgroup, const char *callers, const Policy *limits)
{
    const char *cpu = read_small_file(AT_FDCWD, path_join(callers, "cpu.max"));
    if (!set_limit(cgroup, callers, "memory.max", limits->memory) ||
        !set_limit(cgroup, callers, "pids.max", pids_in_range(limits->pids)) ||
        (cpu && !write_setting(cgroup->own, "cpu.max", cpu)))
        return false;
    if (limits->memory != NO_LIMIT &&
        (!write_setting(cgroup->own, "memory.oom.group", "1") ||
         (!write_setting(cgroup->own, "memory.swap.max", "0") && errno != ENOENT)))
        return false;
    return make_leaf(cgroup);
}

bool cgroup_create(Cgroup *cgroup, const Policy *limits)
{
    /* Only the root cgroup may have both processes and controllers for children. */
    const char *callers = callers_cgroup(), *parent = callers;
    *cgroup = (Cgroup){-1, -1, -1, NULL};
    if (callers && !offers(callers, limits))
        parent = path_parent(callers);
    if (!parent || !path_within(parent, HIERARCHY) || !offers(parent, limits) ||
        may_be_written(parent, limits))
        return false;
    cgroup->parent = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    cgroup->name = text_format(PREFIX "%s", random_name(12));
    remove_abandoned(cgroup->parent);
    if (mkdirat(cgroup->parent, cgroup->name, 0755) == 0)
        cgroup->own = openat(cgroup->parent, cgroup->name, O_RDONLY | O_CLOEXEC);
    if (cgroup->own >= 0 && flock(cgroup->own, LOCK_EX) == 0 && configure(cgroup, callers, limits))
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
    if (cgroup->parent >= 0)
        remove_named(cgroup->parent, cgroup->name);
    fd_close(&cgroup->entrance);
    fd_close(&cgroup->own);
    fd_close(&cgroup->parent);
}
