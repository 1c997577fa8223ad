/* Receives calls from the listener. Waiting in its own ioctl, with no poll before it, saves a fifth
 * of a call's cost, but only a signal can end that wait. So SIGCHLD is let in meanwhile. It must be
 * shut out again before anything that it could interrupt: a call on a FUSE file system could fail,
 * and the gift of a descriptor could be cut short after the call counts as answered. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>

bool intake_begin(int listener);
/* False if a signal has withdrawn the call, or SIGCHLD has come. */
bool intake_receive(int listener, struct seccomp_notif *call);

/* These cost nothing if it is so already. */
bool intake_let_signal_in(void);
void intake_shut_signal_out(void);
/* Whether SIGCHLD has come in since this was last asked. */
bool intake_take_signal(void);
