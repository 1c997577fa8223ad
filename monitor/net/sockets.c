#include "monitor/net/sockets.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"

enum { PATIENCE_MS = 5000, HIGHEST_ERRNO = 4095 };

static bool has_option(int fd, int option, int wanted)
{
    int value;
    return getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}) == 0 &&
           value == wanted;
}

int sandbox_socket(Worker *worker, int any_socket_of_the_namespace, int family)
{
    const Message setup = {.fd = any_socket_of_the_namespace};
    AUTO_MESSAGE(reply);
    worker->kind = WORKER_SOCKETS;
    worker->setup = &setup;
    bool has_replied = worker_call(worker, &(Message){(uint32_t)family, .fd = -1}, &reply,
                                   clock_ms() + PATIENCE_MS);
    worker->setup = NULL;
    if (!has_replied)
        return -1;
    /* The kernel drops a descriptor for which this process has no room. */
    if (reply.fd < 0 && reply.kind <= HIGHEST_ERRNO) {
        errno = reply.kind ? (int)reply.kind : EMFILE;
        return fail_errno("cannot make a socket in the sandbox"), -1;
    }
    bool is_as_asked = has_option(reply.fd, SO_DOMAIN, family) &&
                       has_option(reply.fd, SO_TYPE, SOCK_STREAM) &&
                       fcntl(reply.fd, F_SETFL, O_NONBLOCK) == 0;
    return is_as_asked || worker_reject(worker) ? fd_take(&reply.fd) : -1;
}
