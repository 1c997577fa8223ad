#include "worker/peer.h"

#include <sys/socket.h>

#include "base/fd.h"

bool peer_must_wait(const Peer *peer, int result)
{
    int error = openssl.SSL_get_error(peer->ssl, result);
    openssl.ERR_clear_error();
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
}

/* These two behave as read and write do. */
static ssize_t receive(Peer *peer, char *bytes, size_t room)
{
    if (!peer->ssl)
        return read(peer->fd, bytes, room);
    int count = openssl.SSL_read(peer->ssl, bytes, (int)room);
    if (count > 0 || openssl.SSL_get_error(peer->ssl, count) == SSL_ERROR_ZERO_RETURN)
        return count > 0 ? count : 0;
    errno = peer_must_wait(peer, count) ? EAGAIN : EPROTO;
    return -1;
}

static ssize_t transmit(Peer *peer, const char *bytes, size_t length)
{
    if (!peer->ssl)
        return write(peer->fd, bytes, length);
    int count = openssl.SSL_write(peer->ssl, bytes, (int)length);
    if (count > 0)
        return count;
    errno = peer_must_wait(peer, count) ? EAGAIN : EPROTO;
    return -1;
}

bool peer_read(Peer *peer)
{
    static char chunk[PEER_BUFFER / 2];
    bool has_changed = false;
    while (peer->can_read && !peer->has_ended && peer->in.length < PEER_BUFFER) {
        ssize_t count = receive(peer, chunk, sizeof chunk);
        peer->can_read = count >= 0 || errno != EAGAIN;
        has_changed |= peer->can_read;
        if (count > 0) {
            buffer_add(&peer->in, chunk, (size_t)count);
            peer->read += (uint64_t)count;
        } else if (peer->can_read) {
            peer->has_ended = true;
            peer->is_broken = count < 0;
        }
    }
    return has_changed;
}

/* A failed write ends only this direction: the peer may have answered before it closed. */
bool peer_write(Peer *peer)
{
    size_t done = 0;
    while (peer->can_write && !peer->is_shut && done < peer->out.length) {
        ssize_t count = transmit(peer, peer->out.data + done, peer->out.length - done);
        if (count > 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            peer->can_write = false;
        else
            peer->is_shut = true;
    }
    peer->written += done;
    done = peer->is_shut ? peer->out.length : done;
    if (done)
        buffer_drop_front(&peer->out, done);
    return done;
}

void peer_shut(Peer *peer)
{
    if (peer->is_shut || peer->out.length)
        return;
    int result = peer->ssl ? openssl.SSL_shutdown(peer->ssl) : 0;
    if (result < 0 && peer_must_wait(peer, result))
        return;
    shutdown(peer->fd, SHUT_WR);
    peer->is_shut = true;
}

void peer_close(Peer *peer, bool is_reset)
{
    if (is_reset)
        setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    openssl.SSL_free(peer->ssl);
    fd_close(&peer->fd);
    buffer_free(&peer->in);
    buffer_free(&peer->out);
}
