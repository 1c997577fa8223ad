/* Folders and what is in them. Links are never followed. These report through errno. */
#pragma once

#include "base/text.h"

/* The sorted names in the folder `path` below `folder`, without "." and "..". */
bool tree_names(int folder, const char *path, Strings *names);

/* How much more a walk may remember of a tree that somebody else fills. */
typedef struct {
    size_t paths, bytes;
} TreeBudget;
/* Takes one path out of the budget, or fails with E2BIG. */
bool tree_budget_spend(TreeBudget *budget, size_t path_length);
/* tree_names, which stops with E2BIG once the names' paths would not fit in `budget`. */
bool tree_names_within(int folder, const char *path, size_t folder_length, TreeBudget budget,
                       Strings *names);

/* Removes a file or a whole folder, whatever its modes, depth and size. A missing one is no error.
 */
bool tree_remove(int folder, const char *name);
/* The same for an absolute path, in which no folder may be a link. */
bool tree_remove_path(const char *path);
/* Replaces or makes a private file so that readers see all of the old or all of the new. */
bool tree_replace_file(int folder, const char *name, const char *contents);
/* Unpredictable hexadecimal digits, at most 32. */
const char *random_name(size_t digits);
