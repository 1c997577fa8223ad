#include "launcher/confine/netlink.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

enum { LOOPBACK_INDEX = 1, MESSAGE_SIZE = 1024 };

typedef union {
    struct nlmsghdr header;
    char bytes[MESSAGE_SIZE];
} Message;

static struct nlmsghdr *begin(Message *message, uint16_t type, uint16_t flags)
{
    struct nlmsghdr *header = mnl_nlmsg_put_header(memset(message, 0, sizeof *message));
    header->nlmsg_type = type;
    header->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
    return header;
}

static bool ask_kernel(const struct nlmsghdr *request)
{
    Message reply;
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

bool netlink_raise_loopback(Sandbox *sandbox)
{
    if (network_mode(sandbox->grant->granted.network) == NETWORK_HOST)
        return true;
    Message message;
    struct nlmsghdr *request = begin(&message, RTM_NEWLINK, 0);
    struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof *link);
    *link =
        (struct ifinfomsg){.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    return ask_kernel(request) || fail_errno("netlink");
}
