#include "monitor/net/resets.h"

#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>

#include "base/fd.h"
#include "monitor/net/outgoing.h"

enum { OFFSET_SEQUENCE = 4, OFFSET_FLAGS = 13, MOST_AT_ONCE = 1024 };

/* A raw IPv4 socket shows the IP header, which has no options in a reset; an IPv6 one does not. */
static const unsigned header_sizes[] = {sizeof(struct iphdr), 0};

static void on_reset(void *owner)
{
    Network *network = owner;
    for (size_t i = 0; i < COUNT(network->resets); i++) {
        unsigned char packet[64];
        SocketAddress from = SOCKET_ADDRESS_EMPTY;
        for (int n = 0;
             n < MOST_AT_ONCE && recvfrom(network->resets[i].fd, packet, sizeof packet, 0,
                                          &from.any, &from.length) > header_sizes[i] + 1;
             n++) {
            const unsigned char *port = packet + header_sizes[i];
            outgoing_note_refusal(network, (Endpoint){endpoint_from(&from.any).address,
                                                      (unsigned)port[0] << 8 | port[1]});
        }
    }
}

/* Only the reset that answers a SYN has these flags and no sequence number. */
static bool pass_only_refusals(int fd, unsigned header_size)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, header_size + OFFSET_FLAGS),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_RST | TH_ACK, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, header_size + OFFSET_SEQUENCE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, 64),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog program = {COUNT(code), code};
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0;
}

bool resets_begin(Network *network)
{
    for (size_t i = 0; i < COUNT(network->resets); i++) {
        Watch *watch = &network->resets[i];
        *watch = WATCH(network->supervisor->sockets[SOCKET_RAW_IPV4 + i], on_reset, network);
        if (watch->fd < 0)
            continue; /* a kernel without IPv6 */
        if (!pass_only_refusals(watch->fd, header_sizes[i]) || !loop_want(watch, EPOLLIN))
            return fail_errno("cannot watch for refused connections");
    }
    return true;
}

void resets_finish(Network *network)
{
    on_reset(network);
    for (size_t i = 0; i < COUNT(network->resets); i++)
        loop_close(&network->resets[i]);
}
