#include "monitor/net/tunnel.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "monitor/net/denials.h"
#include "monitor/net/readers.h"

enum { REPLY_MAX_SIZE = 16 << 10, STATUS_FORBIDDEN = 403, STATUS_NEEDS_CREDENTIALS = 407 };

void tunnel_blame(const Network *network, const char *host, unsigned port, const char *why)
{
    network_warn("cannot reach %s through the proxy %s: %s", target_show(host, port).text,
                 target_show(network->proxy.host, network->proxy.port).text, why);
}

bool tunnel_request(const Network *network, int fd, const char *host, unsigned port)
{
    TargetText target = target_show(host, port);
    AUTO_BUFFER request = {0};
    buffer_format(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target.text, target.text);
    if (network->proxy.credentials)
        buffer_format(&request, "Proxy-Authorization: Basic %s\r\n", network->proxy.credentials);
    buffer_add_text(&request, "\r\n");
    return send(fd, request.data, request.length, MSG_NOSIGNAL) == (ssize_t)request.length;
}

static void blame_status(Network *network, const char *host, unsigned port, unsigned status)
{
    char why[96];
    snprintf(why, sizeof why, "it answered %u%s", status,
             status == STATUS_NEEDS_CREDENTIALS ? "; check USER:PASSWORD@ in its URL" : "");
    if (status == STATUS_FORBIDDEN)
        network_deny(network, host, port, NULL, "the proxy forbids it");
    else
        tunnel_blame(network, host, port, why);
}

TunnelState tunnel_read_reply(Network *network, int fd, const char *host, unsigned port)
{
    static char reply[REPLY_MAX_SIZE];
    Reading reading = {READING_PARTIAL};
    bool has_ended = peer_has_ended(fd);
    ssize_t length = recv(fd, reply, sizeof reply, MSG_PEEK);
    if (length < 0 && errno == EAGAIN)
        return TUNNEL_PENDING;
    if (length > 0 && !read_http(UNIT_PROXY_REPLY, reply, (size_t)length, &reading))
        return tunnel_blame(network, host, port, error_message()), TUNNEL_FAILED;
    if (reading.kind == READING_PARTIAL && length > 0 && length < REPLY_MAX_SIZE && !has_ended)
        return TUNNEL_PENDING;
    if (reading.kind != READING_WHOLE || reading.length > (uint64_t)length)
        return tunnel_blame(network, host, port, "it gave no HTTP reply"), TUNNEL_FAILED;
    if (reading.status / 100 != 2)
        return blame_status(network, host, port, reading.status), TUNNEL_FAILED;
    return recv(fd, reply, reading.length, 0) == (ssize_t)reading.length ? TUNNEL_OPEN
                                                                         : TUNNEL_FAILED;
}
