/* DNS queries, which are hostile input. */
#pragma once

#include "ipc/worker_messages.h"

/* dns_read_question does this itself, unless the process is confined by then. */
bool dns_load_parser(void);
/* False unless the packet is a well-formed query with one question. */
bool dns_read_question(const unsigned char *packet, size_t length, Question *question);
