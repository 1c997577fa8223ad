/* The header fields of a message, in order: each name and each value is followed by a NUL. */
#pragma once

#include <string.h>
#include <strings.h>

#include "base/buffer.h"

typedef Buffer Fields;

enum { LARGEST_HEAD = 64 << 10 };

static inline const char *field_value(const char *name)
{
    return name + strlen(name) + 1;
}

#define EACH_FIELD(name, fields)                                                              \
    for (const char *name = (fields)->data; name && name < (fields)->data + (fields)->length; \
         name = field_value(field_value(name)))

static inline bool field_is(const char *name, const char *wanted)
{
    return strcasecmp(name, wanted) == 0;
}

void fields_add(Fields *fields, const char *name, const char *value);
/* The first value under that name, or NULL. */
const char *fields_find(const Fields *fields, const char *wanted);
size_t fields_count(const Fields *fields, const char *wanted);
