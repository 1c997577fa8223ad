#include "sandbox/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include "base/fd.h"

enum { LOOPBACK_INDEX = 1, MESSAGE_SIZE = 1024 };

typedef union {
    struct nlmsghdr header;
    char bytes[MESSAGE_SIZE];
} NetlinkBuffer;

static struct nlmsghdr *begin(NetlinkBuffer *message, uint16_t type, uint16_t flags)
{
    struct nlmsghdr *header = mnl_nlmsg_put_header(memset(message, 0, sizeof *message));
    header->nlmsg_type = type;
    header->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
    return header;
}

static bool ask_kernel(const struct nlmsghdr *request)
{
    NetlinkBuffer reply;
    struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
    if (!socket)
        return false;
    ssize_t size = mnl_socket_sendto(socket, request, request->nlmsg_len);
    if (size > 0)
        size = mnl_socket_recvfrom(socket, &reply, sizeof reply);
    bool agreed = size > 0 && mnl_cb_run(&reply, (size_t)size, 0, 0, NULL, NULL) == MNL_CB_STOP;
    mnl_socket_close(socket);
    return agreed;
}

bool network_raise_loopback(Confinement *state)
{
    if (state->spec->has_host_network || state->spec->joins_network)
        return true;
    NetlinkBuffer message;
    struct nlmsghdr *request = begin(&message, RTM_NEWLINK, 0);
    struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof *link);
    *link =
        (struct ifinfomsg){.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    return ask_kernel(request) || fail_errno("netlink");
}

/* With only loopback addresses, getaddrinfo would hide answers from those who ask with
 * AI_ADDRCONFIG. */
static bool add_address(unsigned char family, const char *text)
{
    NetlinkBuffer message;
    struct in6_addr bytes;
    unsigned char size = family == AF_INET ? sizeof(struct in_addr) : sizeof bytes;
    struct nlmsghdr *request = begin(&message, RTM_NEWADDR, NLM_F_CREATE);
    struct ifaddrmsg *address = mnl_nlmsg_put_extra_header(request, sizeof *address);
    *address = (struct ifaddrmsg){family, (unsigned char)(8 * size), IFA_F_NODAD, RT_SCOPE_UNIVERSE,
                                  LOOPBACK_INDEX};
    inet_pton(family, text, &bytes);
    mnl_attr_put(request, IFA_LOCAL, size, &bytes);
    return ask_kernel(request);
}

static bool add_local_default_route(unsigned char family)
{
    NetlinkBuffer message;
    struct nlmsghdr *request = begin(&message, RTM_NEWROUTE, NLM_F_CREATE);
    struct rtmsg *route = mnl_nlmsg_put_extra_header(request, sizeof *route);
    *route = (struct rtmsg){.rtm_family = family,
                            .rtm_table = RT_TABLE_LOCAL,
                            .rtm_protocol = RTPROT_STATIC,
                            .rtm_scope = RT_SCOPE_HOST,
                            .rtm_type = RTN_LOCAL};
    mnl_attr_put_u32(request, RTA_OIF, LOOPBACK_INDEX);
    return ask_kernel(request);
}

bool network_route_all_to_loopback(Confinement *state)
{
    bool has_relay = state->spec->has_relay;
    if (state->spec->has_host_network || state->spec->joins_network)
        return true;
    /* Both are reserved for addresses that lead nowhere (RFC 7600 and RFC 6666). */
    if (!add_address(AF_INET, "192.0.0.8") || (has_relay && !add_local_default_route(AF_INET)))
        return fail_errno("netlink");
    bool has_ipv6 = add_address(AF_INET6, "100::8");
    return (has_ipv6 ? !has_relay || add_local_default_route(AF_INET6)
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
