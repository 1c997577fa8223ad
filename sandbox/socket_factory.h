/* A socket belongs to the namespace that it was made in, so the sandbox's first process makes them
 * and the supervisor does the rest. */
#pragma once

#include "monitor/plan/sandbox.h"

/* In the sandbox: sends the two raw sockets of knocks.c, which take a capability. */
bool workshop_open(Sandbox *sandbox);
/* In the sandbox: answers one request. False once the supervisor has gone. */
bool workshop_serve(int workshop);

/* In the supervisor. These give -1, with errno set, if there is no socket. */
int workshop_collect(int workshop);
int workshop_order(int workshop, int family, int type);
