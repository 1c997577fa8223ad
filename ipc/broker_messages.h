/* What the broker and the monitor say to each other, and agree on. */
#pragma once

#include <netinet/in.h>
#include <stdint.h>

/* An IPv4 address is in its mapped form. */
typedef struct {
    struct in6_addr address;
    unsigned port;
} Place;

enum { LONGEST_DATAGRAM = 1024 };

/* See broker/not_root.h. */
enum { UID_IN_PLACE_OF_ROOT = 65532 };

typedef enum {
    /* To the monitor. */
    BROKER_MAY_DIAL, /* a Place; answered by BROKER_YES or BROKER_NO */
    BROKER_DIAL,     /* a Place; carries the far end of the command's connection */
    BROKER_QUERY,    /* a uint64_t that names the asker, then a DNS query */
    /* To the broker. */
    BROKER_YES,
    BROKER_NO,
    BROKER_ANSWER, /* the same number, then the reply */
} BrokerMessageKind;
