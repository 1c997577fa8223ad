#include "ipc/notice.h"

#include <errno.h>

#include "ipc/wire.h"

enum { LONGEST_NOTICE = 1 << 20 };

static void wire_notice(Wire *wire, Notice *notice)
{
    WIRE_VALUE(wire, *notice);
    wire_text(wire, &notice->text);
}

bool notice_send(int channel, const Notice *notice, int fd)
{
    AUTO_BUFFER body = {0};
    Notice copy = *notice;
    wire_notice(&WIRE_WRITING(&body), &copy);
    return channel_send(channel, notice->kind, &body, fd, NO_DEADLINE);
}

bool notice_tell(int channel, NoticeKind kind, int value)
{
    return notice_send(channel, &(Notice){.kind = kind, .value = value}, -1);
}

bool notice_receive(int channel, Message *message, Notice *notice)
{
    Wire wire = WIRE_READING(&message->body);
    if (!channel_receive(channel, LONGEST_NOTICE, message, NO_DEADLINE))
        return false;
    wire_notice(&wire, notice);
    notice->text = notice->text ? notice->text : "";
    errno = EBADMSG;
    return wire_is_done(&wire);
}

sigset_t forwarded_signals(void)
{
    static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                    SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGCONT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&set, forwarded[i]);
    return set;
}
