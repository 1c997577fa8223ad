/* A ceiling may let one command publish a port, and another reach it as the host's. */
#pragma once

#include "policy/grant/grant.h"

/* A bare command asks for both, and can have only one: the one that its flags name, or else the
 * host's port if something listens there. */
void shared_ports_settle(Grant *grant, const Policy *flags);
