/* Makes sockets in the sandbox's network namespace. The monitor cannot enter that and come back. */
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"
#include "worker/worker.h"

bool sockets_prepare(Message *setup)
{
    AUTO_FD network = ioctl(setup->fd, SIOCGSKNS);
    AUTO_FD owner = network < 0 ? -1 : ioctl(network, NS_GET_USERNS);
    return (owner >= 0 && setns(owner, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0) ||
           fail_errno("cannot enter the sandbox's network namespace");
}

void sockets_serve(Message *request, Message *reply)
{
    reply->fd = socket((int)request->kind, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    reply->kind = reply->fd < 0 ? (uint32_t)errno : REPLY_DONE;
}
