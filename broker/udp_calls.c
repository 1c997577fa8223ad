#include "broker/udp_calls.h"

#include <errno.h>
#include <sys/param.h>

#include "broker/udp.h"

enum { MOST_PIECES = 1024, MOST_MESSAGES = 1024 };

/* Their pointers are the command's. */
static struct iovec pieces[MOST_PIECES];
static struct msghdr header;

static bool read_header(const Call *call, uint64_t address)
{
    if (!call_read(call, address, &header, sizeof header))
        return false;
    errno = EMSGSIZE;
    return header.msg_iovlen <= MOST_PIECES &&
           call_read(call, (uintptr_t)header.msg_iov, pieces, header.msg_iovlen * sizeof *pieces);
}

/* From the arguments of sendto or recvfrom. */
static void make_header(const Call *call)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    pieces[0] = (struct iovec){(void *)call->arguments[1], call->arguments[2]};
    header = (struct msghdr){(void *)call->arguments[4], (socklen_t)call->arguments[5], NULL, 1};
    /* NOLINTEND(performance-no-int-to-ptr) */
}

static int send_one(const Call *call, Socket *socket)
{
    static char bytes[LONGEST_UDP];
    size_t length = 0;
    Place to = {0};
    if (header.msg_name && header.msg_namelen) {
        if (!socket_read_place(call, socket, (uintptr_t)header.msg_name, header.msg_namelen, &to))
            return -errno;
        if (!to.port)
            return -EINVAL;
    }
    for (const struct iovec *piece = pieces; piece < pieces + header.msg_iovlen; piece++) {
        if (piece->iov_len > sizeof bytes - length)
            return -EMSGSIZE;
        if (!call_read(call, (uintptr_t)piece->iov_base, bytes + length, piece->iov_len))
            return -errno;
        length += piece->iov_len;
    }
    return udp_send(socket, to, bytes, length);
}

/* The sender's length goes to `name_room`. Sets the header's flags. */
static int receive_one(const Call *call, Socket *socket, uint64_t flags, uint64_t name_room)
{
    static char bytes[LONGEST_UDP];
    Place from;
    Name name;
    int length = flags & MSG_ERRQUEUE
                     ? -EAGAIN
                     : udp_receive(socket, bytes, sizeof bytes, flags & MSG_PEEK, &from);
    if (length < 0)
        return length;
    size_t done = 0;
    for (const struct iovec *piece = pieces; piece < pieces + header.msg_iovlen; piece++) {
        size_t part = MIN(piece->iov_len, (size_t)length - done);
        if (!call_write(call, (uintptr_t)piece->iov_base, bytes + done, part))
            return -errno;
        done += part;
    }
    header.msg_flags = done < (size_t)length ? MSG_TRUNC : 0;
    if (header.msg_name && socket_report(call, (uintptr_t)header.msg_name, name_room, &name,
                                         place_name(from, socket->family, &name)) < 0)
        return -errno;
    return flags & MSG_TRUNC ? length : (int)done;
}

static int send_message(const Call *call, Socket *socket, uint64_t address, uint64_t)
{
    return read_header(call, address) ? send_one(call, socket) : -errno;
}

static int receive_message(const Call *call, Socket *socket, uint64_t address, uint64_t flags)
{
    if (!read_header(call, address))
        return -errno;
    int length = receive_one(call, socket, flags, address + offsetof(struct msghdr, msg_namelen));
    size_t start = offsetof(struct msghdr, msg_controllen);
    header.msg_controllen = 0;
    return length < 0 ||
                   call_write(call, address + start, (char *)&header + start, sizeof header - start)
               ? length
               : -errno;
}

static int each_message(const Call *call, Socket *socket, typeof(send_message) *move)
{
    int done = 0;
    for (; (unsigned)done < MIN((unsigned)call->arguments[2], MOST_MESSAGES); done++) {
        uint64_t address = call->arguments[1] + (size_t)done * sizeof(struct mmsghdr);
        int length = move(call, socket, address, call->arguments[3]);
        if (length < 0)
            return done ? done : length;
        if (!call_write(call, address + offsetof(struct mmsghdr, msg_len), &length, sizeof length))
            return -errno;
    }
    return done;
}

/* Each first carries what was written earlier, to keep the order. */
int udp_sendto(const Call *call, Socket *socket)
{
    udp_attend(socket);
    make_header(call);
    return send_one(call, socket);
}

int udp_sendmsg(const Call *call, Socket *socket)
{
    udp_attend(socket);
    return send_message(call, socket, call->arguments[1], 0);
}

int udp_sendmmsg(const Call *call, Socket *socket)
{
    udp_attend(socket);
    return each_message(call, socket, send_message);
}

static int or_wait(int result, const Call *call, Socket *socket, SocketHandler *again, int flags)
{
    return result == -EAGAIN && !(call->arguments[flags] & (MSG_DONTWAIT | MSG_ERRQUEUE))
               ? waiting_block(call, socket, again, SO_RCVTIMEO)
               : result;
}

int udp_recvfrom(const Call *call, Socket *socket)
{
    make_header(call);
    return or_wait(receive_one(call, socket, call->arguments[3], call->arguments[5]), call, socket,
                   udp_recvfrom, 3);
}

int udp_recvmsg(const Call *call, Socket *socket)
{
    return or_wait(receive_message(call, socket, call->arguments[1], call->arguments[2]), call,
                   socket, udp_recvmsg, 2);
}

/* Always as with MSG_WAITFORONE. */
int udp_recvmmsg(const Call *call, Socket *socket)
{
    return or_wait(each_message(call, socket, receive_message), call, socket, udp_recvmmsg, 3);
}
