#include "broker/accepted.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/fd.h"

enum { LOOPBACK_INDEX = 1 };

static void put_address(uint32_t out[4], Place place)
{
    size_t start = place_is_ipv4(place) ? 3 : 0;
    memcpy(out, place.address.s6_addr32 + start, (4 - start) * sizeof *out);
}

/* Each starts with a header. What follows the reply's first `size` bytes is dropped. */
static bool ask(const struct nlmsghdr *request, struct nlmsghdr *reply, size_t size)
{
    static int line = -1;
    if (line < 0)
        line = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    return send(line, request, request->nlmsg_len, 0) >= 0 &&
           recv(line, reply, size, 0) == (ssize_t)size && reply->nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

/* The inode stays 0 until the server has accepted. False if there is no such connection. */
static bool ask_kernel(Socket *client)
{
    FarEnd *far = &client->far;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                 {place_is_ipv4(client->peer) ? AF_INET : AF_INET6, IPPROTO_TCP,
                  .id = {htons((uint16_t)far->real_port), htons((uint16_t)far->client.port),
                         .idiag_if = LOOPBACK_INDEX,
                         .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;
    put_address(request.body.id.idiag_src, client->peer);
    put_address(request.body.id.idiag_dst, far->client);
    if (!ask(&request.header, &reply.header, sizeof reply))
        return false;
    far->inode = reply.body.idiag_inode;
    far->family = reply.body.idiag_family;
    return reply.body.idiag_state == TCP_ESTABLISHED || reply.body.idiag_state == TCP_CLOSE_WAIT;
}

/* Each client is asked about until it has been accepted. */
const Socket *accepted_from(ino_t inode)
{
    for (Socket *client = NULL; inode && (client = socket_after(client));)
        if (client->far.inode == inode)
            return client;
    for (Socket *client = NULL; inode && (client = socket_after(client));) {
        if (client->far.real_port && !client->far.inode && !ask_kernel(client))
            client->far = (FarEnd){0};
        if (client->far.inode == inode)
            return client;
    }
    return NULL;
}

const Socket *accepted_from_unix(ino_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                 {AF_UNIX,
                  .udiag_ino = (uint32_t)inode,
                  UDIAG_SHOW_PEER,
                  {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct nlattr first;
        uint32_t peer;
    } reply;
    return ask(&request.header, &reply.header, sizeof reply) &&
                   reply.first.nla_type == UNIX_DIAG_PEER
               ? socket_with_inode(reply.peer)
               : NULL;
}
