/* Without --trace, which denied or protected path a failure may be due to. It goes by what can be
 * had for nothing: the command or its errors name the path, or a lock file appears beside it. */
#pragma once

#include "monitor/plan/sandbox.h"

typedef struct {
    const Sandbox *sandbox; /* NULL if there is nothing to tell */
    const char *script;     /* its text before the run, or NULL */
    int events;             /* of inotify, or -1 */
    VEC(int) watches;       /* for the first of the masks; -1 for one that has none */
} HeldBack;

/* `root` is the sandbox's. */
void held_back_begin(HeldBack *held, const Sandbox *sandbox, int root);
/* For a skill that has failed: an argument that exists, but that it did not ask for. */
void held_back_say_argument(const Grant *grant);
/* Once it has ended. `errors` is what the command wrote to stderr, if that was captured. */
void held_back_say(const HeldBack *held, bool has_failed, const Buffer *errors);
