/* The command's own listening sockets. Each really listens on a spare port of the host's loopback,
 * so the command's ports are its own: it can neither take one of the host's nor find one taken. */
#pragma once

#include "broker/place.h"
#include "ipc/spec.h"

typedef struct {
    ino_t inode;
    int family;
    Place place; /* as the command sees it */
    bool takes_ipv4;
    unsigned real_port;
    int watch; /* tells whether it still listens, without keeping it open */
} Server;

/* Each lasts until the next call here. NULL if there is none. */
const Server *servers_reached_at(Place place);
const Server *servers_with_inode(ino_t inode);

/* A port that is free for the host and for the command, or 0 with errno set. */
unsigned servers_spare_port(int family);
/* Whether one of them keeps `fd` from being bound to `place`. */
bool servers_are_in_the_way(int fd, Place place);
/* Binds `fd` and has it listen. With `is_public`, that is on the very port. Reports through errno.
 */
bool servers_add(int fd, Server server, int backlog, bool is_public);
