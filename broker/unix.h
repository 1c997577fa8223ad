/* Unix sockets. Their paths are looked up and judged like any other, and the abstract names of
 * servers are the run's own, as in a network namespace.
 *
 * From Linux 7.1, Landlock keeps the command and the broker from the host's sockets. Before that
 * the broker does: it connects only to a file that it has bound, no connect continues, and there
 * are no datagram sockets, which could send to any name. */
#pragma once

#include "broker/waiting.h"
#include "ipc/spec.h"

void unix_begin(const SandboxSpec *sandbox);
/* NULL, with errno set, if it fails. */
Socket *unix_make(int type, int protocol);
SocketHandler unix_bind, unix_listen, unix_connect, unix_own_name, unix_peer_name;
/* These two get no socket. */
SocketHandler unix_make_pair, unix_connect_other;
