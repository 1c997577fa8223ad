/* The connections that the relay cannot report: to a port of the host's loopback that is not
 * granted, and all of them when the command has the host's own network. */
#pragma once

#include "monitor/net/endpoint.h"
#include "monitor/trace/calls.h"
#include "policy/grant/grant.h"

typedef struct {
    bool host_listens[1 << 16], command_binds[1 << 16];
} Ports;

typedef struct {
    Ports *ports;
    VEC(Endpoint) dialled;
    Strings names;     /* that were looked up */
    bool needs_it_all; /* something was done that no host list carries */
} Connections;

struct Tracer;
void connections_open(Connections *connections);
void connections_note(struct Tracer *tracer, const Call *call);
/* "host:port" for each connection on the host's network. False if no list would have done. */
bool connections_hosts(const Connections *connections, const Grant *grant, Strings *hosts);
