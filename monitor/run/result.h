/* What a run tells its caller at the end. docs/result.schema.json describes the JSON. */
#pragma once

#include "monitor/run/run.h"

/* The result as it stands, redacted, without the command's output. */
cJSON *result_json(const Run *run);
/* Says what the exit status alone does not, writes the result wherever it was asked for, and
 * returns the exit status. */
int result_conclude(Run *run);
/* For say_through: gives up on a stalled stderr, which must not hold up the run or cordon's exit.
 */
void result_say_without_waiting(const char *line);
