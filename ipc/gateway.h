/* What the monitor and the gateway say to each other. The gateway is the worker that ends TLS and
 * reads HTTP. Unlike the others it is sent secrets, and speaks without being asked. */
#pragma once

#include "ipc/wire.h"

typedef struct {
    const char *name, *value, *stand_in;
    Strings sites, headers;
} GatewaySecret;

/* The body of the set-up message. */
typedef struct {
    VEC(GatewaySecret) secrets;
    VEC(Strings) rule_lists;
} GatewaySpec;

typedef enum {
    /* To the gateway. */
    GATEWAY_ROOTS,           /* the host's trusted certificates, as PEM; before they are needed */
    GATEWAY_MAKE_JAVA_STORE, /* carries a store to add to; without one, the roots are taken */
    GATEWAY_CLIENT,          /* carries the command's socket */
    GATEWAY_SERVER,          /* carries its peer's, and a GatewayNote with the id, host and port */
    GATEWAY_FINISH,          /* the command has ended */
    /* From it. The first two come before the command starts; the others hold a GatewayNote. */
    GATEWAY_AUTHORITY,  /* the certificate, as PEM */
    GATEWAY_JAVA_STORE, /* one for each that was asked for; empty if its file was unreadable */
    GATEWAY_REFUSED,    /* a request, as `subject`, and why, as `text` */
    GATEWAY_UNRULED,    /* the same, where a rule would allow it */
    GATEWAY_WARNING,    /* `text` */
    GATEWAY_CLOSED,     /* the id and the counts */
} GatewayMessage;

typedef struct {
    uint32_t id, port;
    uint64_t sent, received;
    const char *subject, *text;
} GatewayNote;

enum { GATEWAY_MOST_LINKS = 4096, GATEWAY_LARGEST_STORE = 4 << 20 };

void wire_gateway_spec(Wire *wire, GatewaySpec *spec);
void wire_gateway_note(Wire *wire, GatewayNote *note);
