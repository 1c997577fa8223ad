#include "broker/sockets.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "broker/accepted.h"
#include "broker/servers.h"
#include "broker/tcp.h"
#include "broker/udp.h"
#include "broker/udp_calls.h"
#include "broker/unix.h"
#include "broker/way_out.h"

void sockets_begin(const SandboxSpec *sandbox, int events, int monitor)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    socket_table_begin(events);
    tcp_begin(sandbox);
    unix_begin(sandbox);
    way_out_begin(monitor, udp_take_answer);
}

void sockets_attend(unsigned event)
{
    Socket *socket = socket_in_slot(event);
    (socket->kind == KIND_UDP ? udp_attend : tcp_attend)(socket);
}

static Socket *make_one(int family, int type, int protocol)
{
    if (family == AF_UNIX)
        return unix_make(type, protocol);
    if (type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP))
        return udp_make(family);
    if (type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP))
        return tcp_make(family);
    return errno = EPERM, NULL;
}

static int make(const Call *call, Socket *)
{
    int family = (int)call->arguments[0], flags = (int)call->arguments[1];
    int type = flags & ~(SOCK_NONBLOCK | SOCK_CLOEXEC), protocol = (int)call->arguments[2];
    Socket *socket = make_one(family, type, protocol);
    if (!socket && errno == EMFILE) {
        socket_table_sweep();
        socket = make_one(family, type, protocol);
    }
    if (!socket || (flags & SOCK_NONBLOCK && fcntl(socket->copy, F_SETFL, O_NONBLOCK) < 0))
        return -errno;
    return family == AF_UNIX
               ? unix_hand_out(call, socket, flags & SOCK_CLOEXEC)
               : call_answer_with_descriptor(call, socket->copy, flags & SOCK_CLOEXEC);
}

static int report_place(const Call *call, int family, Place place)
{
    Name name;
    return socket_report(call, call->arguments[1], call->arguments[2], &name,
                         place_name(place, family, &name));
}

/* A server outlasts its entry in the table, if its process cannot be looked into. */
static int tcp_own_name(const Call *call, Socket *socket)
{
    ino_t inode = socket ? socket->inode : call_socket(call);
    const Server *server = servers_with_inode(inode);
    const Socket *client = socket || server ? NULL : accepted_from(inode);
    if (client)
        return report_place(call, client->far.family, client->peer);
    if (server)
        return report_place(call, server->family, server->place);
    if (!socket)
        return unix_accepted_name(call, inode);
    return socket->own.port ? report_place(call, socket->family, socket->own) : CALL_CONTINUES;
}

static int udp_own_name(const Call *call, Socket *socket)
{
    return report_place(call, socket->family,
                        socket->peer.port ? udp_source(socket, socket->peer) : socket->own);
}

static int peer_name(const Call *call, Socket *socket)
{
    if (socket->peer.port)
        return report_place(call, socket->family, socket->peer);
    return socket->kind == KIND_UDP ? -ENOTCONN : CALL_CONTINUES;
}

static bool is_option(const Call *call, int level, int option)
{
    return (int)call->arguments[1] == level && (int)call->arguments[2] == option;
}

static int read_switch(const Call *call, bool *is_on)
{
    int value;
    if ((socklen_t)call->arguments[4] < sizeof value)
        return -EINVAL;
    if (!call_read(call, call->arguments[3], &value, sizeof value))
        return -errno;
    *is_on = value;
    return 0;
}

/* The kernel gets the broker's copy of the value, so that the two agree on what a server takes. */
static int set_ipv6_only(const Call *call, Socket *socket)
{
    bool is_on = false;
    int result = socket->own.port || socket->copy < 0 ? -EINVAL : read_switch(call, &is_on);
    if (result == 0 && socket->kind == KIND_TCP &&
        setsockopt(socket->copy, IPPROTO_IPV6, IPV6_V6ONLY, &(int){is_on}, sizeof(int)) < 0)
        return -errno;
    socket->is_ipv6_only = result == 0 ? is_on : socket->is_ipv6_only;
    return result;
}

/* IPv4 also takes a single byte. */
static int set_udp_option(const Call *call, const Socket *socket)
{
    int *kept = udp_option(socket, (int)call->arguments[1], (int)call->arguments[2]), value = 0;
    size_t length = (socklen_t)call->arguments[4] < sizeof value ? 1 : sizeof value;
    if (kept && call_read(call, call->arguments[3], &value, length) && value >= 0)
        *kept = value;
    return 0;
}

/* What must not reach a TCP socket is told by the registers alone, and never continues. */
static int set_option(const Call *call, Socket *socket)
{
    bool is_ip = socket && socket->kind != KIND_UNIX;
    /* These choose another first hop. */
    if (is_option(call, IPPROTO_IP, IP_OPTIONS) || is_option(call, IPPROTO_IPV6, IPV6_RTHDR) ||
        is_option(call, IPPROTO_IPV6, IPV6_2292PKTOPTIONS))
        return -EPERM;
    if (is_option(call, IPPROTO_IP, OPTION_PORT_RANGE))
        return -ENOPROTOOPT;
    if (is_option(call, SOL_SOCKET, SO_REUSEPORT))
        return is_ip ? read_switch(call, &socket->shares_port) : 0;
    if (is_option(call, IPPROTO_IPV6, IPV6_V6ONLY))
        return is_ip ? set_ipv6_only(call, socket) : -EINVAL;
    return is_ip && socket->kind == KIND_UDP ? set_udp_option(call, socket) : CALL_CONTINUES;
}

static int get_option(const Call *call, Socket *socket)
{
    bool is_udp = socket->kind == KIND_UDP;
    int level = (int)call->arguments[1];
    const int *kept = is_udp ? udp_option(socket, level, (int)call->arguments[2]) : NULL;
    const struct {
        bool applies;
        int value;
    } answers[] = {
        {is_option(call, SOL_SOCKET, SO_REUSEPORT), socket->shares_port},
        {is_udp && is_option(call, SOL_SOCKET, SO_TYPE), SOCK_DGRAM},
        {is_udp && is_option(call, SOL_SOCKET, SO_DOMAIN), socket->family},
        {is_udp && is_option(call, SOL_SOCKET, SO_PROTOCOL), IPPROTO_UDP},
        {is_udp && is_option(call, IPPROTO_IPV6, IPV6_V6ONLY), socket->is_ipv6_only},
        {is_udp && level != SOL_SOCKET, kept ? *kept : 0},
    };
    for (size_t i = 0; i < COUNT(answers); i++)
        if (answers[i].applies)
            return socket_report(call, call->arguments[3], call->arguments[4], &answers[i].value,
                                 sizeof(int));
    return CALL_CONTINUES;
}

static int not_supported(const Call *, Socket *)
{
    return -EOPNOTSUPP;
}

/* The calls of profiles/syscalls/landlock_only_network.list. Without a handler, one continues. */
/* clang-format off */
static const struct {
    int number;
    SocketHandler *by_kind[KINDS], *for_others;
} rows[] = {
    {SYS_socket,      {0},                                                 make},
    {SYS_socketpair,  {0},                                                 unix_make_pair},
    {SYS_bind,        {tcp_bind,     udp_bind,      unix_bind}},
    {SYS_listen,      {tcp_listen,   not_supported, unix_listen}},
    {SYS_connect,     {tcp_connect,  udp_connect,   unix_connect},         unix_connect_other},
    {SYS_getsockname, {tcp_own_name, udp_own_name,  unix_own_name},        tcp_own_name},
    {SYS_getpeername, {peer_name,    peer_name,     unix_peer_name}},
    {SYS_setsockopt,  {set_option,   set_option,    set_option},           set_option},
    {SYS_getsockopt,  {get_option,   get_option}},
    {SYS_sendto,      {NULL,         udp_sendto}},
    {SYS_sendmsg,     {NULL,         udp_sendmsg}},
    {SYS_sendmmsg,    {NULL,         udp_sendmmsg}},
    {SYS_recvfrom,    {NULL,         udp_recvfrom}},
    {SYS_recvmsg,     {NULL,         udp_recvmsg}},
    {SYS_recvmmsg,    {NULL,         udp_recvmmsg}},
};
/* clang-format on */

int sockets_handle(const Call *call, int number)
{
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (rows[i].number != number)
            continue;
        bool is_new = number == SYS_socket || number == SYS_socketpair;
        Socket *socket = is_new ? NULL : socket_with_inode(call_socket(call));
        SocketHandler *handler = socket ? rows[i].by_kind[socket->kind] : rows[i].for_others;
        return handler ? handler(call, socket) : CALL_CONTINUES;
    }
    return -ENOSYS;
}
