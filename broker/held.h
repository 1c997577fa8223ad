/* What `deny`, `protect` and the guards hold back inside the grant. The broker's own Landlock rules
 * hold the rest of it. Paths are real. */
#pragma once

#include "ipc/spec.h"
#include "policy/grant/brokered.h"

bool held_begin(const SandboxSpec *sandbox, const BrokeredFiles *files);
/* Whether a rule allows it by this name. Landlock's rules go by the file, and so also hold in a
 * second mount of a granted folder, where no glob would match. */
bool held_has_rule(Operation op, const char *path);
/* The same for any of `ops`, by the text alone: it misses a granted folder that has been moved. */
bool held_has_rule_by_name(unsigned ops, const char *path);
/* Whether it lies in a read-only grant, such as /usr, where nothing can be held back. */
bool held_is_far_from(const char *path);
/* The write grant around `path` in which the command can change nothing by itself, or NULL. */
const char *held_root(const char *path);
/* 0, or the errno that the mounts of the namespace back end would give. */
int held_refusal(Operation op, const char *path, bool is_folder);
/* The same, but EACCES without held_has_rule. */
int held_refusal_by_rule(Operation op, const char *path, bool is_folder);
/* As held_refusal, for making something of this type. A link may stand for a folder. */
int held_refusal_to_make(const char *path, mode_t type);
/* Once: the first new name that was refused, why, and what to do. Else NULL. */
const char *held_take_first_refused(void);
/* As held_refusal, for giving a file or folder, and so all that is in it, another name. */
int held_refusal_to_move(const char *from, const char *to, mode_t type);
