#include "monitor/sessions/member.h"

#include <linux/capability.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/interrupt.h"
#include "base/stamp.h"
#include "base/warning.h"
#include "ipc/standby.h"
#include "monitor/sessions/link.h"
#include "monitor/sessions/locks.h"
#include "monitor/sessions/own_globs.h"
#include "monitor/sessions/review.h"
#include "monitor/sessions/view.h"
#include "policy/grant/hidden.h"
#include "policy/keys/lists.h"

/* A holder stops answering a moment before it exits. */
enum { HOLDER_EXIT_MS = 500 };

static struct {
    Session session;
    int holder, network, outside, inside; /* the last two are roots */
    const char *here;
    Save save;
    Buffer hello; /* see link.h */
    bool has_joined, is_alone, shares_network, only_reads, was_ended;
    Watch end;
} self;

static bool is_staged(void)
{
    return self.has_joined && self.session.write_mode != WRITE_DIRECT;
}

static bool is_as_in_session(const char *name, const Policy *policy)
{
    const Key *key = key_named(name);
    return text_equal(text_join(key_show(key, policy), "\n"),
                      text_join(key_show(key, &self.session.grant.policy), "\n"));
}

static bool adopt_options(const Session *session, Options *options)
{
    Request *request = &options->request;
    Places places;
    if (options->write_mode != WRITE_DIRECT && options->write_mode != session->write_mode)
        return fail("--write-mode: the writes of session %s are %s, for all of its commands",
                    session->name, write_mode_names[session->write_mode]);
    if (request->workspace && !places_find(NULL, request->workspace, NULL, &places))
        return false;
    if (request->workspace && !text_equal(places.workspace, session->workspace))
        return fail("--workspace: that of session %s is %s; --cwd starts in a folder below it",
                    session->name, session->workspace);
    if (request->flags.isolation == ISOLATION_LANDLOCK)
        return fail("--isolation: session %s needs namespaces for all of its commands",
                    session->name);
    if (request->flags.home.count && !is_as_in_session("home", &request->flags))
        return fail("--home: the home is the session's; name a kept one when you open a session");
    Strings assignments = {0};
    EACH (assignment, session->assignments)
        PUSH(assignments, *assignment);
    EACH (assignment, options->assignments)
        PUSH(assignments, *assignment);
    session_bound_request(session, request);
    request->cwd = request->cwd ? request->cwd : session->cwd;
    if (session->agent && options->agent && !text_equal(session->agent, options->agent))
        return fail("--agent: session %s belongs to %s", session->name, session->agent);
    options->agent = options->agent ? options->agent : session->agent;
    options->assignments = assignments;
    options->write_mode = WRITE_DIRECT;
    options->trace |= session->trace;
    options->fail_on_denied |= session->fail_on_denied;
    return true;
}

/* Only who may inspect the holder can do this, which no confined process may. */
static bool enter_namespaces(const Session *session)
{
    pid_t pid;
    standby_expect_session();
    if ((self.holder = session_reach_holder(session, &pid)) < 0)
        return false;
    const char *number = read_small_file(session->folder, SESSION_HOLDER);
    self.here = resolve_from_here(".").real;
    self.outside = open("/", O_PATH | O_CLOEXEC);
    self.network =
        number ? open(text_format("/proc/%d/fd/%s", pid, number), O_RDONLY | O_CLOEXEC) : -1;
    return (self.outside >= 0 && self.network >= 0 &&
            setns(self.holder, CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
            (self.inside = open("/", O_PATH | O_CLOEXEC)) >= 0) ||
           fail_errno("cannot enter session %s", session->name);
}

/* Entering gave every capability there, and the modes of files must still hold. */
static bool drop_capabilities(void)
{
    enum { NEEDED = 1U << CAP_SYS_ADMIN | 1U << CAP_SYS_CHROOT };
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{NEEDED, NEEDED, 0}};
    return getuid() == 0 || syscall(SYS_capset, &header, sets) == 0 || fail_errno("capset");
}

/* The session may have removed the caller's folder. Relative names then mean nothing. */
static bool return_to_folder(void)
{
    return chdir(self.here) == 0 || chdir("/proc/self/fdinfo") == 0 || fail_errno("chdir");
}

bool member_join(Options *options)
{
    Session *session = &self.session;
    if (!session_find(options->session, session) || !adopt_options(session, options) ||
        !review_check_settled(session) || !enter_namespaces(session))
        return false;
    self.is_alone = !session_is_busy(session);
    if (session->write_mode != WRITE_DIRECT &&
        !view_prepare(session, self.outside, self.is_alone, &self.save.began_ns))
        return false;
    if (flock(session->busy, LOCK_SH) < 0 || futimens(session->busy, NULL) < 0)
        return fail_errno("cannot join session %s", session->name);
    session_end_turn(session);
    self.has_joined = true;
    return drop_capabilities() && return_to_folder();
}

/* Whoever is in the session's network namespace can use all that its relay allows. That relay ends
 * no TLS, and cannot always tell whose attempt it has refused. */
static bool needs_own_network(const SandboxNeeds *needs)
{
    const Grant *grant = needs->grant;
    return !is_as_in_session("network", &grant->granted) ||
           !is_as_in_session("listen", &grant->granted) ||
           !is_as_in_session("private_networks", &grant->allowed) ||
           !is_as_in_session("proxy", &grant->allowed) || hidden_needs_gateway(grant) ||
           needs->fails_on_denied || needs->is_traced;
}

/* It is the holder that publishes ports, also for a command that stands apart. */
static void share_network(Grant *grant, SandboxNeeds *needs, bool is_job)
{
    const Policy *whole = &self.session.grant.policy;
    if (network_mode(whole->network) == NETWORK_HOST) {
        if (network_mode(grant->granted.network) != NETWORK_HOST && (is_job || !self.is_alone))
            warning("this command has a loopback of its own, apart from the session's servers, "
                    "because theirs is the host's; open the session with a host list in place of "
                    "`network: true`");
        return;
    }
    self.shares_network = !needs_own_network(needs);
    needs->shared_network = self.shares_network ? &self.network : NULL;
    if (!self.shares_network || !self.is_alone || whole->network.count)
        buffer_add(&self.hello, &(bool){!self.is_alone}, sizeof(bool));
    if (self.shares_network)
        return;
    needs->is_bridged = true;
    EACH (port, whole->listen)
        if (!list_has(grant->granted.listen, port->text))
            buffer_add(&self.hello, &port->port, sizeof port->port);
    grant->granted.listen = (Entries){0};
}

bool member_share(Grant *grant, SandboxNeeds *needs, bool is_job)
{
    if (!self.has_joined)
        return true;
    if (!is_as_in_session("home", &grant->allowed) && grant->allowed.home.count)
        warning("this command gets the session's home, not the kept home %s; name that when you "
                "open a session",
                grant->allowed.home.at->text);
    grant->allowed.home = self.session.grant.policy.home;
    needs->shared_scratch = member_scratch();
    if (key_is_stated(key_named("tmp_size"), &grant->asked) &&
        !is_as_in_session("tmp_size", &grant->granted))
        warning("tmp_size is the session's, for all of its commands together");
    share_network(grant, needs, is_job);
    return true;
}

void member_only_reads(void)
{
    self.only_reads = true;
    if (is_staged())
        locks_drop_writing(&self.session);
}

bool member_hold_back(const Grant *grant, const Masks *masks)
{
    if (!is_staged())
        return true;
    locks_narrow(&self.session, grant, masks);
    if (rules_ops_within(grant->view, "/") & OPS_WRITING)
        return own_globs_begin(&self.session, grant);
    member_only_reads();
    return true;
}

const char *member_fate_of_appeared(const char *path)
{
    if (!self.has_joined)
        return "so it was not protected; look at it before you trust it (--write-mode atomic would "
               "have refused it)";
    if (!is_staged())
        return "so it was not protected; look at it before you trust it (a staged session would "
               "refuse to commit it)";
    return view_is_staged(&self.session, path)
               ? "so it cannot be committed; the session's other commands do see it"
               : NULL;
}

const char *member_scratch(void)
{
    return self.has_joined ? path_join(self.session.path, SESSION_SCRATCH) : NULL;
}

void member_note_save(const char *path, const Stamp *found, const Stamp *left)
{
    self.save = (Save){path, *found, *left, self.save.began_ns};
}

static void on_session_end(void *supervisor)
{
    loop_want(&self.end, 0);
    self.was_ended = true;
    warning("session %s has ended, and so does its command", self.session.name);
    supervisor_stop(supervisor, STATUS_KILLED);
}

bool member_was_ended(void)
{
    return self.was_ended;
}

static bool link_to_holder(const Supervisor *supervisor, Attempts *denied, Traffic *traffic)
{
    bool is_relayed = self.shares_network && self.session.grant.policy.network.count;
    AUTO_FD handle = self.shares_network
                         ? openat(supervisor->root, "proc", O_PATH | O_NOFOLLOW | O_CLOEXEC)
                         : ioctl(supervisor->sockets[SOCKET_UDP], SIOCGSKNS);
    Message hello = {self.shares_network ? LINK_SHARING : LINK_APART, self.hello, handle};
    return (handle >= 0 || fail_errno("cannot show the sandbox to the session's holder")) &&
           link_open(&self.session, &hello, is_relayed ? denied : NULL, traffic);
}

bool member_begin(Supervisor *supervisor, Attempts *denied, Traffic *traffic)
{
    if (self.hello.length && !link_to_holder(supervisor, denied, traffic))
        return interrupt_await(self.holder, POLLIN, clock_ms() + HOLDER_EXIT_MS) &&
               fail("session %s ended before the command could start", self.session.name);
    if (is_staged())
        stamp_await(self.save.began_ns);
    self.end = WATCH(self.holder, on_session_end, supervisor);
    return !self.has_joined || !supervisor || loop_want(&self.end, EPOLLIN);
}

/* If this is never reached, the next command notes the changes. */
void member_finish(void)
{
    const Session *session = &self.session;
    if (!self.has_joined)
        return;
    link_close();
    if (is_staged() && !self.only_reads && session_take_turn(session)) {
        own_globs_finish(session);
        view_note_changes(session, self.outside, &self.save);
    }
    if (is_staged())
        locks_release(session);
    futimens(session->busy, NULL);
    flock(session->busy, LOCK_UN);
    session_end_turn(session);
}

static bool change_root(int root)
{
    return !is_staged() ||
           ((fchdir(root) == 0 && chroot(".") == 0) ? return_to_folder() : fail_errno("chroot"));
}

bool member_step_out(void)
{
    return change_root(self.outside);
}

bool member_step_in(void)
{
    return change_root(self.inside);
}

void member_list_descriptors(Descriptors *kept)
{
    int all[] = {self.session.folder, self.session.busy, self.holder,
                 self.network,        self.outside,      self.inside};
    for (size_t i = 0; self.has_joined && i < COUNT(all); i++)
        PUSH(*kept, all[i]);
}

void member_let_go(void)
{
    if (self.has_joined)
        session_release(&self.session);
}
