/* Links, addresses and routes in the sandbox's own network namespace. */
#pragma once

#include "launcher/confine/sandbox.h"

bool netlink_raise_loopback(Sandbox *sandbox);
