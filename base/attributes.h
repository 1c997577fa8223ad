/* A file's owner, access list and extended attributes. These report through errno. */
#pragma once

#include <stdbool.h>

bool owner_copy(int from, int to);
/* Copies those that `is_wanted` picks, or all if it is NULL. `from` may be an O_PATH descriptor.
 * Set the mode afterwards. */
bool attributes_copy(int from, int to, bool (*is_wanted)(const char *name));
/* For a new file that stands for an older one: what it inherits could open it to more people. */
bool access_list_remove(int fd);
