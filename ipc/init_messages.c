#include "ipc/init_messages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Control;

bool notice_send(int channel, const Notice *message, int fd)
{
    Control control = {.bytes = {0}};
    struct iovec body = {(void *)message, sizeof *message};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) == (ssize_t)sizeof *message;
}

bool notice_tell(int channel, NoticeKind kind, int value)
{
    return notice_send(channel, &(Notice){.kind = kind, .value = value}, -1);
}

bool notice_tell_error(int channel, NoticeKind kind)
{
    Notice message = {.kind = kind, .value = error_exit_status()};
    snprintf(message.text, sizeof message.text, "%s", error_message());
    return notice_send(channel, &message, -1);
}

bool notice_receive(int channel, Notice *message, int *fd)
{
    Control control = {.bytes = {0}};
    struct iovec body = {message, sizeof *message};
    struct msghdr packet = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t size;
    /* A peer that left messages unread shows as one reset, ahead of what it still sent. */
    do
        size = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    AUTO_FD received = -1;
    if (size > 0 && packet.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&received, control.bytes + CMSG_LEN(0), sizeof received);
    if (fd)
        *fd = fd_take(&received);
    message->text[sizeof message->text - 1] = '\0';
    errno = size < 0 ? errno : EPIPE;
    return size == (ssize_t)sizeof *message;
}
