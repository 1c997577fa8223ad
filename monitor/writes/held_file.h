/* A file that the command may edit, held by descriptor so that it outlasts its name and the
 * sandbox. Under staging it is the staged copy. These report through errno. */
#pragma once

#include "monitor/plan/sandbox.h"

typedef struct {
    const char *path; /* real */
    int fd;           /* O_PATH */
    struct stat before;
} HeldFile;

/* The host's `path` as the command will find it below `root`, as an O_PATH descriptor. */
int held_file_find(const Sandbox *sandbox, int root, const char *path);
/* Holds that. Gives EPERM if it is not a regular file that the grant lets the command edit. */
bool held_file_open(HeldFile *file, const Sandbox *sandbox, int root, const char *path);
/* Whether its path now names another file, or none. */
bool held_file_is_stale(const HeldFile *file);
/* Whether its contents have been written since it was opened. */
bool held_file_was_written(const HeldFile *file);
/* Gives it the contents of `from` in place, so that its attributes and other names stay. So does
 * its mode, but nobody may read it who could not read `from`. */
bool held_file_overwrite(const HeldFile *file, int from);
/* Whether `from` is small, and holds the same as the regular file `other`, which may be O_PATH. */
bool held_file_same_contents(int from, int other);
/* Opens the file behind an O_PATH descriptor. */
int held_file_reopen(int fd, int flags);
