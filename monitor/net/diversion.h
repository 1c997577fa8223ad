/* Hidden secrets on the host's network, where no listener can stand at a host's address.
 *
 * The command's /etc/hosts gives each name a placeholder (monitor/plan/pinned_hosts.h), and its
 * calls of connect are reported. One that is for such a host is led to the relay; the others go
 * ahead. Nothing rests on this: a connection that evades it carries only the stand-in. */
#pragma once

#include <linux/seccomp.h>

#include "monitor/net/state.h"

bool diversion_begin(Network *network);
/* For a tracer, which has the one listener if there is one. Returns whether it took the call. */
bool diversion_answer(int listener, const struct seccomp_notif *call);
void diversion_finish(void);
