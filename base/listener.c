#include "base/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Newer than some headers. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)
enum { WAKE_ON_SAME_CPU = 1 };

void listener_wake_nearby(int listener)
{
    ioctl(listener, SET_LISTENER_FLAGS, (unsigned long)WAKE_ON_SAME_CPU);
}

bool listener_receive(int listener, struct seccomp_notif *call)
{
    *call = (struct seccomp_notif){0};
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, call) == 0;
}

bool listener_is_waiting(int listener, uint64_t id)
{
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0;
}

/* ENOENT means that the caller has gone. Any other would wait for ever, so it gets a second try. */
void listener_answer(int listener, uint64_t id, int result)
{
    struct seccomp_notif_resp answer = {.id = id};
    if (result == LISTENER_CONTINUE)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        answer.error = result;
    else
        answer.val = result;
    if (TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer)) < 0 &&
        errno != ENOENT)
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

bool listener_give(int listener, uint64_t id, int fd, bool closes_on_exec)
{
    struct seccomp_notif_addfd gift = {.id = id,
                                       .flags = SECCOMP_ADDFD_FLAG_SEND,
                                       .srcfd = (uint32_t)fd,
                                       .newfd_flags = closes_on_exec ? O_CLOEXEC : 0};
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) >= 0;
}
