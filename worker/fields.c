#include "worker/fields.h"

void fields_add(Fields *fields, const char *name, const char *value)
{
    buffer_add(fields, name, strlen(name) + 1);
    buffer_add(fields, value, strlen(value) + 1);
}

const char *fields_find(const Fields *fields, const char *wanted)
{
    EACH_FIELD(name, fields)
    if (field_is(name, wanted))
        return field_value(name);
    return NULL;
}

size_t fields_count(const Fields *fields, const char *wanted)
{
    size_t count = 0;
    EACH_FIELD(name, fields)
    count += field_is(name, wanted);
    return count;
}
