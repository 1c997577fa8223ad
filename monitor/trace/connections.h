/* The connections that the relay cannot report: to a port of the host's loopback that is not
 * granted, and all of them when the command has the host's own network. */
#pragma once

#include "monitor/trace/state.h"

void connections_open(Connections *connections);
void connections_note(Tracer *tracer, const Call *call);
/* "host:port" for each connection on the host's network. False, with a warning that says why, if no
 * list would have done. */
bool connections_hosts(const Connections *connections, const Grant *grant, Strings *hosts);
