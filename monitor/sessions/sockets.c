#include "monitor/sessions/sockets.h"

#include <ctype.h>
#include <dirent.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "base/fd.h"

enum { REPLY_SIZE = 32 << 10, MOST_DESCRIPTORS = 4096 };

typedef struct {
    int namespace, family, type, protocol, fd, error;
} Order;

static void *make_socket(void *argument)
{
    Order *order = argument;
    if (setns(order->namespace, CLONE_NEWNET) == 0)
        order->fd = socket(order->family, order->type | SOCK_CLOEXEC, order->protocol);
    order->error = errno;
    return NULL;
}

/* There is no way back from that namespace, so a thread is spent on it. */
int socket_in(int namespace, int family, int type, int protocol)
{
    Order order = {namespace, family, type, protocol, -1};
    pthread_t thread;
    int error = pthread_create(&thread, NULL, make_socket, &order);
    if (!error)
        pthread_join(thread, NULL);
    errno = error ? error : order.error;
    return order.fd;
}

int socket_table_open(int namespace)
{
    return socket_in(namespace, AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG);
}

typedef struct {
    void (*visit)(void *owner, const Socket *);
    void *owner;
} Visitor;

static void read_row(const struct nlmsghdr *header, Visitor visitor)
{
    const struct inet_diag_msg *row = NLMSG_DATA(header);
    Socket socket = {
        {.port = ntohs(row->id.idiag_sport)}, row->idiag_inode, row->idiag_family == AF_INET6};
    if (socket.is_ipv6)
        memcpy(&socket.endpoint.address, row->id.idiag_src, sizeof(Address));
    else
        socket.endpoint.address = address_from_ipv4(row->id.idiag_src);
    long left = (long)NLMSG_PAYLOAD(header, sizeof *row);
    for (const struct rtattr *at = (const void *)(row + 1); RTA_OK(at, left);
         at = RTA_NEXT(at, left))
        if (at->rta_type == INET_DIAG_SKV6ONLY)
            socket.is_ipv6_only = *(const uint8_t *)RTA_DATA(at);
    visitor.visit(visitor.owner, &socket);
}

static bool ask(int table, uint16_t flags, struct inet_diag_req_v2 question, Visitor visitor)
{
    _Alignas(struct nlmsghdr) static char reply[REPLY_SIZE];
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 question;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | flags}, question};
    if (send(table, &request, sizeof request, 0) < 0)
        return false;
    for (ssize_t left; (left = recv(table, reply, sizeof reply, MSG_DONTWAIT)) > 0;) {
        for (const struct nlmsghdr *at = (void *)reply; NLMSG_OK(at, left);
             at = NLMSG_NEXT(at, left)) {
            if (at->nlmsg_type == NLMSG_DONE)
                return true;
            if (at->nlmsg_type == NLMSG_ERROR)
                return (errno = -((const struct nlmsgerr *)NLMSG_DATA(at))->error) == 0;
            if (at->nlmsg_type == SOCK_DIAG_BY_FAMILY)
                read_row(at, visitor);
        }
    }
    return false;
}

bool socket_table_servers(int table, int protocol, void (*visit)(void *owner, const Socket *),
                          void *owner)
{
    struct inet_diag_req_v2 question = {
        AF_INET, (uint8_t)protocol,
        .idiag_states = 1U << (protocol == IPPROTO_TCP ? TCP_LISTEN : TCP_CLOSE)};
    if (!ask(table, NLM_F_DUMP, question, (Visitor){visit, owner}))
        return false;
    question.sdiag_family = AF_INET6;
    ask(table, NLM_F_DUMP, question, (Visitor){visit, owner}); /* a kernel may lack IPv6 */
    return true;
}

static void take_inode(void *inode, const Socket *socket)
{
    *(uint32_t *)inode = socket->inode;
}

static void put_address(uint32_t words[4], Endpoint endpoint)
{
    size_t skipped = endpoint_family(endpoint) == AF_INET ? 3 : 0;
    memcpy(words, endpoint.address.s6_addr32 + skipped, (4 - skipped) * sizeof *words);
}

/* For UDP the kernel takes the ends of a packet that the socket would receive. */
uint32_t socket_table_find(int table, int protocol, Endpoint client, Endpoint server)
{
    Endpoint from = protocol == IPPROTO_UDP ? server : client;
    Endpoint to = protocol == IPPROTO_UDP ? client : server;
    struct inet_diag_req_v2 question = {
        (uint8_t)endpoint_family(client), (uint8_t)protocol,
        .id = {htons((uint16_t)from.port), htons((uint16_t)to.port), .idiag_cookie = {~0U, ~0U}}};
    uint32_t inode = 0;
    put_address(question.id.idiag_src, from);
    put_address(question.id.idiag_dst, to);
    ask(table, NLM_F_ACK, question, (Visitor){take_inode, &inode});
    return inode;
}

static DIR *open_listing(int above, const char *name)
{
    AUTO_FD fd = openat(above, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (listing)
        fd_take(&fd);
    return listing;
}

static bool has_descriptor(int proc, const char *pid, const char *wanted, int *budget)
{
    char text[sizeof(struct dirent) + sizeof "/fd"];
    snprintf(text, sizeof text, "%s/fd", pid);
    DIR *descriptors = open_listing(proc, text);
    bool is_found = false;
    if (!descriptors)
        return false;
    for (const struct dirent *entry; !is_found && --*budget > 0 && (entry = readdir(descriptors));)
        is_found = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text) ==
                       (ssize_t)strlen(wanted) &&
                   memcmp(text, wanted, strlen(wanted)) == 0;
    closedir(descriptors);
    return is_found;
}

bool socket_is_held(int proc, uint32_t inode)
{
    char wanted[32];
    int budget = MOST_DESCRIPTORS;
    bool is_found = false;
    DIR *processes = open_listing(proc, ".");
    if (!processes)
        return false;
    snprintf(wanted, sizeof wanted, "socket:[%u]", inode);
    for (const struct dirent *entry; !is_found && --budget > 0 && (entry = readdir(processes));)
        is_found = isdigit((unsigned char)*entry->d_name) &&
                   has_descriptor(proc, entry->d_name, wanted, &budget);
    closedir(processes);
    return is_found;
}
