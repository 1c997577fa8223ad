#include "broker/fifos.h"

#include <poll.h>

#include "base/fd.h"
#include "broker/waiting.h"

enum { INTERVAL_MS = 2 };

/* Whether a writer has it open, or had. tee takes nothing out, and finds an empty FIFO at its end
 * only if there is none. */
static bool has_writer(int reader)
{
    int ends[2];
    if (poll(&(struct pollfd){reader, POLLIN}, 1, 0) != 0 || pipe2(ends, O_CLOEXEC) < 0)
        return true;
    bool is_at_end = tee(reader, ends[1], 1, SPLICE_F_NONBLOCK) == 0;
    close(ends[0]);
    close(ends[1]);
    return !is_at_end;
}

/* `end` is -1, with errno set, if it could not be opened. */
static int hand_over(const Waiter *waiter, int end)
{
    if (end < 0 || fcntl(end, F_SETFL, waiter->flags) < 0)
        return errno == ENXIO || errno == EWOULDBLOCK ? CALL_IS_TAKEN : -errno;
    return call_answer_with_descriptor(&waiter->call, end, waiter->flags & O_CLOEXEC);
}

/* A reader holds its end open meanwhile, which is what a writer waits for. */
static int retry_reader(const Waiter *waiter)
{
    return has_writer(waiter->fd) ? hand_over(waiter, waiter->fd) : CALL_IS_TAKEN;
}

static int retry_open(const Waiter *waiter)
{
    AUTO_FD end = found_open(&(Found){waiter->fd}, waiter->flags | O_NONBLOCK, 0);
    return hand_over(waiter, end);
}

int fifos_open(const Call *call, const Found *fifo, int flags)
{
    bool is_reader = S_ISFIFO(fifo->info.st_mode) && (flags & O_ACCMODE) == O_RDONLY;
    int fd = found_open(fifo, is_reader ? flags | O_NONBLOCK : O_PATH, 0);
    if (fd < 0)
        return -errno;
    Waiter waiter = {*call, is_reader ? retry_reader : retry_open, INTERVAL_MS, fd, flags};
    return waiting_add(waiter) ? CALL_IS_TAKEN : -ENFILE;
}
