#include "base/kernel.h"

#include <linux/landlock.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

bool kernel_is_at_least(long major, long minor)
{
    struct utsname system;
    char *rest;
    if (uname(&system) < 0)
        return false;
    long running = strtol(system.release, &rest, 10);
    return running > major || (running == major && *rest && strtol(rest + 1, NULL, 10) >= minor);
}

int landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi < 0 ? 0 : (int)abi;
}
