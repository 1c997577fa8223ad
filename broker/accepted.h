/* A socket that a server accepts has the spare port on which that really listens, and the broker
 * has no copy of it. The kernel's socket diagnostics tell which client's it is. */
#pragma once

#include "broker/socket_table.h"

/* The command's own client at the other end of the socket with this inode, or NULL. */
const Socket *accepted_from(ino_t inode);
/* The same for a Unix socket, which has the name that the broker bound its server by. */
const Socket *accepted_from_unix(ino_t inode);
