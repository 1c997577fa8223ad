#include "monitor/workers/worker.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "ipc/spawn.h"

enum { MOST_FAILURES = 8, LONGEST_REFUSAL = 1 << 20 };

void worker_stop(Worker *worker)
{
    if (!worker->pid)
        return;
    int cause = errno;
    fd_close(&worker->channel);
    /* A filter around cordon may refuse pidfds. The pid is safe while it names a living child. */
    if (syscall(SYS_pidfd_send_signal, worker->pidfd, SIGKILL, NULL, 0) == 0 || errno == ESRCH)
        TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)worker->pidfd, &(siginfo_t){0}, WEXITED));
    else if (waitpid(worker->pid, NULL, WNOHANG) == 0 && kill(worker->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, 0));
    fd_close(&worker->pidfd);
    worker->pid = 0;
    errno = cause;
}

static bool give_up(Worker *worker)
{
    worker->failures++;
    worker_stop(worker);
    return errno == EPIPE || errno == ECONNRESET ? fail("a worker ran out of memory or was killed")
                                                 : fail_errno("a worker failed");
}

bool worker_reject(Worker *worker)
{
    errno = EBADMSG;
    return give_up(worker);
}

static bool send_request(Worker *worker, const Message *request, int64_t deadline_ms)
{
    return channel_send(worker->channel, request->kind, &request->body, request->fd, deadline_ms) ||
           give_up(worker);
}

bool worker_launch(Worker *worker, int64_t deadline_ms)
{
    if (worker->failures >= MOST_FAILURES)
        return errno = ECHILD, fail("a worker failed %d times", MOST_FAILURES);
    pid_t pid = spawn(&(Spawn){ROLE_WORKER}, &worker->channel);
    if (pid < 0)
        return fail_errno("cannot start a worker");
    worker->pid = pid;
    worker->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    Message setup = worker->setup ? *worker->setup : (Message){.fd = -1};
    setup.kind = worker->kind;
    return send_request(worker, &setup, deadline_ms);
}

bool worker_await_ready(Worker *worker, int64_t deadline_ms)
{
    AUTO_MESSAGE(reply);
    if (!channel_receive(worker->channel, LONGEST_REFUSAL, &reply, deadline_ms))
        return give_up(worker);
    return reply.kind == REPLY_DONE || worker_reject(worker) || fail("%s", reply.body.data);
}

bool worker_start(Worker *worker, int64_t deadline_ms)
{
    return worker->pid ||
           (worker_launch(worker, deadline_ms) && worker_await_ready(worker, deadline_ms));
}

bool worker_call(Worker *worker, const Message *request, Message *reply, int64_t deadline_ms)
{
    return worker_start(worker, deadline_ms) && send_request(worker, request, deadline_ms) &&
           (channel_receive(worker->channel, worker->largest_reply, reply, deadline_ms) ||
            give_up(worker));
}
