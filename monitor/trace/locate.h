/* What a path of the command's means on the host, whether or not the sandbox has it. */
#pragma once

#include "monitor/trace/state.h"

typedef struct {
    const char *path;         /* real, on the host; NULL if it leads nowhere */
    mode_t type;              /* 0 if it is missing, in a folder that is not */
    bool is_there;            /* in the sandbox too */
    bool is_in_scratch;       /* it, or else its folder, is the sandbox's own */
    Strings links;            /* the host's links on the way */
    const char *missing_link; /* the first of them that the sandbox lacks */
} Located;

/* Unless it `may_be_new`, a missing path may be said to lead nowhere. */
Located locate(const Tracer *tracer, const char *path, bool follows_link, bool may_be_new);
/* The device that holds the sandbox's own /tmp and /dev/shm. */
dev_t locate_scratch(const Tracer *tracer);
