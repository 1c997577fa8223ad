/* One connection of the command's, as the gateway carries it. */
#pragma once

#include "worker/peer.h"
#include "worker/requests.h"

typedef struct GatewayLink GatewayLink;

typedef struct {
    void *(*open)(GatewayLink *link);
    /* Moves what it can from each peer's `in` to an `out`. Returns whether anything changed. */
    bool (*step)(GatewayLink *link);
    void (*close)(void *state);
} Protocol;

struct GatewayLink {
    uint32_t id;
    char host[HOST_MAX_LENGTH + 1];
    Origin origin;
    Peer client, server;

    enum {
        LINK_NEW,
        LINK_HELLO,            /* reading the ClientHello */
        LINK_SERVER_HANDSHAKE, /* with the protocols that it offers */
        LINK_CLIENT_HANDSHAKE, /* with the one that the server chose */
        LINK_OPEN,
        LINK_DRAINING, /* the client gets what is left in its `out`, and then the end */
        LINK_FAILED,
    } stage;
    char *failure; /* why the server is not used, which the first request is told; or NULL */
    const Protocol *protocol;
    void *state; /* the protocol's */
};

/* Where link_report sends. */
void link_report_to(int channel);
void link_report(GatewayMessage kind, GatewayNote note);
/* Tells the monitor, and returns the body of the response. `request` may be NULL. */
const char *link_refuse(const GatewayLink *link, const HttpRequest *request, const char *reason);
/* request_admit and response_admit, with their reports. They return such a body, or NULL. */
const char *link_admit_request(const GatewayLink *link, HttpRequest *request);
const char *link_admit_response(const GatewayLink *link, bool carried_secret, Fields *fields);
