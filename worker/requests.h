/* What the gateway decides about a request and its response, in any version of HTTP. */
#pragma once

#include "ipc/gateway.h"
#include "policy/keys/http.h"
#include "worker/fields.h"

/* Where a connection leads. */
typedef struct {
    Site site;
    bool has_rules, has_secrets;
    bool is_verified; /* by TLS */
} Origin;

typedef struct {
    const char *method, *target;
    const char *authority; /* the one in the target, or HTTP/2's; or NULL */
    Fields *fields;
    /* Set by request_admit. */
    bool carries_secret;
    const char *withheld; /* the name of a secret that only the lack of TLS kept out */
} HttpRequest;

/* `spec` must last. */
void requests_prepare(const GatewaySpec *spec);
Origin origin_of(Site site);
/* Whether a Host header or a TLS server name means this origin. */
bool origin_is_named(const Origin *origin, const char *authority);

/* Why the request is refused; or NULL, with its fields now as the server is to get them. */
const char *request_admit(const Origin *origin, HttpRequest *request);
/* Likewise. */
const char *response_admit(const Origin *origin, bool carried_secret, Fields *fields);
/* Some servers read a request's trailers as if they were part of its head. */
bool request_may_end_with(const Fields *trailers);
