/* A TCP socket is tied to the loopback device, and Landlock lets the command neither bind nor
 * connect it. The broker does both on its copy: to a server of the command's, or to the relay. */
#pragma once

#include "broker/waiting.h"
#include "ipc/spec.h"

void tcp_begin(const SandboxSpec *sandbox);
/* NULL, with errno set, if it fails. */
Socket *tcp_make(int family);
SocketHandler tcp_bind, tcp_listen, tcp_connect;
/* Ends a connect that had to wait. */
void tcp_attend(Socket *socket);
