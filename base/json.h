/* cJSON, for text that may hold any bytes. */
#pragma once

#include <cJSON.h>

#include "base/text.h"

#define AUTO_JSON __attribute__((cleanup(json_free))) cJSON

enum { JSON_FORMAT_VERSION = 1 };

void json_free(cJSON **json);
/* A new object with its "version". */
cJSON *json_document(void);
/* A string item in which invalid UTF-8 and NUL bytes have become U+FFFD. */
cJSON *json_bytes(const char *bytes, size_t length);
/* The same for a C string; NULL becomes null. */
cJSON *json_text(const char *text);
cJSON *json_strings(Strings strings);
/* These return `item`. */
cJSON *json_set(cJSON *object, const char *name, cJSON *item);
cJSON *json_append(cJSON *array, cJSON *item);

/* A member's text, copied to the arena, or NULL. */
const char *json_get_text(const cJSON *object, const char *name);
double json_get_number(const cJSON *object, const char *name, double otherwise);
Strings json_get_strings(const cJSON *object, const char *name);

/* One line of valid UTF-8, with its newline, in the arena. */
const char *json_line(const cJSON *json);
/* The same with every byte kept, for stored names that must read back as they were. */
const char *json_exact_line(const cJSON *json);
bool json_write(int fd, const cJSON *json);
