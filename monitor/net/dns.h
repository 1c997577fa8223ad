/* DNS messages, as far as a stub resolver needs them. Queries are hostile input. */
#pragma once

#include <arpa/nameser.h>

#include "monitor/net/endpoint.h"

typedef struct {
    char name[NS_MAXDNAME]; /* in lower case; empty if it is no host name */
    unsigned type;
    unsigned char
        start[NS_HFIXEDSZ + NS_MAXCDNAME + NS_QFIXEDSZ]; /* header and question, to echo */
    size_t start_length;
} Question;

/* dns_parse does this itself; calling it first gives a failure its cause. */
bool dns_load_parser(void);
/* False unless the packet is a well-formed query with one question. */
bool dns_parse(const unsigned char *packet, size_t length, Question *question);
/* Writes the reply, with those of `addresses` (which may be NULL) that fit the question. */
size_t dns_reply(const Question *question, ns_rcode code, const Addresses *addresses,
                 unsigned char reply[NS_PACKETSZ]);
