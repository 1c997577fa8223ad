/* The sockets that the broker has made, by inode. It is not told of a close, so now and then it
 * looks which of them the command's processes still hold. */
#pragma once

#include <sys/un.h>

#include "broker/call.h"
#include "broker/place.h"

typedef enum { KIND_TCP, KIND_UDP, KIND_UNIX, KINDS } SocketKind;

typedef struct {
    struct sockaddr_un address;
    socklen_t length; /* 0 for none */
} UnixName;

/* The server's end of a TCP connection, if the command knows that server by another port. */
typedef struct {
    Place client;
    unsigned real_port; /* 0 for none */
    int family;
    ino_t inode; /* 0 until it is known */
} FarEnd;

typedef struct {
    ino_t inode; /* 0 if the slot is free */
    SocketKind kind;
    int family;
    int copy;  /* a stream's goes once it listens or connects, so the command's close is the last */
    int other; /* UDP: the other one of the pair. Unix: the file that it is bound to. Or -1 */
    bool chose_port, shares_port, is_ipv6_only;
    unsigned absences;     /* how many looks in a row have not found it */
    Place own, peer;       /* as the command sees them; port 0 for none */
    UnixName path, server; /* likewise */
    FarEnd far;
    bool is_connecting; /* TCP: a connect had to wait, and has not had its `outcome` */
    int outcome;
    struct Inbox *inbox; /* UDP's, from malloc */
} Socket;

enum { MOST_SOCKETS = 1 << 14 };

/* A socket's events carry its slot's number. */
void socket_table_begin(int events);
Socket *socket_in_slot(unsigned slot);
/* For a loop over all of them, which starts from NULL and ends with it. */
Socket *socket_after(const Socket *previous);
Socket *socket_with_inode(ino_t inode);

/* Takes over the descriptors. NULL, with errno set, if it fails. */
Socket *socket_add(SocketKind kind, int family, int copy, int other);
/* From now on the command knows it as what `fd` is. Reports through errno. */
bool socket_identify(Socket *socket, int fd);
bool socket_watch(const Socket *socket, int fd, uint32_t wanted);
void socket_unwatch(int fd);
bool socket_table_watches_any(void);
/* Forgets at once those that have been closed. Any but the caller's own may be among them. */
void socket_table_sweep(void);

/* Connects the copy without waiting. Returns 0 or a negated errno. */
int socket_connect(const Socket *socket, const void *name, socklen_t length);
/* Reports through errno. */
bool socket_read_place(const Call *call, const Socket *socket, uint64_t address, socklen_t length,
                       Place *place);
/* Writes a name as the kernel does, cut to the room that the socklen_t at `room` states. */
int socket_report(const Call *call, uint64_t address, uint64_t room, const void *name,
                  socklen_t length);
