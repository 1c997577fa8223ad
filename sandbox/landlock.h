#pragma once

#include "sandbox/confinement.h"

/* These three do nothing where Landlock is not used. */
bool landlock_begin(Confinement *state);
/* Allows `ops` at and below the file or folder `fd`. Reports through errno. */
bool landlock_allow(const Confinement *state, int fd, unsigned ops);
/* The same, for a caller that knows the file's type. */
bool landlock_allow_typed(const Confinement *state, int fd, mode_t type, unsigned ops);
/* The same, but only the broker gets those in `withheld`. */
bool landlock_allow_withholding(const Confinement *state, int fd, unsigned ops, unsigned withheld);
bool landlock_enforce(Confinement *state);
/* Lets this process signal only its descendants, where the kernel can. */
bool landlock_fence_signals(Confinement *state);
/* The command's own layer, from which the broker cannot be traced or signalled. It lacks what is
 * withheld, and without the host's network only the broker may bind or connect a TCP socket. */
bool landlock_fence_off_broker(Confinement *state);
