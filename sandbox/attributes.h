/* Init's side of base/mode_calls.h. It has the command's own rights. */
#pragma once

#include "sandbox/confinement.h"

typedef struct {
    int fd; /* to poll: a socket until the listener has come through it; -1 for nothing */
    bool is_listener, has_refused_listener;
    const Confinement *state;
} AttributeServer;

/* In init, before the command is forked. */
bool attributes_prepare(Confinement *state, AttributeServer *server);
/* In the command. Where it cannot have a listener, the setgid bit is refused for folders too. */
bool attributes_filter(Confinement *state);
/* In init, when `fd` has these poll events. */
void attributes_serve(AttributeServer *server, short events);
