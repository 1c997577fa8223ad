/* Finding a folder that was moved while an interrupted commit had drafts in it. The search widens
 * from where the folder was, up to the folder above the workspace, within one file system. */
#pragma once

#include "base/stamp.h"
#include "base/text.h"

/* Starts as zeroes, and remembers what it has seen for the next search. */
typedef struct {
    VEC(struct SeenFolder) seen;
    size_t listed;            /* how many of those */
    const char *top, *inside; /* all of `inside` was seen before the search widened to `top` */
    dev_t device;
} FolderSearch;

/* The path that `folder` has now, or NULL. */
const char *folder_search(FolderSearch *search, const Stamp *folder, const char *old_path,
                          const char *workspace);
