#include "sandbox/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/uio.h>

#include "base/fd.h"

enum { LOOPBACK_INDEX = 1 };

/* Each request is a structure whose members already lie where netlink wants them. */
static bool ask_kernel(int netlink, uint16_t type, uint16_t flags, void *body, size_t size)
{
    struct nlmsghdr header = {(uint32_t)NLMSG_LENGTH(size), type,
                              NLM_F_REQUEST | NLM_F_ACK | flags};
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } reply;
    if (writev(netlink, (struct iovec[]){{&header, sizeof header}, {body, size}}, 2) < 0)
        return false;
    ssize_t length = recv(netlink, &reply, sizeof reply, 0);
    if (length >= 0)
        errno = length == sizeof reply && reply.header.nlmsg_type == NLMSG_ERROR
                    ? -reply.result.error
                    : EBADMSG;
    return errno == 0;
}

static bool raise_link(int netlink)
{
    struct ifinfomsg link = {
        .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    return ask_kernel(netlink, RTM_NEWLINK, 0, &link, sizeof link);
}

/* With only loopback addresses, getaddrinfo would hide answers from those who ask with
 * AI_ADDRCONFIG. */
static bool add_address(int netlink, unsigned char family, const char *text)
{
    unsigned char size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    struct {
        struct ifaddrmsg address;
        struct rtattr local;
        struct in6_addr bytes;
    } body = {{family, (unsigned char)(8 * size), IFA_F_NODAD, RT_SCOPE_UNIVERSE, LOOPBACK_INDEX},
              {RTA_LENGTH(size), IFA_LOCAL}};
    inet_pton(family, text, &body.bytes);
    return ask_kernel(netlink, RTM_NEWADDR, NLM_F_CREATE, &body,
                      sizeof body.address + body.local.rta_len);
}

/* Makes every address a local one, so that the relay's listener can stand for any host. */
static bool add_local_default_route(int netlink, unsigned char family)
{
    struct {
        struct rtmsg route;
        struct rtattr device;
        uint32_t index;
    } body = {{.rtm_family = family,
               .rtm_table = RT_TABLE_LOCAL,
               .rtm_protocol = RTPROT_STATIC,
               .rtm_scope = RT_SCOPE_HOST,
               .rtm_type = RTN_LOCAL},
              {RTA_LENGTH(sizeof body.index), RTA_OIF},
              LOOPBACK_INDEX};
    return ask_kernel(netlink, RTM_NEWROUTE, NLM_F_CREATE, &body, sizeof body);
}

bool network_raise_loopback(Confinement *state)
{
    bool has_relay = state->spec->has_relay;
    if (state->spec->has_host_network || state->spec->joins_network)
        return true;
    AUTO_FD netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    /* Both are reserved for addresses that lead nowhere (RFC 7600 and RFC 6666). */
    if (netlink < 0 || !raise_link(netlink) || !add_address(netlink, AF_INET, "192.0.0.8") ||
        (has_relay && !add_local_default_route(netlink, AF_INET)))
        return fail_errno("netlink");
    bool has_ipv6 = add_address(netlink, AF_INET6, "100::8");
    return (has_ipv6 ? !has_relay || add_local_default_route(netlink, AF_INET6)
                     : errno == EOPNOTSUPP || errno == EACCES) ||
           fail_errno("netlink");
}

bool network_share_sockets(Confinement *state)
{
    static const int kinds[NETWORK_SOCKETS][3] = {
        [SOCKET_UDP] = {AF_INET, SOCK_DGRAM, 0},
        [SOCKET_TCP] = {AF_INET, SOCK_STREAM, 0},
        [SOCKET_RAW_IPV4] = {AF_INET, SOCK_RAW, IPPROTO_TCP},
        [SOCKET_RAW_IPV6] = {AF_INET6, SOCK_RAW, IPPROTO_TCP},
    };
    int count = state->spec->has_relay ? NETWORK_SOCKETS : state->spec->shares_network;
    for (int i = 0; i < count && !state->spec->joins_network; i++) {
        AUTO_FD fd = socket(kinds[i][0], kinds[i][1] | SOCK_NONBLOCK | SOCK_CLOEXEC, kinds[i][2]);
        if (fd < 0 && errno == EAFNOSUPPORT && i == SOCKET_RAW_IPV6)
            continue;
        if (fd < 0 || !notice_send(state->channel, &(Notice){NOTICE_SOCKET, i}, fd))
            return fail_errno("socket");
    }
    return true;
}
