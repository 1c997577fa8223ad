/* The part of the shell's language that starts one program. Nothing here looks at the disk. */
#pragma once

#include "policy/sources/invocation.h"

/* Reads one simple command, optionally after `cd DIR &&`, into `call`. `parameters` are $0, $1 and
 * so on. Other variables than those, HOME and PWD stay as written. False for any other line. */
bool shell_line_read(const char *line, Strings parameters, Invocation *call);
/* Whether the text starts with NAME=. */
bool shell_is_assignment(const char *text);
