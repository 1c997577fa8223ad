/* The folders of a staged tree as they were when the run began.
 *
 * A file's change time tells whether it was touched since. A folder's moves with its entries, so it
 * cannot tell a new entry from a chmod, or from another folder in its place. The index is filled
 * from the top down while the command runs, so that a launch does not pay for a large tree. */
#pragma once

#include <dirent.h>

#include "base/stamp.h"
#include "base/text.h"
#include "monitor/supervise/loop.h"

typedef struct {
    const char *path;
    Stamp stamp; /* only its identity counts if its change time is not before the run */
} IndexedFolder;

typedef struct {
    int64_t began_ns;
    VEC(IndexedFolder) folders;
    VEC(uint64_t) names; /* hashes of the files in them */
    size_t opened;       /* how many of the folders have been, or are being, listed */
    DIR *listing;
    size_t names_before; /* that listing */
    Watch timer;
} FolderIndex;

/* The index must not move afterwards. */
void folder_index_open(FolderIndex *index, Strings roots, int64_t began_ns);
/* Takes the first folders at once, and the rest in the event loop. */
void folder_index_begin(FolderIndex *index);
void folder_index_close(FolderIndex *index);
/* Once it is closed. NULL if the path was not reached in time. */
const Stamp *folder_index_find(const FolderIndex *index, const char *path);
/* Whether a file is known to have been there. */
bool folder_index_had(const FolderIndex *index, const char *path);
