/* cordon's private state folder. */
#pragma once

#include "base/json.h"

/* Opens the folder `name` ("." for the top) in it. Without `create`, a missing one gives ENOENT. */
int state_open(const char *name, bool create);
/* Creates and opens it, and holds it against other cordons until the descriptor is closed. */
int state_lock(const char *name);
const char *state_path(const char *name);
/* Reads a stored JSON object and checks that this version of cordon knows its format. */
cJSON *state_read(int folder, const char *name, const char *shown_as);
/* The same for a format that has had several versions. */
cJSON *state_read_version(int folder, const char *name, const char *shown_as, int newest);
/* Whether `text` could be an id that cordon gave out, and so is safe as a file name. */
bool state_is_id(const char *text);
