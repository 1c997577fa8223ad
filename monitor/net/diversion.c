#include "monitor/net/diversion.h"

#include <netdb.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/fd.h"
#include "base/listener.h"
#include "monitor/net/denials.h"
#include "monitor/net/dial.h"
#include "monitor/net/lookup.h"
#include "monitor/net/relay.h"
#include "monitor/plan/pinned_hosts.h"

enum { MOST_PENDING = 1024, PATIENCE_MS = 5000, BACKLOG = 16, GOES_AHEAD = -1 };

/* Each has a thread, since the command could make its socket block, and a look-up does. */
typedef struct {
    uint64_t call;
    int theirs, ours; /* the command's socket, and its peer */
    Route route;
    Addresses addresses;
    int error; /* of the look-up */
} Diversion;

/* Static, since a thread may outlast the run. */
static struct {
    Network *network;
    PinnedHosts hosts;
    Watch calls, results;
    int listener; /* a copy, for the threads */
    int done;     /* threads write their Diversion's address here */
    size_t pending;
} self = {.calls.fd = -1, .results.fd = -1, .listener = -1};

static Endpoint own_end(int fd)
{
    SocketAddress own = SOCKET_ADDRESS_EMPTY;
    return getsockname(fd, &own.any, &own.length) == 0 ? endpoint_from(&own.any) : (Endpoint){0};
}

static int option(int fd, int name)
{
    int value = -1;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* Any user of the host may connect to the listener, and must not get the use of a secret. */
static int accept_only(int listener, Endpoint expected)
{
    for (int i = 0; i < BACKLOG && poll(&(struct pollfd){listener, POLLIN}, 1, PATIENCE_MS) > 0;
         i++) {
        SocketAddress from = SOCKET_ADDRESS_EMPTY;
        AUTO_FD client = accept4(listener, &from.any, &from.length, SOCK_NONBLOCK | SOCK_CLOEXEC);
        Endpoint peer = client >= 0 ? endpoint_from(&from.any) : (Endpoint){0};
        if (peer.port && peer.port == expected.port &&
            address_equal(&peer.address, &expected.address))
            return fd_take(&client);
    }
    return -1;
}

/* Connects the command's socket to one of cordon's. Returns what its connect is to fail with. */
static int join(Diversion *diversion)
{
    bool is_ipv4 = address_is_ipv4(&diversion->route.dialled.address);
    SocketAddress to = endpoint_address(endpoint_at(is_ipv4 ? "127.0.0.1" : "::1", 0));
    AUTO_FD listener = socket(to.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, &to.any, to.length) < 0 || listen(listener, BACKLOG) < 0)
        return errno;
    Endpoint meeting = own_end(listener);
    to = endpoint_address(meeting);
    if (option(diversion->theirs, SO_DOMAIN) == AF_INET6)
        to = (SocketAddress){.ipv6 = {AF_INET6, htons((uint16_t)meeting.port), 0, meeting.address},
                             .length = sizeof to.ipv6};
    int error = connect(diversion->theirs, &to.any, to.length) == 0 ? 0 : errno;
    if (error && error != EINPROGRESS)
        return error;
    diversion->ours = accept_only(listener, own_end(diversion->theirs));
    return diversion->ours < 0 ? ECONNREFUSED : error;
}

static void *prepare(void *argument)
{
    Diversion *diversion = argument;
    int error = join(diversion);
    fd_close(&diversion->theirs);
    listener_answer(self.listener, diversion->call, -error);
    if (diversion->ours >= 0)
        diversion->error = host_look_up(diversion->route.host, &diversion->addresses);
    write_all(self.done, (const void *)&argument, sizeof argument);
    return NULL;
}

static void on_prepared(void *)
{
    void *address;
    if (read(self.results.fd, (void *)&address, sizeof address) != sizeof address)
        return;
    Diversion *diversion = address;
    self.pending--;
    if (diversion->error)
        network_warn("cannot look up %s: %s", diversion->route.host,
                     gai_strerror(diversion->error));
    if (diversion->addresses.count)
        dial_out(self.network, diversion->ours, &diversion->route, &diversion->addresses);
    else if (diversion->ours >= 0)
        relay_refuse(diversion->ours);
    free(diversion);
}

static bool read_route(const struct seccomp_notif *call, Route *route)
{
    SocketAddress to = {0};
    struct iovec ours = {&to, MIN((socklen_t)call->data.args[2], sizeof to.ipv6)};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec theirs = {(void *)(uintptr_t)call->data.args[1], ours.iov_len};
    if (process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) <= 0 ||
        (to.any.sa_family != AF_INET && to.any.sa_family != AF_INET6))
        return false;
    *route = (Route){.dialled = endpoint_from(&to.any)};
    const char *host = pinned_host_at(self.hosts, &route->dialled.address);
    if (host)
        memcpy(route->host, host, strnlen(host, HOST_MAX_LENGTH));
    return host;
}

static int copy_socket(const struct seccomp_notif *call)
{
    const void *mark = arena_mark();
    const char *status = read_small_file(AT_FDCWD, text_format("/proc/%u/status", call->pid));
    const char *line = status ? strstr(status, "\nTgid:") : NULL;
    long process = line ? strtol(line + strlen("\nTgid:"), NULL, 10) : call->pid;
    arena_release(mark);
    AUTO_FD pidfd = (int)syscall(SYS_pidfd_open, process, 0);
    return pidfd >= 0 && listener_is_waiting(self.listener, call->id)
               ? (int)syscall(SYS_pidfd_getfd, pidfd, (int)call->data.args[0], 0)
               : -1;
}

/* Returns 0 if a thread will answer the call, and otherwise the answer. */
static int divert(const struct seccomp_notif *call)
{
    const Network *network = self.network;
    Route route;
    if (!read_route(call, &route))
        return GOES_AHEAD;
    AUTO_FD theirs = copy_socket(call);
    if (theirs < 0 && (errno == EPERM || errno == ENOSYS))
        network_warn("cannot reach %s, since this host refuses pidfd_getfd; list the hosts in "
                     "place of `network: true` or --host-net",
                     route.host);
    if (theirs < 0)
        return errno;
    /* A client may connect again to learn how its first call has ended. */
    SocketAddress peer = SOCKET_ADDRESS_EMPTY;
    if (option(theirs, SO_TYPE) != SOCK_STREAM || getpeername(theirs, &peer.any, &peer.length) == 0)
        return GOES_AHEAD;
    if (self.pending == MOST_PENDING ||
        network->connection_count + self.pending >= network->connection_limit) {
        network_deny(self.network, route.host, route.dialled.port, NULL,
                     "too many connections at once");
        return ECONNREFUSED;
    }
    Diversion *diversion = must_have(malloc(sizeof *diversion));
    *diversion = (Diversion){call->id, theirs, -1, route};
    if (!lookup_start_thread(prepare, diversion))
        return free(diversion), ENOBUFS;
    fd_take(&theirs);
    self.pending++;
    return 0;
}

bool diversion_answer(int listener, const struct seccomp_notif *call)
{
    if (!self.network || call->data.nr != SYS_connect)
        return false;
    if (self.listener < 0)
        self.listener = fcntl(listener, F_DUPFD_CLOEXEC, 0);
    int error = self.listener < 0 ? GOES_AHEAD : divert(call);
    if (error > 0)
        listener_answer(self.listener, call->id, -error);
    return error != GOES_AHEAD;
}

/* Receiving would wait for ever once the last process has gone. */
static void on_call(void *)
{
    struct pollfd ready = {self.calls.fd, POLLIN};
    struct seccomp_notif call;
    if (poll(&ready, 1, 0) > 0 && ready.revents & POLLHUP)
        loop_want(&self.calls, 0);
    if (ready.revents != POLLIN || !listener_receive(self.calls.fd, &call))
        return;
    if (!diversion_answer(self.listener, &call))
        listener_answer(self.listener, call.id, LISTENER_CONTINUE);
}

static void on_listener(void *, int listener)
{
    self.listener = listener;
    self.calls = WATCH(listener, on_call, NULL);
    if (!loop_want(&self.calls, EPOLLIN))
        supervisor_abort(self.network->supervisor);
}

bool diversion_begin(Network *network)
{
    int results[2];
    if (pipe2(results, O_CLOEXEC) < 0)
        return fail_errno("cannot watch for connections");
    self.network = network;
    self.hosts = pinned_hosts(network->grant);
    self.results = WATCH(results[0], on_prepared, NULL);
    self.done = results[1];
    if (!network->supervisor->tracing_hook.call)
        network->supervisor->tracing_hook = (Hook){on_listener};
    return loop_want(&self.results, EPOLLIN);
}

/* The descriptors stay open, for threads that are still at work. */
void diversion_finish(void)
{
    loop_want(&self.calls, 0);
    loop_want(&self.results, 0);
}
