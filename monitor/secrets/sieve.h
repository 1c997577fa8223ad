/* Passes quickly over the places in a stream where no spelling of any needle can start. */
#pragma once

#include <stdint.h>

#include "monitor/secrets/spelling.h"

/* How many bytes from a place each of the two tables judges. */
enum { SIEVE_WINDOW = 6, SIEVE_PREFIX = 4 };

/* Start from {0}. */
typedef struct {
    uint8_t pairs[UINT16_MAX + 1]; /* by two bytes: bit N if they may stand N bytes into a match */
    bool prefixes[UINT16_MAX + 1]; /* by a hash of a match's first bytes, if none is escaped */
} Sieve;

/* The needle has at least SIEVE_WINDOW bytes. */
void sieve_add(Sieve *sieve, const Needle *needle);
/* The first place at which a needle may start, also one that `end` cuts short; or else `end`. */
const char *sieve_next(const Sieve *sieve, const char *at, const char *end);
