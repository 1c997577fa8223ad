#include "sandbox/socket_factory.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "ipc/channel.h"

enum { PATIENCE_MS = 2000, TYPE_SHIFT = 8 };

static bool send_socket(int workshop, int family, int type, int protocol)
{
    AUTO_FD made = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
    return channel_send(workshop, &(Message){.kind = MESSAGE_SOCKET, .value = errno}, made);
}

bool workshop_open(Sandbox *sandbox)
{
    return !sandbox->has_relay ||
           (send_socket(sandbox->workshop, AF_INET, SOCK_RAW, IPPROTO_TCP) &&
            send_socket(sandbox->workshop, AF_INET6, SOCK_RAW, IPPROTO_TCP)) ||
           fail_errno("sendmsg");
}

bool workshop_serve(int workshop)
{
    Message order;
    return channel_receive(workshop, &order, NULL) &&
           send_socket(workshop, order.value & ((1 << TYPE_SHIFT) - 1), order.value >> TYPE_SHIFT,
                       0);
}

int workshop_collect(int workshop)
{
    Message reply;
    int fd = -1;
    int ready = poll(&(struct pollfd){workshop, POLLIN, 0}, 1, PATIENCE_MS);
    if (ready <= 0 || !channel_receive(workshop, &reply, &fd)) {
        reply.value = ready ? errno : ETIMEDOUT;
        shutdown(workshop, SHUT_RDWR); /* a late reply would be taken for the next one */
    }
    errno = reply.value;
    return fd;
}

int workshop_order(int workshop, int family, int type)
{
    return channel_tell(workshop, MESSAGE_SOCKET, type << TYPE_SHIFT | family)
               ? workshop_collect(workshop)
               : -1;
}
