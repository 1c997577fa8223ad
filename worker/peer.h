/* One socket of a link, with or without TLS, and the bytes on their way from and to it. */
#pragma once

#include "base/buffer.h"
#include "worker/libraries.h"

/* Nothing more is read for, or made for, a buffer that holds this much. */
enum { PEER_BUFFER = 128 << 10 };

typedef struct {
    int fd;
    SSL *ssl; /* or NULL */
    Buffer in, out;
    bool can_read, can_write; /* until the socket says otherwise; its next event sets them again */
    bool has_ended;           /* no more will come from it */
    bool is_broken;           /* and that was no orderly end */
    bool is_shut;             /* no more can go to it */
    uint64_t read, written;
} Peer;

/* The peer must not move afterwards. */
bool peer_start_tls(Peer *peer, SSL_CTX *context);
/* These return whether anything changed. */
bool peer_read(Peer *peer);
bool peer_write(Peer *peer);
/* Ends the stream to it, once `out` has gone. */
void peer_shut(Peer *peer);
/* With `is_reset`, the other side cannot take a part for the whole. */
void peer_close(Peer *peer, bool is_reset);

static inline bool peer_has_room(const Peer *peer)
{
    return peer->out.length < PEER_BUFFER;
}
/* Whether a call to OpenSSL that returned `result` only has to wait for the socket. */
bool peer_must_wait(const Peer *peer, int result);
