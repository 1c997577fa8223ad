#include <sys/auxv.h>

#include "base/error.h"
#include "base/fd.h"
#include "cli/dispatch.h"
#include "cli/standby.h"
#include "ipc/standby.h"
#include "monitor/writes/cleanup.h"
#include "sandbox/init.h"
#include "worker/worker.h"

/* cordon's other processes are this program, started under these names. */
static const struct {
    const char *name;
    int (*run)(int channel);
} roles[] = {
    {ROLE_INIT, init_main},
    {ROLE_WORKER, worker_main},
    {ROLE_CLEANUP, cleanup_main},
};

/* Else the next file to be opened would become a standard stream. */
static bool fill_standard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return fail_errno("cannot open /dev/null");
    return true;
}

/* cordon trusts its options and environment, so it must have no more rights than its caller. */
static bool refuse_borrowed_rights(void)
{
    return !getauxval(AT_SECURE) ||
           fail("refusing to run setuid, setgid or with file capabilities; remove them");
}

int main(int argc, char **argv)
{
    if (argc < 1 || !fill_standard_streams() || !refuse_borrowed_rights())
        return say_error();
    for (size_t i = 0; i < COUNT(roles); i++) {
        if (!text_equal(argv[0], roles[i].name))
            continue;
        int channel = spawn_channel(argc, argv);
        if (channel >= 0)
            return roles[i].run(channel);
        fail("only cordon itself starts %s; call this program by another name", argv[0]);
        return say_error();
    }
    int channel = standby_fork_if_likely(argv);
    if (channel >= 0)
        return init_main(channel);
    int status = commands_dispatch((Strings){(const char **)argv + 1, (size_t)argc - 1, 0});
    standby_dismiss();
    return status;
}
