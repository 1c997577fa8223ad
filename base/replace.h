/* Replacing and removing files that other programs may be using. Nothing is overwritten: the old
 * file is moved aside, checked where nobody else can find it, and put back if it was changed. These
 * report through errno. */
#pragma once

#include "base/buffer.h"
#include "base/stamp.h"

/* What cordon's temporary names in the user's folders start with. */
#define DRAFT_PREFIX ".cordon-"

/* Fails with EEXIST if `to` is taken. */
bool rename_to_free_name(int folder, const char *from, const char *to);
/* Swaps two names; in one step where the file system can. */
bool rename_exchange(int folder, const char *draft, const char *name);
/* Completes a rename_exchange of several steps that was interrupted. */
bool rename_resume_exchange(int folder, const char *draft, const char *name);
/* Gives `draft` a name that its owner will notice: `name`, or one like it. NULL on failure. */
const char *rename_into_view(int folder, const char *draft, const char *name);

/* Whether a process has the file open for writing, and so could go on writing to it after it has
 * lost its name. False where the kernel does not tell. */
bool file_has_writer(int folder, const char *name);

/* Makes a file that has no name until it is whole. Fails with EEXIST if the name is taken. */
bool file_create(int folder, const char *name, const Buffer *contents);
/* Replaces `name`, which was `seen` and is open for reading as `old`, keeping its attributes. These
 * two fail with EAGAIN, changing nothing, if it has been changed since or is being written. */
bool file_replace(int folder, const char *name, int old, const Stamp *seen, const Buffer *contents);
bool file_remove(int folder, const char *name, const Stamp *seen);
