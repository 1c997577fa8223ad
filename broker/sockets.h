/* The command's IP sockets. The broker makes each one, and connects or binds its own copy.
 *
 * A TCP socket is tied to the loopback device, and Landlock lets the command neither bind nor
 * connect it. So a call on any other socket may continue, even if a TCP one is swapped in.
 * A UDP socket could send anywhere, so in its place the command gets one of a pair of Unix sockets,
 * which leads to the resolver and nowhere else. */
#pragma once

#include "broker/call.h"
#include "ipc/spec.h"

/* In the epoll set `broker_events`, numbers below this are kept for sockets_attend. */
enum { SOCKETS_EVENTS = 4096 };
void sockets_begin(const SandboxSpec *sandbox, int broker_events, int monitor);
void sockets_attend(unsigned event);
void sockets_hear_monitor(void);

int sockets_make(const Call *call);
int sockets_bind(const Call *call);
int sockets_listen(const Call *call);
int sockets_connect(const Call *call);
int sockets_own_name(const Call *call);
int sockets_peer_name(const Call *call);
