/* What `deny`, `protect` and the guards hold back inside the grant. The broker's own Landlock rules
 * hold the rest of it. Paths are real. */
#pragma once

#include "ipc/spec.h"
#include "policy/grant/brokered.h"

bool held_begin(const SandboxSpec *sandbox, const BrokeredFiles *files);
/* Whether the grant covers it, for what the broker's Landlock rules do not judge. */
bool held_has_rule_to_edit(const char *path);
/* The write grant around `path` in which the command can change nothing by itself, or NULL. */
const char *held_root(const char *path);
/* 0, or the errno that the mounts of the namespace back end would give. */
int held_refusal(Operation op, const char *path, bool is_folder);
/* The same for making something of this type. A link may stand for a folder. */
int held_refusal_to_make(const char *path, mode_t type);
/* The same for giving a file or folder, and so all that is in it, another name. */
int held_refusal_to_move(const char *from, const char *to, mode_t type);
