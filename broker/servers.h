/* The command's own listening sockets. Each really listens on a spare port of the host's loopback,
 * so the command's ports are its own: it can neither take one of the host's nor find one taken.
 * SO_REUSEPORT is only imitated, or a server of the host could be in the same group. */
#pragma once

#include "broker/place.h"
#include "ipc/spec.h"

typedef struct {
    ino_t inode;
    int family;
    Place place; /* as the command sees it */
    bool takes_ipv4, shares_port;
    uint64_t turn; /* when it last had a connection */
    unsigned real_port;
    int watch; /* tells whether it still listens, without keeping it open */
} Server;

enum { OPTION_PORT_RANGE = 51 }; /* IP_LOCAL_PORT_RANGE, newer than some headers */

void servers_begin(uint32_t spare_ports);
/* A TCP socket for which the kernel chooses none but those ports, or -1 with errno set. */
int servers_socket(int family);

/* Each lasts until the next call here. NULL if there is none. */
const Server *servers_reached_at(Place place);
const Server *servers_with_inode(ino_t inode);

/* A port that is free for the host and for the command, or 0 with errno set. */
unsigned servers_spare_port(int family);
bool servers_overlap(Server one, Server other);
bool servers_are_in_the_way(Server wanted);
/* Binds `fd` and has it listen. With `is_public`, that is on the very port, for the first of
 * those that share it. Reports through errno. */
bool servers_add(int fd, Server server, int backlog, bool is_public);
