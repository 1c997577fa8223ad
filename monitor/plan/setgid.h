/* Whether a run can make a folder setgid (base/mode_calls.h). That takes the one seccomp listener
 * that the kernel allows, so it is done only where it is likelier to be needed than a listener of
 * the command's own. A setgid file is refused either way. */
#pragma once

#include "monitor/plan/trace_filter.h"

bool setgid_is_served(const Sandbox *sandbox);
/* What a traced command's lists lack. Empty `lists` stay so. */
Filters setgid_add_filter(const Sandbox *sandbox, Filters lists);
Filter setgid_filter(const Sandbox *sandbox);
/* For when the command has asked for a listener all the same. */
void setgid_warn_of_listener(const Sandbox *sandbox);
