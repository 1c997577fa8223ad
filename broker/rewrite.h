/* Has the caller make its call again, with other arguments. No process can change another's working
 * folder or program, and the call stays under the caller's own Landlock rules and filters, so this
 * gives it nothing that it could not do alone. The broker traces the thread for that one call. */
#pragma once

#include <signal.h>

#include "base/buffer.h"
#include "broker/call.h"

/* New arguments, and the memory that they point to. */
typedef struct {
    uint64_t arguments[6];
    Buffer memory;
    Buffer pointers; /* the offset, as a size_t, of each word in `memory` that holds an offset */
    unsigned moved;  /* a bit for each argument that does */
} Rewrite;

Rewrite rewrite_begin(const Call *call);
/* Returns the offset of the copy. */
uint64_t rewrite_add(Rewrite *rewrite, const void *bytes, size_t length);
/* Makes that argument point to a copy of `bytes`. */
void rewrite_argument(Rewrite *rewrite, int index, const void *bytes, size_t length);
/* Takes over the buffers, and returns what a handler does. The call continues as it is if the
 * thread already has a tracer. */
int rewrite_call(const Call *call, Rewrite *rewrite);
/* For each child or traced thread that stops or ends. True if that was a stop of this file's. */
bool rewrite_attend(const siginfo_t *event);
