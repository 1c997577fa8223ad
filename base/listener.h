/* The calls on a seccomp listener, for whichever process holds it. These report through errno. */
#pragma once

#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

enum { LISTENER_CONTINUE = INT_MIN };

/* Runs the holder on its caller's processor, which halves the round trip, but only for one who
 * waits on the listener itself. Before Linux 6.6 it does nothing. */
void listener_wake_nearby(int listener);
/* False if the caller has been killed or interrupted. */
bool listener_receive(int listener, struct seccomp_notif *call);
/* Else the caller's number may have passed to another thread. */
bool listener_is_waiting(int listener, uint64_t id);
/* `result` is the call's, a negated errno, or LISTENER_CONTINUE. */
void listener_answer(int listener, uint64_t id, int result);
/* Answers with a copy of `fd`. */
bool listener_give(int listener, uint64_t id, int fd, bool closes_on_exec);
