#include "worker/peer.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "base/fd.h"

/* OpenSSL writes one record at a time. Told that more follow, the kernel sends several in a packet
 * and wakes their reader once. */
static bool has_more_records;

static int send_record(BIO *writer, const char *bytes, int length)
{
    const Peer *peer = openssl.BIO_get_data(writer);
    struct msghdr packet = {.msg_iov = &(struct iovec){(char *)bytes, (size_t)length},
                            .msg_iovlen = 1};
    ssize_t count = sendmsg(peer->fd, &packet, has_more_records ? MSG_MORE : 0);
    openssl.BIO_clear_retry_flags(writer);
    if (count < 0 && errno == EAGAIN)
        openssl.BIO_set_retry_write(writer);
    return (int)count;
}

static long control_writer(BIO *, int command, long, void *)
{
    return command == BIO_CTRL_FLUSH;
}

bool peer_start_tls(Peer *peer, SSL_CTX *context)
{
    static BIO_METHOD *method;
    if (!method) {
        method = must_have(openssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "records"));
        openssl.BIO_meth_set_write(method, send_record);
        openssl.BIO_meth_set_ctrl(method, control_writer);
    }
    BIO *writer = must_have(openssl.BIO_new(method));
    openssl.BIO_set_data(writer, peer);
    peer->ssl = must_have(openssl.SSL_new(context));
    openssl.SSL_set0_wbio(peer->ssl, writer);
    return openssl.SSL_set_rfd(peer->ssl, peer->fd);
}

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
    has_more_records = length > SSL3_RT_MAX_PLAIN_LENGTH;
    int count = openssl.SSL_write(peer->ssl, bytes, (int)MIN(length, SSL3_RT_MAX_PLAIN_LENGTH));
    has_more_records = false;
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
