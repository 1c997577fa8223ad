#include "ipc/channel.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/fd.h"

typedef struct {
    uint32_t kind, length;
} Header;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Control;

void message_free(Message *message)
{
    buffer_free(&message->body);
    fd_close(&message->fd);
}

static void skip_sent(struct msghdr *packet, size_t sent)
{
    packet->msg_control = NULL;
    packet->msg_controllen = 0;
    for (size_t i = 0; i < packet->msg_iovlen; i++) {
        size_t part = MIN(sent, packet->msg_iov[i].iov_len);
        packet->msg_iov[i].iov_base = (char *)packet->msg_iov[i].iov_base + part;
        packet->msg_iov[i].iov_len -= part;
        sent -= part;
    }
}

/* A short message goes in one piece, so that two processes may share an end. */
bool channel_send(int channel, uint32_t kind, const Buffer *body, int fd, int64_t deadline_ms)
{
    size_t length = body ? body->length : 0;
    Header header = {kind, (uint32_t)length};
    Control control = {.bytes = {0}};
    struct iovec parts[] = {{&header, sizeof header}, {length ? body->data : "", length}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = COUNT(parts)};
    if (length > UINT32_MAX)
        return errno = EMSGSIZE, false;
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        /* A filter with a listener lets these flags pass, so that it can be handed over. MSG_EOR is
         * only a mark. */
        ssize_t sent = sendmsg(channel, &packet, MSG_NOSIGNAL | MSG_DONTWAIT | MSG_EOR);
        if (sent >= 0)
            skip_sent(&packet, (size_t)sent);
        else if (errno != EAGAIN || !interrupt_await(channel, POLLOUT, deadline_ms))
            return false;
    }
    return true;
}

/* A peer that left messages unread shows as one reset, ahead of what it still sent. */
static bool receive_exactly(int channel, struct iovec rest, int *fd, int64_t deadline_ms)
{
    while (rest.iov_len > 0) {
        Control control = {.bytes = {0}};
        struct msghdr packet = {.msg_iov = &rest,
                                .msg_iovlen = 1,
                                .msg_control = &control,
                                .msg_controllen = *fd < 0 ? CMSG_LEN(sizeof *fd) : 0};
        ssize_t size = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
        if (size < 0 && (errno == ECONNRESET ||
                         (errno == EAGAIN && interrupt_await(channel, POLLIN, deadline_ms))))
            continue;
        if (size <= 0)
            return errno = size ? errno : EPIPE, false;
        if (packet.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS)
            memcpy(fd, control.bytes + CMSG_LEN(0), sizeof *fd);
        rest = (struct iovec){(char *)rest.iov_base + size, rest.iov_len - (size_t)size};
    }
    return true;
}

bool channel_receive(int channel, size_t limit, Message *message, int64_t deadline_ms)
{
    Header header;
    message_free(message);
    if (!receive_exactly(channel, (struct iovec){&header, sizeof header}, &message->fd,
                         deadline_ms))
        return false;
    if (header.length > limit)
        return errno = EMSGSIZE, false;
    size_t room = (size_t)header.length + 1;
    message->kind = header.kind;
    message->body = (Buffer){must_have(calloc(room, 1)), header.length, room};
    return receive_exactly(channel, (struct iovec){message->body.data, header.length}, &message->fd,
                           deadline_ms);
}
