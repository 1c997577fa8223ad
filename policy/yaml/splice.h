/* Edits to a text file that keep its encoding, its line endings and all that is not edited. */
#pragma once

#include "base/buffer.h"
#include "policy/yaml/node.h"

typedef struct {
    Mark from, to;    /* in the decoded text */
    const char *text; /* UTF-8 with LF */
} Splice;
typedef VEC(Splice) Splices;

/* The splices are in the order of the file. */
void splices_apply(Splices splices, const char *bytes, size_t length, Buffer *out);
