/* DNS messages, as far as a stub resolver needs them. Queries are hostile input. */
#pragma once

#include "ipc/worker_messages.h"
#include "monitor/net/endpoint.h"

/* False unless the packet is a well-formed query with one question. The first call starts the
 * worker that parses it. If that fails, the query is dropped with a warning. */
bool dns_parse(const unsigned char *packet, size_t length, Question *question);
/* Ends that worker, if it runs. */
void dns_stop(void);
/* Writes the reply, with those of `addresses` (which may be NULL) that fit the question. */
size_t dns_reply(const Question *question, ns_rcode code, const Addresses *addresses,
                 unsigned char reply[NS_PACKETSZ]);
