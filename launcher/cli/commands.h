/* The commands. Each returns cordon's exit status. */
#pragma once

#include "launcher/cli/options.h"

/* Finds the command that `words` name and runs it. */
int commands_dispatch(Strings words);

int command_run(const Options *options);
int command_explain(const Options *options);
int command_doctor(const Options *options);

/* Says the recorded error, also as a result if --json or --report asked for one. */
int command_failed(const Options *options);
/* Prints warnings and drops. Fails if there is a drop and --strict was given. */
bool announce_grant(const Options *options, const Grant *grant);
