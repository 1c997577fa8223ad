/* Replaces the values of secrets by [redacted:NAME], also where they are base64-, URL- or
 * JSON-encoded, escaped, quoted, or part of a host name or a path. This guards against accidents,
 * not against a command that means to leak. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "monitor/secrets/sieve.h"

enum { SECRET_MIN_LENGTH = 6 };

/* Start from {0}. */
typedef struct {
    VEC(Needle) needles;
    Sieve *sieve;
} Redactor;

/* `value` has at least SECRET_MIN_LENGTH bytes. */
void redactor_add(Redactor *redactor, const char *name, const char *value);
/* Appends the redacted form of the next piece of a stream to `out`. Bytes that could still begin a
 * secret wait in `held`, until `is_last`. */
void redact_piece(const Redactor *redactor, Buffer *held, const char *bytes, size_t length,
                  bool is_last, Buffer *out);
const char *redact_text(const Redactor *redactor, const char *text);
/* Redacts every string in the tree, except ids and the words that cordon itself chooses. */
void redact_json(const Redactor *redactor, cJSON *json);
