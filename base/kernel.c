#include "base/kernel.h"

#include <stdlib.h>
#include <sys/utsname.h>

bool kernel_is_at_least(long major, long minor)
{
    struct utsname system;
    char *rest;
    if (uname(&system) < 0)
        return false;
    long running = strtol(system.release, &rest, 10);
    return running > major || (running == major && *rest && strtol(rest + 1, NULL, 10) >= minor);
}
