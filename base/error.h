/* A function that can fail returns false (or NULL, or -1) after recording why, much as errno
 * works. Callers add context on the way up, and the command prints the result once. */
#pragma once

#include "base/arena.h"
#include "base/exit_status.h"

typedef enum { ERROR_PLAIN, ERROR_ERRNO, ERROR_CONTEXT } ErrorStyle;

/* Leaves errno as it was. */
void error_record(ErrorStyle style, int exit_status, const char *format, ...) PRINTF(3);
const char *error_message(void);
int error_exit_status(void);

/* A function, so that the macros below may also stand alone as statements. */
static inline bool failed(void)
{
    return false;
}
#define fail(...) fail_with(EXIT_CORDON, __VA_ARGS__)
#define fail_with(status, ...) (error_record(ERROR_PLAIN, status, __VA_ARGS__), failed())
/* Appends the description of errno. */
#define fail_errno(...) (error_record(ERROR_ERRNO, EXIT_CORDON, __VA_ARGS__), failed())
/* Puts words in front of the error already recorded. */
#define fail_in(...) (error_record(ERROR_CONTEXT, error_exit_status(), __VA_ARGS__), failed())

/* Prints one line of cordon's own on stderr, with control characters escaped. */
void say(const char *format, ...) PRINTF(1);
/* Says the recorded error and returns the exit status that goes with it. */
int say_error(void);
/* Sends what `say` prints to `sink` instead, or to stderr again if it is NULL. */
void say_through(void (*sink)(const char *line));
/* Has every later message pass through `filter` first. */
void say_filter(const char *(*filter)(const char *text));
