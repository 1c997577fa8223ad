/* The command's sockets. The broker makes each one, and connects or binds its own copy; tcp.h,
 * udp.h and unix.h say why a call on any other socket may continue, even if one of these is swapped
 * in. */
#pragma once

#include "broker/socket_table.h"
#include "ipc/spec.h"

/* In the epoll set `events`, numbers below MOST_SOCKETS are kept for sockets_attend. */
void sockets_begin(const SandboxSpec *sandbox, int events, int monitor);
void sockets_attend(unsigned event);

/* -ENOSYS if `number` is not one of its calls. */
int sockets_handle(const Call *call, int number);
