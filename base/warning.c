#include "base/warning.h"

#include "base/error.h"

/* A command can provoke any number. */
enum { MOST_WARNINGS = 64 };

static const char *given[MOST_WARNINGS + 1];
static size_t count;
static bool is_silenced;

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(format, arguments);
    va_end(arguments);
    if (count > MOST_WARNINGS || strings_have(warnings_given(), text))
        return;
    if (count == MOST_WARNINGS)
        text = "further warnings are left out";
    given[count++] = must_have(strdup(text)); /* the caller may be about to release its arena */
    if (!is_silenced)
        say("%s", text);
}

void warnings_set_quiet(bool is_quiet)
{
    is_silenced = is_quiet;
}

void warnings_forget(void)
{
    while (count)
        free((void *)given[--count]);
}

Strings warnings_given(void)
{
    return (Strings){given, count, 0};
}
