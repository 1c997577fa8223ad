/* Writes that succeed in the sandbox but miss the user's files: those left in the private home,
 * those that replace a link to a granted path, and those to a granted file that has lost its name.
 * Each is delivered, kept or reported. */
#pragma once

#include "monitor/writes/held_file.h"

typedef struct {
    const ScratchLink *planned;
    HeldFile file; /* that it leads to; its `fd` is -1 unless the command may edit that */
    int fd;        /* of the link itself, if `file` is held */
} WatchedLink;

typedef struct {
    const Sandbox *sandbox; /* NULL if nothing is watched */
    int scratch, home;
    VEC(WatchedLink) links;
    VEC(HeldFile) files; /* granted one by one, in a direct run */
    Strings discarded;   /* top-level names of the private home, as ~/NAME */
    Strings warnings, errors;
} LostWrites;

/* Before the command starts. `root` is the sandbox's. */
bool lost_writes_begin(LostWrites *lost_writes, const Sandbox *sandbox, int root);
/* Once its processes are gone, and before staged changes are read. Prints nothing. */
void lost_writes_collect(LostWrites *lost_writes);
/* Gives the warnings. Fails if a write that the grant allows could not be delivered. */
bool lost_writes_report(const LostWrites *lost_writes);
/* Copies a file into the state folder, and returns where; or fails, with NULL. */
const char *lost_writes_keep(int contents, const char *name);
