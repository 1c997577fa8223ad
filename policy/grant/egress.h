/* The ceiling's own keys about the way out: `private_networks` and `proxy`. */
#pragma once

#include "policy/grant/grant.h"
#include "policy/keys/proxy.h"

/* Records as drops the flags that a chosen ceiling does not allow. */
void egress_apply_flags(Grant *grant, const Policy *flags);
/* The proxy that this run dials through; none unless it has a host list. */
bool proxy_in_force(const Grant *grant, Proxy *proxy);
/* Whether a variable is kept from the command, which would learn of the proxy from it. */
bool egress_hides_variable(const Grant *grant, const char *name);
