#include "broker/fifos.h"

#include <poll.h>

#include "base/clock.h"
#include "base/fd.h"

enum { INTERVAL_MS = 2 };

typedef struct {
    Call call;
    int flags;
    bool is_reader; /* of a FIFO */
    int fd;         /* a reader's own end; else O_PATH */
} Waiter;

static Waiter waiters[256];
static size_t count;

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

/* False while it must wait. */
static bool try_answering(const Waiter *waiter)
{
    const Call *call = &waiter->call;
    if (!call_is_waiting(call))
        return true;
    AUTO_FD end = !waiter->is_reader
                      ? found_open(&(Found){waiter->fd}, waiter->flags | O_NONBLOCK, 0)
                  : has_writer(waiter->fd) ? dup(waiter->fd)
                                           : (errno = ENXIO, -1);
    int result = end < 0 || fcntl(end, F_SETFL, waiter->flags) < 0
                     ? -errno
                     : call_answer_with_descriptor(call, end, waiter->flags & O_CLOEXEC);
    if ((result == -ENXIO || result == -EWOULDBLOCK) &&
        (result = call_interruption(call)) == CALL_IS_TAKEN)
        return false;
    call_answer(call, result);
    return true;
}

int fifos_open(const Call *call, const Found *fifo, int flags)
{
    if (count == COUNT(waiters))
        return -ENFILE;
    bool is_reader = S_ISFIFO(fifo->info.st_mode) && (flags & O_ACCMODE) == O_RDONLY;
    int fd = found_open(fifo, is_reader ? flags | O_NONBLOCK : O_PATH, 0);
    if (fd < 0)
        return -errno;
    waiters[count] = (Waiter){*call, flags, is_reader, fd};
    if (try_answering(&waiters[count]))
        close(fd);
    else
        count++;
    return CALL_IS_TAKEN;
}

int fifos_attend(void)
{
    static int64_t due;
    if (count && clock_ms() >= due) {
        const void *mark = arena_mark();
        due = clock_ms() + INTERVAL_MS;
        for (size_t i = count; i-- > 0;) {
            if (!try_answering(&waiters[i]))
                continue;
            close(waiters[i].fd);
            waiters[i] = waiters[--count];
        }
        arena_release(mark);
    }
    return count ? INTERVAL_MS : -1;
}
