/* Under `fs_args: write` each missing argument gets a placeholder, though it may be a mistyped
 * input. The monitor answers calls on it as if nothing were there, until the command makes it.
 * A path that was misread earns nothing: every answer is an error, or the granted placeholder. */
#pragma once

#include "base/stamp.h"
#include "monitor/plan/sandbox.h"
#include "monitor/trace/calls.h"

typedef struct {
    const char *path; /* real */
    int fd;           /* O_PATH, as the command finds it; -1 once it is there for the command */
    Stamp before;
} AbsentPath;

typedef struct {
    const Sandbox *sandbox;
    int root;
    VEC(AbsentPath) paths;
    bool is_incomplete; /* the command may have seen a placeholder */
} Absent;

/* Before the command starts. `root` is the sandbox's. */
void absent_begin(Absent *absent, const Sandbox *sandbox, int root);
/* True if it has answered the call. */
bool absent_answer(Absent *absent, int listener, const struct seccomp_notif *notice,
                   const Call *call);
void absent_end(Absent *absent);
