/* The command's PATH: the caller's, as far as it is visible. */
#pragma once

#include "policy/grant/grant.h"

/* How the command can name a host's path: as it is spelled if possible. NULL if it is invisible. */
const char *search_path_reach(const Grant *grant, const char *path);
const char *search_path_visible(const Grant *grant);
/* Warns of each hidden folder, or link to one, that would have supplied a program which a later one
 * now does. */
void search_path_warn_of_swaps(const Grant *grant);
