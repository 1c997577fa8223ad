/* The calls on files that the broker makes in the command's place, once their paths have been
 * looked up. Each judges what is held back, and the broker's own Landlock rules judge the rest. */
#pragma once

#include "broker/lookup.h"

typedef struct {
    const Call *call;
    Found at[2];            /* the second is the new name of a rename or a link */
    const uint64_t *values; /* the arguments after the last path */
    int flags;
} Act;

/* These return what a handler does. */
int act_open(const Act *act, mode_t mode);
int act_truncate(const Act *act);
int act_mkdir(const Act *act);
int act_mknod(const Act *act);
int act_symlink(const Act *act);
int act_remove(const Act *act);
int act_rename(const Act *act);
int act_link(const Act *act);
