/* Folders and what is in them. Links are never followed. These report through errno. */
#pragma once

#include "base/text.h"

/* The sorted names in the folder `path` below `folder`, without "." and "..". */
bool tree_names(int folder, const char *path, Strings *names);
/* Removes a file or a whole folder, whatever its modes and depth. A missing one is no error. */
bool tree_remove(int folder, const char *name);
/* Replaces or makes a private file so that readers see all of the old or all of the new. */
bool tree_replace_file(int folder, const char *name, const char *contents);
/* Unpredictable hexadecimal digits, at most 32. */
const char *random_name(size_t digits);
