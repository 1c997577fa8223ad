/* SIGINT, SIGTERM and SIGHUP while they are blocked. A loop that can take long calls interrupt_poll
 * at a point where it may be left, so that no phase is deaf to them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

/* Blocks the three, apart from any that the caller has ignored. */
bool interrupt_block(void);
/* Gives every signal its usual effect again. */
void interrupt_unblock(void);
/* Has interrupt_poll call `handler`, once, when a signal is `grace_ms` old. NULL takes it away,
 * and forgets the signal. */
void interrupt_handle(void (*handler)(void *owner), void *owner, int64_t grace_ms);
/* Returns the first signal that has come, or 0. It costs next to nothing without a handler. */
int interrupt_poll(void);
/* For a signal that was read from a signalfd. */
void interrupt_note(int signal);
/* Waits for poll events on `fd`, polling for interrupts meanwhile. Fails with ETIMEDOUT once
 * clock_ms has reached the deadline. */
bool interrupt_await(int fd, short events, int64_t deadline_ms);
