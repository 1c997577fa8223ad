#include "monitor/supervise/delegation.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "base/path.h"
#include "ipc/spawn.h"

#define HIERARCHY "/sys/fs/cgroup"
#define OWN_LEAF "cordon-monitor"
/* An attribute for each controller that cordon enabled, since any run may be the last to end. */
#define ENABLED "user.cordon.enabled."

static Strings words_in(int folder, const char *path)
{
    const char *text = read_small_file(folder, path);
    return text_split(text ? text : "", " \n");
}

static const char *callers_cgroup(void)
{
    const char *text = read_small_file(AT_FDCWD, "/proc/self/cgroup"), *path = NULL;
    Strings lines = text_split(text ? text : "", "\n");
    EACH (line, lines)
        if (text_starts(*line, "0::/") && !strstr(*line, "/.."))
            path = path_normalise(text_format(HIERARCHY "%s", *line + strlen("0::")));
    /* What is mounted may belong to another cgroup namespace. */
    Strings members = path ? words_in(AT_FDCWD, path_join(path, "cgroup.procs")) : (Strings){0};
    return strings_have(members, text_format("%d", getpid())) ? path : NULL;
}

static bool has_mark(const char *path, const char *name)
{
    char value;
    return getxattr(path, name, &value, 1) == 1 && value == '1';
}

/* Owning a cgroup is not enough: root owns most, and a user all those of `systemd --user`. */
static bool was_given_to_caller(const char *path)
{
    struct stat own, above;
    return geteuid() != 0 && stat(path, &own) == 0 && stat(path_parent(path), &above) == 0 &&
           own.st_uid == geteuid() && above.st_uid != geteuid();
}

static bool is_unit(const char *path)
{
    static const char *const types[] = {".service", ".scope", ".slice",
                                        ".socket",  ".mount", ".swap"};
    for (size_t i = 0; i < COUNT(types); i++)
        if (text_ends(path, types[i]))
            return true;
    return false;
}

/* What systemctl prints, unless it takes longer than a signal should have to wait. */
static Strings ask_user_manager(const char *unit)
{
    char *arguments[] = {"systemctl", "--user",     "show", "-pDelegate,ControlGroup",
                         "--",        (char *)unit, NULL};
    char *environment[] = {text_format("XDG_RUNTIME_DIR=/run/user/%u", geteuid()), NULL};
    char answer[PATH_MAX] = "";
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return (Strings){0};
    AUTO_FD reading = ends[0];
    AUTO_FD writing = ends[1];
    if (posix_spawn_file_actions_init(&actions) != 0)
        return (Strings){0};
    if (posix_spawn_file_actions_adddup2(&actions, writing, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn(&pid, "/bin/systemctl", &actions, NULL, arguments, environment) == 0) {
        fd_close(&writing);
        if (poll(&(struct pollfd){reading, POLLIN, 0}, 1, 1000) <= 0 ||
            read(reading, answer, sizeof answer - 1) < 0)
            answer[0] = '\0';
        kill(pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    posix_spawn_file_actions_destroy(&actions);
    return text_split(answer, "\n");
}

/* `systemd --user` leaves no mark. */
static bool is_delegated_user_unit(const char *path)
{
    if (!is_unit(path) || !strstr(path, text_format("/user@%u.service/", geteuid())))
        return false;
    Strings answer = ask_user_manager(path_name(path));
    return strings_have(answer, "Delegate=yes") &&
           strings_have(answer, text_format("ControlGroup=%s", path + strlen(HIERARCHY)));
}

/* The top is a container's cgroup or the machine's, and free to use unless systemd manages it. */
static bool is_delegated(const char *path)
{
    return (has_mark(path, "trusted.delegate") || has_mark(path, "user.delegate") ||
            was_given_to_caller(path) || is_delegated_user_unit(path) ||
            (text_equal(path, HIERARCHY) && access("/run/systemd/system", F_OK) < 0)) &&
           access(path_join(path, "cgroup.procs"), W_OK) == 0;
}

static bool is_machines_root(int folder, const char *path)
{
    return faccessat(folder, path_join(path, "cgroup.type"), F_OK, 0) < 0;
}

/* By name, since a child may be inherited from a shell, and a job's launcher is no relative. A
 * helper is called "exe" until it has named itself. */
static bool is_cordon_or_gone(const char *pid)
{
    const char *name = read_small_file(AT_FDCWD, text_format("/proc/%s/comm", pid));
    const char *own = read_small_file(AT_FDCWD, "/proc/self/comm");
    if (!name || !own)
        return kill((pid_t)strtol(pid, NULL, 10), 0) < 0 && errno == ESRCH;
    return text_equal(name, own) || text_equal(name, "exe\n") ||
           text_equal(name, ROLE_WORKER "\n") || text_equal(name, ROLE_CLEANUP "\n") ||
           text_equal(name, ROLE_BROKER "\n");
}

static bool are_all_cordon(Strings pids)
{
    EACH (pid, pids)
        if (!is_cordon_or_gone(*pid))
            return false;
    return true;
}

const char *delegation_find(const char **callers_leaf)
{
    const char *callers = callers_cgroup();
    *callers_leaf = NULL;
    /* A unit that is shared, as a terminal's is, is not worth asking about. */
    if (!callers || (is_unit(callers) &&
                     !are_all_cordon(words_in(AT_FDCWD, path_join(callers, "cgroup.procs")))))
        return NULL;
    if (is_delegated(callers))
        return callers;
    /* Other service managers keep their services directly below the root. */
    const char *parent = path_parent(callers);
    if (is_unit(callers) || is_machines_root(AT_FDCWD, parent) || !is_delegated(parent))
        return NULL;
    *callers_leaf = callers;
    return parent;
}

bool delegation_vacate(int folder)
{
    if (is_machines_root(folder, ".")) /* which is exempt */
        return true;
    Strings pids = words_in(folder, "cgroup.procs");
    if (!are_all_cordon(pids) ||
        (pids.count && mkdirat(folder, OWN_LEAF, 0755) < 0 && errno != EEXIST))
        return false;
    EACH (pid, pids)
        write_setting(folder, OWN_LEAF "/cgroup.procs", *pid);
    return words_in(folder, "cgroup.procs").count == 0;
}

bool delegation_enable(int folder, const char *controller)
{
    return strings_have(words_in(folder, "cgroup.subtree_control"), controller) ||
           (strings_have(words_in(folder, "cgroup.controllers"), controller) &&
            fsetxattr(folder, text_format(ENABLED "%s", controller), "1", 1, 0) == 0 &&
            write_setting(folder, "cgroup.subtree_control", text_format("+%s", controller)));
}

void delegation_restore(int folder)
{
    Strings controllers = words_in(folder, "cgroup.controllers");
    EACH (controller, controllers) {
        const char *mark = text_format(ENABLED "%s", *controller);
        /* The kernel refuses while another run has it enabled below. */
        if (fgetxattr(folder, mark, NULL, 0) >= 0 &&
            write_setting(folder, "cgroup.subtree_control", text_format("-%s", *controller)))
            fremovexattr(folder, mark);
    }
    Strings pids = words_in(folder, OWN_LEAF "/cgroup.procs");
    if (words_in(folder, "cgroup.subtree_control").count == 0)
        EACH (pid, pids)
            write_setting(folder, "cgroup.procs", *pid);
    unlinkat(folder, OWN_LEAF, AT_REMOVEDIR);
}
