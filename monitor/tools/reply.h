/* Bounds what a file tool prints. */
#pragma once

#include "monitor/tools/tools.h"

/* Adds the text of one item and returns true, or sets `cut` if --limit or max_output is reached.
 * The text is already redacted, so that no cut can leave a piece of a secret. */
bool reply_add(Tool *tool, int64_t default_limit, const char *text);
/* A file's name or path, redacted and unable to break a line. */
const char *reply_name(const Tool *tool, const char *name);
/* A real path as the caller would give it to the next tool. */
const char *reply_path(const Tool *tool, const char *real);
/* Adds a note such as "binary files skipped: 2", unless the count is 0. */
void reply_count(Tool *tool, const char *what, size_t count);
/* Prints the reply in one of its forms. */
void reply_print(Tool *tool, bool as_json);
