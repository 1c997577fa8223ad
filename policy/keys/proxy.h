/* The `proxy` key. Its one entry's text is "env", or the URL without its credentials. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_proxy;

typedef struct {
    const char *host; /* NULL for none */
    unsigned port;
    const char *credentials; /* as Basic sends them; or NULL */
    Strings bypassed;        /* the items of NO_PROXY */
} Proxy;

/* Sets the list to this one. Unlike policy_set, its error does not repeat a password. */
bool proxy_read(const Key *key, const char *text, Entries *list);
/* What the key's value comes to in this environment. */
bool proxy_resolve(Entries list, Proxy *proxy);
/* With a port of 0: on any port. */
bool proxy_is_bypassed(const Proxy *proxy, const char *host, unsigned port);
/* Whether programs take a proxy from this variable. */
bool proxy_is_variable(const char *name);
