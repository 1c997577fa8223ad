/* UDP among the command's own processes. A real socket could send anywhere, so the command gets one
 * of a pair of Unix sockets, and the broker carries each datagram to another such pair or, from
 * port 53 of any address, to the resolver. Nothing that the command does to its end leads
 * elsewhere. */
#pragma once

#include "broker/socket_table.h"

/* NULL, with errno set, if it fails. */
Socket *udp_make(int family);
int udp_bind(const Call *call, Socket *socket);
int udp_connect(const Call *call, Socket *socket);
/* Where the value of an option is kept, or NULL. */
int *udp_option(const Socket *socket, int level, int name);
/* The address from which it would send to `to`. */
Place udp_source(const Socket *socket, Place to);

/* `to` has port 0 for the peer. Both return a length, or a negated errno; neither waits. */
int udp_send(Socket *socket, Place to, const void *bytes, size_t length);
int udp_receive(Socket *socket, void *bytes, size_t room, bool peeks, Place *from);

/* Carries what the command has written to a connected socket. */
void udp_attend(Socket *socket);
void udp_take_answer(uint64_t asker, const void *reply, size_t length);

enum { LONGEST_UDP = 65507 };
