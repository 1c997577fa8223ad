#include "broker/not_root.h"

#include <sys/syscall.h>

#include "base/fd.h"
#include "base/processes.h"
#include "base/text.h"
#include "broker/lookup.h"
#include "ipc/broker_messages.h"

/* nginx would switch to another user. PostgreSQL's also want their data to be their user's. */
static const char *const programs[] = {"nginx",       "postgres",  "initdb",    "pg_ctl",
                                       "pg_resetwal", "pg_rewind", "pg_upgrade"};

static bool has_told_any;

bool not_root_has_told_any(void)
{
    return has_told_any;
}

static bool refuses_root(const Call *call)
{
    char path[PATH_MAX];
    const char *program = process_program(call->thread, path);
    for (size_t i = 0; i < COUNT(programs); i++)
        if (text_equal(program, programs[i]))
            return has_told_any = true;
    return false;
}

/* `arguments` are the path and the place for the answer. */
static int describe(const Call *call, int folder, const uint64_t arguments[2], uint64_t flags)
{
    AUTO_FOUND(found);
    char path[PATH_MAX];
    if (!has_told_any || flags || !refuses_root(call) ||
        !call_read_text(call, arguments[0], path, sizeof path) || !*path ||
        !lookup_existing(call, folder, path, END_FOLLOWED, &found) || found.info.st_uid != 0)
        return -ENOSYS;
    found.info.st_uid = UID_IN_PLACE_OF_ROOT;
    return call_write(call, arguments[1], &found.info, sizeof found.info) ? 0 : -errno;
}

int not_root_handle(const Call *call, int number)
{
    if (number == SYS_getuid || number == SYS_geteuid)
        return refuses_root(call) ? UID_IN_PLACE_OF_ROOT : CALL_CONTINUES;
#ifdef SYS_stat
    if (number == SYS_stat)
        return describe(call, AT_FDCWD, call->arguments, 0);
#endif
    return number == SYS_newfstatat
               ? describe(call, (int)call->arguments[0], call->arguments + 1, call->arguments[3])
               : -ENOSYS;
}
