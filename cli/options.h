/* The command line. One table describes each option, for both parsing and help. */
#pragma once

#include "cli/option_table.h"

/* With `command_follows`, options end at the first other word. Parsing goes on after an error, so
 * that a later --json still shapes how the first error is reported. */
bool options_parse(Strings words, unsigned groups, bool command_follows, Options *options);
void options_print_help(unsigned groups);
