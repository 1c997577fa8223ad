#include "monitor/sessions/holder.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/stamp.h"
#include "monitor/net/network.h"
#include "monitor/sessions/roster.h"

enum { PATIENCE_MS = 15000, PAUSE_MS = 5, SHORTEST_WAIT_MS = 100 };
#define READY "\n"

typedef struct {
    Session session;
    Supervisor supervisor; /* of an init that only keeps the network namespace */
    Network network;
    Attempts denied;
    Watch idle;
    bool is_idle;
} Holder;

static bool plan_network(Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted;
    SandboxSpec *spec = &sandbox->spec;
    sandbox->has_own_pids = true;
    spec->has_relay = network_mode(granted->network) == NETWORK_LIST;
    spec->shares_network = !spec->has_host_network && (spec->has_relay || granted->listen.count);
    return true;
}

static const Backend network_keeper = {"namespaces", SETUP_NETWORK_ONLY,
                                       CLONE_NEWUSER | CLONE_NEWPID, plan_network};

/* Ids stay as they are, since each command's monitor works in here. */
static bool enter_own_namespaces(void)
{
    const char *user = text_format("%u %u 1", getuid(), getuid());
    const char *group = text_format("%u %u 1", getgid(), getgid());
    return (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
            write_setting(AT_FDCWD, "/proc/self/uid_map", user) &&
            write_setting(AT_FDCWD, "/proc/self/setgroups", "deny") &&
            write_setting(AT_FDCWD, "/proc/self/gid_map", group) &&
            mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0) ||
           fail_errno("cannot create the session's namespaces");
}

static bool mount_scratch(const Session *session, int64_t size)
{
    static const char *const folders[] = {"tmp", "shm", "home"};
    const char *path = path_join(session->path, SESSION_SCRATCH);
    const char *options = size == NO_LIMIT
                              ? "mode=700"
                              : text_format("mode=700,size=%" PRId64 ",nr_inodes=%" PRId64, size,
                                            size / 4096 + 65536);
    bool is_made = make_folders(AT_FDCWD, path, 0700) &&
                   mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV, options) == 0;
    for (size_t i = 0; is_made && i < COUNT(folders); i++)
        is_made = mkdir(path_join(path, folders[i]), 0755) == 0;
    return is_made || fail_errno("cannot mount the session's /tmp and home");
}

static bool keep_network(Holder *holder, const Grant *grant)
{
    Supervisor *supervisor = &holder->supervisor;
    const Sandbox *sandbox = sandbox_plan(&(SandboxNeeds){.grant = grant}, &network_keeper);
    return supervisor_open(supervisor) &&
           supervisor_spawn(supervisor, &network_keeper, &(HostSymptom){0}) &&
           supervisor_build(supervisor, sandbox, -1, &(HostSymptom){0}) &&
           network_begin(&holder->network, supervisor, &holder->denied);
}

/* The file names the descriptor of the network namespace. Both stay open to the end. */
static bool show_presence(Holder *holder)
{
    int network =
        open(text_format("/proc/%d/ns/net", holder->supervisor.init), O_RDONLY | O_CLOEXEC);
    int file = openat(holder->session.folder, SESSION_HOLDER,
                      O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const char *text = text_format("%d", network);
    if (network >= 0 && !roster_open(&holder->session, &holder->network, &holder->denied, network))
        return false;
    return (network >= 0 && file >= 0 && write_all(file, text, strlen(text)) &&
            fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0) ||
           fail_errno("cannot record the session's holder");
}

/* If it is idle, the turn is kept, so that no command joins any more. */
static void check_idleness(void *owner)
{
    Holder *holder = owner;
    const Session *session = &holder->session;
    Stamp used;
    int64_t left = session->idle_ms;
    if (flock(session->folder, LOCK_EX | LOCK_NB) == 0 && !session_is_busy(session) &&
        stamp_at(session->busy, "", &used))
        left -= MAX(wall_clock_ms() - used.mtime_ns / 1000000, 0);
    holder->is_idle = left <= 0 || !loop_set_timer(&holder->idle, MAX(left, SHORTEST_WAIT_MS));
    if (!holder->is_idle)
        session_end_turn(session);
}

/* The opener's descriptors carry its locks, so the holder opens its own. */
static bool let_go_of_caller(Session *session, int answer)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(nothing, fd) < 0)
            return false;
    umask(022);
    prctl(PR_SET_NAME, "cordon-session");
    return fd_close_others(&answer, 1) && chdir("/") == 0 &&
           (session->folder = open(session->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
           (session->busy = openat(session->folder, SESSION_BUSY, O_RDONLY | O_CLOEXEC)) >= 0;
}

static _Noreturn void hold(const Session *opened, const Grant *grant, int answer)
{
    static Holder holder;
    Session *session = &holder.session;
    /* A second fork leaves the holder nobody's child, and unable to gain a terminal. */
    pid_t child = setsid() < 0 ? -1 : fork();
    if (child > 0)
        _exit(0);
    holder = (Holder){*opened, .idle = WATCH(-1, check_idleness, &holder)};
    bool is_ready =
        ((child == 0 && let_go_of_caller(session, answer)) || fail_errno("cannot detach")) &&
        enter_own_namespaces() && mount_scratch(session, grant->granted.tmp_size) &&
        keep_network(&holder, grant) && show_presence(&holder) &&
        (session->idle_ms == NO_LIMIT || loop_set_timer(&holder.idle, session->idle_ms));
    const char *news = is_ready ? READY : error_message();
    is_ready &= write_all(answer, news, strlen(news));
    close(answer);
    while (is_ready && !holder.is_idle && !holder.supervisor.interrupt &&
           !holder.supervisor.has_ended && loop_turn())
        roster_settle();
    roster_close();
    supervisor_kill(&holder.supervisor);
    if (holder.supervisor.init > 0)
        waitpid(holder.supervisor.init, NULL, __WALL);
    if (holder.is_idle && session->write_mode != WRITE_STAGED) {
        EACH (layer, session->layers)
            umount2(*layer, MNT_DETACH);
        umount2(path_join(session->path, SESSION_SCRATCH), MNT_DETACH);
        session_remove(session);
    }
    _exit(0);
}

bool holder_start(const Session *session, const Grant *grant)
{
    int ends[2];
    AUTO_BUFFER news = {0};
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot start the session's holder");
    AUTO_FD answer = ends[0];
    pid_t child = fork();
    if (child == 0)
        hold(session, grant, ends[1]);
    fd_close(&ends[1]);
    if (child < 0 || !read_up_to(answer, 1 << 16, &news))
        return fail_errno("cannot start the session's holder");
    waitpid(child, NULL, 0);
    return (news.length && text_equal(news.data, READY)) ||
           fail("%s", news.length ? news.data : "the session's holder died as it started");
}

/* Each command's monitor watches the holder, and stops its command when that has gone. */
bool holder_stop(const Session *session)
{
    pid_t pid;
    int64_t deadline = clock_ms() + PATIENCE_MS;
    AUTO_FD holder = session_reach_holder(session, &pid);
    if (holder < 0 && session_is_open(session, &pid))
        return false;
    if (holder >= 0 && syscall(SYS_pidfd_send_signal, holder, SIGTERM, NULL, 0) == 0 &&
        poll(&(struct pollfd){holder, POLLIN}, 1, GRACE_MS) == 0)
        syscall(SYS_pidfd_send_signal, holder, SIGKILL, NULL, 0);
    while (session_is_open(session, &pid) || session_is_busy(session)) {
        if (clock_ms() > deadline)
            return fail("a command of session %s has not ended; if it is suspended, resume it, and "
                        "close the session again",
                        session->name);
        poll(NULL, 0, PAUSE_MS);
    }
    return true;
}
