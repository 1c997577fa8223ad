/* `fs_args`: the paths that a command's own arguments ask for. */
#pragma once

#include "policy/grant/grant.h"

/* The absolute path on the host that each argument, or value after --option=, would name. `text`
 * is that path, and `spelled` the word. */
Entries arguments_paths(const Grant *grant);
/* Adds to `asked`, whose paths are still as written, what its `fs_args` stands for, and the
 * files of a wrapping shell's redirections. */
void arguments_ask(const Grant *grant, Policy *asked);
