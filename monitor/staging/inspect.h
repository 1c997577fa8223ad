/* Telling whether a file that a commit replaces has been written to. The swap itself moves the
 * file's change time, and an edit can keep its size and put its modification time back, so the
 * bytes are compared: a digest from before the swap with one from after it. */
#pragma once

#include "base/stamp.h"

/* A digest is otherwise even. The second is for a file that is known to have had a writer. */
enum { NO_DIGEST = 0, SPOILT_DIGEST = 1 };

typedef struct {
    bool has_writer;
    uint64_t digest; /* none for a file that is large or unreadable */
    Stamp stamp;     /* taken last, so that it vouches for the digest */
} Inspection;

/* Looks at what is expected to be a regular file, of `size` bytes if a digest is wanted and
 * otherwise 0. Fails, through errno, as stamp_at does. */
bool inspect_file(int folder, const char *name, int64_t size, Inspection *found);

/* For a file without a digest: a lease, which holds writers up until it is closed; or -1. */
int lease_take(int folder, const char *name);
/* Whether a writer is waiting, or has been let through. */
bool lease_is_broken(int lease);
