#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"

static _Thread_local char message[2048];
static _Thread_local int status = EXIT_CORDON;
static void (*line_sink)(const char *line);
static const char *(*text_filter)(const char *text);

void error_record(ErrorStyle style, int exit_status, const char *format, ...)
{
    int cause = errno;
    AUTO_BUFFER text = {0};
    char start[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);
    buffer_add_text(&text, start);
    if (style != ERROR_PLAIN)
        buffer_format(&text, ": %s", style == ERROR_ERRNO ? strerror(cause) : message);
    snprintf(message, sizeof message, "%s", text.data);
    status = exit_status;
    errno = cause;
}

const char *error_message(void)
{
    return message;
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
    const char *line =
        text_format("cordon: %s\n", text_escape(text_filter ? text_filter(text) : text));
    if (line_sink)
        line_sink(line);
    else
        write_all(STDERR_FILENO, line, strlen(line));
}

int say_error(void)
{
    say("%s", message);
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
