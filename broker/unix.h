/* Unix sockets. Their paths are looked up and judged like any other, and the abstract names of
 * servers are the run's own, as in a network namespace.
 *
 * From Linux 7.1, Landlock keeps the command and the broker from the host's sockets. Before that
 * the broker does: it connects only to a file that it has bound or that is granted, no connect
 * continues, and there are no datagram sockets, which could send to any name. With the host's
 * network a connect must continue, so there the command holds a dummy, which is connected already,
 * until the real socket listens or is connected and so can reach nothing else. */
#pragma once

#include "broker/waiting.h"
#include "ipc/spec.h"

void unix_begin(const SandboxSpec *sandbox);
/* NULL, with errno set, if it fails. */
Socket *unix_make(int type, int protocol);
/* Answers the call of socket. */
int unix_hand_out(const Call *call, Socket *socket, bool closes_on_exec);
SocketHandler unix_bind, unix_listen, unix_connect, unix_own_name, unix_peer_name;
/* Answers getsockname, for a socket that the broker has not made. */
int unix_accepted_name(const Call *call, ino_t inode);
/* These two get no socket. */
SocketHandler unix_make_pair, unix_connect_other;
