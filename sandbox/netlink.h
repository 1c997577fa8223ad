/* Links, addresses and routes in the sandbox's own network namespace. */
#pragma once

#include "monitor/plan/sandbox.h"

bool netlink_raise_loopback(Sandbox *sandbox);
/* For the relay: makes every address a local one, so that a listener here can stand for any host.
 */
bool netlink_route_all_to_loopback(Sandbox *sandbox);
