/* What a worker can reach, and what the monitor does when one fails. This program serves as its
 * own worker. */
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "ipc/spawn.h"
#include "monitor/net/sockets.h"
#include "tests/unit/support.h"
#include "worker/worker.h"

static struct sockaddr_in server;
static int handed;
static pid_t parent;

static bool opens_a_file(void)
{
    return open(tree_path("file"), O_RDONLY) >= 0;
}

static bool makes_a_file(void)
{
    return open(tree_path("new"), O_WRONLY | O_CREAT, 0600) >= 0;
}

static bool connects(void)
{
    return connect(handed, (struct sockaddr *)&server, sizeof server) == 0;
}

static bool connects_by_sending(void)
{
    struct msghdr packet = {&server, sizeof server, &(struct iovec){"x", 1}, 1};
    return sendmsg(handed, &packet, MSG_FASTOPEN | MSG_NOSIGNAL) >= 0 || errno == EOPNOTSUPP;
}

static bool makes_a_datagram_socket(void)
{
    return socket(AF_INET, SOCK_DGRAM, 0) >= 0;
}

static bool signals_its_parent(void)
{
    return kill(parent, 0) == 0;
}

static bool maps_code(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

/* In a child that is confined as `type`, or not at all. */
static bool succeeds(bool (*attempt)(void), const WorkerType *type)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        handed = socket(AF_INET, SOCK_STREAM, 0);
        _exit(handed < 0 || (type && !worker_confine(type)) ? 2 : attempt());
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status);
}

static void no_worker_reaches_what_it_was_not_handed(void **)
{
    static bool (*const attempts[])(void) = {
        opens_a_file,       makes_a_file, connects, connects_by_sending, makes_a_datagram_socket,
        signals_its_parent, maps_code};
    AUTO_FD listener = socket(AF_INET, SOCK_STREAM, 0);
    server = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    assert_false(bind(listener, (struct sockaddr *)&server, sizeof server) ||
                 listen(listener, 16) ||
                 getsockname(listener, (struct sockaddr *)&server, &(socklen_t){sizeof server}));
    tree_file("file", "text");
    parent = getpid();
    for (size_t i = 0; i < COUNT(attempts); i++) {
        expect(succeeds(attempts[i], NULL), "attempt %zu fails without confinement", i);
        for (size_t kind = 0; kind < WORKER_KINDS; kind++)
            expect(!succeeds(attempts[i], &worker_types[kind]), "worker %zu makes attempt %zu",
                   kind, i);
    }
}

static bool call(Worker *worker, int64_t patience_ms)
{
    AUTO_MESSAGE(reply);
    return worker_call(worker, &(Message){.body = {"a", 1}, .fd = -1}, &reply,
                       clock_ms() + patience_ms);
}

static void a_death_fails_one_call_and_restarts_are_bounded(void **)
{
    Worker worker = {WORKER_DNS};
    int deaths = 0;
    for (; deaths < 100 && call(&worker, 20000); deaths++) {
        kill(worker.pid, SIGKILL);
        assert_false(call(&worker, 20000));
    }
    assert_in_range(deaths, 2, 99);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void a_late_or_overlong_reply_ends_the_worker(void **)
{
    Worker worker = {WORKER_DNS};
    assert_true(call(&worker, 20000));
    kill(worker.pid, SIGSTOP);
    assert_false(call(&worker, 20));
    assert_int_equal(errno, ETIMEDOUT);

    const Message bad_pattern = {.body = {"(", 1}, .fd = -1};
    AUTO_MESSAGE(reply);
    worker = (Worker){WORKER_SEARCH, .largest_reply = 1};
    assert_false(worker_call(&worker, &bad_pattern, &reply, NO_DEADLINE));
    assert_int_equal(errno, EMSGSIZE);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* A port is taken only within one network namespace. */
static bool takes_port(int fd, struct sockaddr_in *address)
{
    return bind(fd, (struct sockaddr *)address, sizeof *address) == 0 &&
           getsockname(fd, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0;
}

static void sockets_belong_to_the_namespace_that_was_handed_over(void **)
{
    int ends[2];
    AUTO_MESSAGE(inner);
    assert_false(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    if (fork() == 0)
        _exit(!channel_send(ends[1], 0, NULL,
                            unshare(CLONE_NEWUSER | CLONE_NEWNET) ? -1
                                                                  : socket(AF_INET, SOCK_STREAM, 0),
                            NO_DEADLINE));
    assert_true(wait(NULL) > 0 && channel_receive(ends[0], 0, &inner, clock_ms()));
    if (inner.fd < 0) {
        print_message("this machine allows no user namespaces\n");
        skip();
    }
    Worker worker = {0};
    struct sockaddr_in address = {AF_INET};
    AUTO_FD made = sandbox_socket(&worker, inner.fd, AF_INET);
    assert_true(takes_port(made, &address));
    assert_false(takes_port(inner.fd, &address));
    assert_int_equal(errno, EADDRINUSE);
    assert_int_equal(sandbox_socket(&worker, inner.fd, AF_UNIX), -1);
    assert_int_equal(errno, EPERM);
    worker_stop(&worker);
}

int main(int argc, char **argv)
{
    if (text_equal(argv[0], ROLE_WORKER))
        return worker_main(spawn_channel(argc, argv));
    const struct CMUnitTest tests[] = {
        tree_test(no_worker_reaches_what_it_was_not_handed),
        cmocka_unit_test(a_death_fails_one_call_and_restarts_are_bounded),
        cmocka_unit_test(a_late_or_overlong_reply_ends_the_worker),
        cmocka_unit_test(sockets_belong_to_the_namespace_that_was_handed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
