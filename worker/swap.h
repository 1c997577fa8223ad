/* Puts a secret's value in place of its stand-in, and back. The two have the same length, so the
 * framing of a message never changes. */
#pragma once

#include "ipc/gateway.h"

/* From now on the value is scrubbed, also in base64 and as a URL or JSON spells it. */
void swap_learn(const GatewaySecret *secret);
void swap_forget_all(void);

/* In a header's value, also inside Basic credentials. Returns whether the stand-in was there. */
bool swap_in(const GatewaySecret *secret, Buffer *value);
void swap_out(char *bytes, size_t length);

/* swap_out for a stream. Only bytes that may be the start of a value are held back. */
typedef struct {
    Buffer tail;
    size_t passed; /* of the tail: what a value and its stand-in have in common */
} Scrubber;

void scrubber_add(Scrubber *scrubber, const char *bytes, size_t length, Buffer *out);
/* Passes on what was held back, unless `out` is NULL, and frees it. */
void scrubber_end(Scrubber *scrubber, Buffer *out);
