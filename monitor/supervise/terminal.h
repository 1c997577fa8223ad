/* The caller's terminal. The command normally shares it, as a member of cordon's own job, so keys,
 * resizing and /dev/tty work as they do for any program. This only tidies up around that. */
#pragma once

#include <stdbool.h>
#include <termios.h>

typedef struct {
    int fd; /* -1 if there is no controlling terminal */
    bool has_modes;
    struct termios modes; /* as the caller left them */
} Terminal;

void terminal_open(Terminal *terminal);
bool terminal_is_ours(const Terminal *terminal);
/* Stops cordon's job as the command has stopped, and returns when it is continued. */
void terminal_suspend(Terminal *terminal);
/* Takes the terminal back from processes that are gone, and restores its modes. */
void terminal_restore(const Terminal *terminal, bool command_was_cut_short);
