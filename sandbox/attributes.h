/* Changes of mode and owner that a fixed list of system calls would answer wrongly.
 *
 * A setgid folder is harmless and a setgid file is not, but a filter cannot tell them apart. So a
 * chmod with that bit goes to init, which has the command's own rights, and which makes the change
 * itself if what it has opened is a folder.
 *
 * A chown to another user fails with EINVAL in a user namespace. It gets the usual EPERM, which
 * fakeroot and others pass over. */
#pragma once

#include "sandbox/confinement.h"

typedef struct {
    int fd; /* to poll: a socket until the listener has come through it; -1 for nothing */
    bool is_listener;
} AttributeServer;

/* In init, before the command is forked. */
bool attributes_prepare(Confinement *state, AttributeServer *server);
/* In the command. Where it cannot have a listener, the setgid bit is refused for folders too. */
bool attributes_filter(Confinement *state);
/* In init, when `fd` has these poll events. */
void attributes_serve(AttributeServer *server, short events);
