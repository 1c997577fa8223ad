/* New pseudo-terminals. They lie among the host's, which one Landlock rule would open too, so only
 * the broker has that rule. */
#pragma once

#include "broker/lookup.h"

/* Before the standard descriptors are closed: the terminals among them count as the command's. */
void terminals_begin(void);
/* Whether an open might concern one, going by its text alone. */
bool terminals_may_be_named(const char *path);
/* Whether it is the multiplexer, or one of the command's terminals. */
bool terminals_include(const Found *found);
/* The link by which to open what was found: for /dev/tty, the caller's own. NULL, with errno, for
 * a terminal that is not the command's. */
const char *terminals_link(const Call *call, const Found *found, bool is_granted);
/* After the broker has opened `fd`: if that made a terminal, it is the command's. */
bool terminals_note(const Found *found, int fd);
/* The path of the terminal whose master the caller holds as its first argument, or NULL. */
const char *terminals_peer(const Call *call);
