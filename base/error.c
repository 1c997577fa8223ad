#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"

enum { LONGEST_LINE = 64 << 10 };

static _Thread_local Buffer message;
static _Thread_local int status = EXIT_CORDON;
static void (*line_sink)(const char *line);
static const char *(*text_filter)(const char *text);

/* Nothing is cut off, because half of a secret could not be redacted. */
void error_record(ErrorStyle style, int exit_status, const char *format, ...)
{
    int cause = errno;
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    if (style != ERROR_PLAIN)
        buffer_format(&text, ": %s", style == ERROR_ERRNO ? strerror(cause) : error_message());
    buffer_free(&message);
    message = text;
    status = exit_status;
    errno = cause;
}

const char *error_message(void)
{
    return message.data ? message.data : "";
}

int error_exit_status(void)
{
    return status;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(format, arguments);
    va_end(arguments);
    text = text_filter ? text_filter(text) : text;
    const char *line =
        text_format("cordon: %s\n", text_escape(text_copy(text, strnlen(text, LONGEST_LINE))));
    if (line_sink)
        line_sink(line);
    else
        write_all(STDERR_FILENO, line, strlen(line));
}

int say_error(void)
{
    say("%s", error_message());
    return status;
}

void say_through(void (*sink)(const char *line))
{
    line_sink = sink;
}

void say_filter(const char *(*filter)(const char *text))
{
    text_filter = filter;
}
