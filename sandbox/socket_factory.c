#include "sandbox/socket_factory.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "ipc/init_messages.h"

enum { PATIENCE_MS = 2000, TYPE_SHIFT = 8 };

static bool send_socket(int socket_factory, int family, int type, int protocol)
{
    AUTO_FD made = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
    return notice_send(socket_factory, &(Notice){.kind = NOTICE_SOCKET, .value = errno}, made);
}

bool socket_factory_open(Sandbox *sandbox)
{
    return !sandbox->has_relay ||
           (send_socket(sandbox->socket_factory, AF_INET, SOCK_RAW, IPPROTO_TCP) &&
            send_socket(sandbox->socket_factory, AF_INET6, SOCK_RAW, IPPROTO_TCP)) ||
           fail_errno("sendmsg");
}

bool socket_factory_serve(int socket_factory)
{
    Notice order;
    return notice_receive(socket_factory, &order, NULL) &&
           send_socket(socket_factory, order.value & ((1 << TYPE_SHIFT) - 1),
                       order.value >> TYPE_SHIFT, 0);
}

int socket_factory_collect(int socket_factory)
{
    Notice reply;
    int fd = -1;
    int ready = poll(&(struct pollfd){socket_factory, POLLIN, 0}, 1, PATIENCE_MS);
    if (ready <= 0 || !notice_receive(socket_factory, &reply, &fd)) {
        reply.value = ready ? errno : ETIMEDOUT;
        shutdown(socket_factory, SHUT_RDWR); /* a late reply would be taken for the next one */
    }
    errno = reply.value;
    return fd;
}

int socket_factory_order(int socket_factory, int family, int type)
{
    return notice_tell(socket_factory, NOTICE_SOCKET, type << TYPE_SHIFT | family)
               ? socket_factory_collect(socket_factory)
               : -1;
}
