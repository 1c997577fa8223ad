#include "worker/requests.h"

#include "worker/swap.h"

typedef struct {
    const GatewaySecret *secret;
    Sites sites;
} Binding;

static VEC(Binding) bindings;
static HttpLists lists;

/* Frameworks take these for the request's method, path or host. */
static const char *const method_overrides[] = {"x-http-method-override", "x-http-method",
                                               "x-method-override"};
static const char *const path_overrides[] = {"x-original-url", "x-rewrite-url"};
/* A response that is compressed cannot be scrubbed. */
static const char *const compressions[] = {"accept-encoding", "grpc-accept-encoding",
                                           "connect-accept-encoding", "sec-websocket-extensions"};

static const char *const encodings[] = {"content-encoding", "grpc-encoding",
                                        "connect-content-encoding"};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (field_is(name, names[i]))
            return true;
    return false;
}
#define IS_AMONG(name, names) is_among(name, names, COUNT(names))

void requests_prepare(const GatewaySpec *spec)
{
    bindings = (__typeof__(bindings)){0};
    lists = (HttpLists){0};
    swap_forget_all();
    EACH (secret, spec->secrets) {
        Binding binding = {secret};
        Site site;
        EACH (text, secret->sites)
            if (site_parse(*text, &site))
                PUSH(binding.sites, site);
        PUSH(bindings, binding);
        swap_learn(secret);
    }
    EACH (rules, spec->rule_lists)
        PUSH(lists, http_rules_of(*rules));
}

Origin origin_of(Site site)
{
    Origin origin = {site, http_governs(lists, site)};
    EACH (binding, bindings)
        origin.has_secrets |= sites_cover(binding->sites, site);
    return origin;
}

bool origin_is_named(const Origin *origin, const char *authority)
{
    Site named;
    return !strchr(authority, '*') && site_parse(authority, &named) &&
           site_covers(named, origin->site);
}

static const char *judge_field(const Origin *origin, const HttpRequest *request, const char *name)
{
    const char *value = field_value(name);
    if (field_is(name, "host") && !origin_is_named(origin, value))
        return text_format("its Host is %.255s, which is not this connection's", value);
    if (origin->has_rules && IS_AMONG(name, path_overrides))
        return text_format("%s would get around the `http` rules", name);
    if (origin->has_rules && IS_AMONG(name, method_overrides) &&
        http_objection(lists, origin->site, value, request->target))
        return text_format("no `http` rule allows the method in %s", name);
    return NULL;
}

static const char *judge(const Origin *origin, const HttpRequest *request)
{
    const char *objection = NULL;
    if (request->authority && !origin_is_named(origin, request->authority))
        return text_format("its Host is %.255s, which is not this connection's",
                           request->authority);
    EACH_FIELD(name, request->fields)
    if ((objection = judge_field(origin, request, name)))
        return objection;
    return http_objection(lists, origin->site, request->method, request->target);
}

static void add_with_secrets(const Origin *origin, HttpRequest *request, const char *name,
                             Fields *out)
{
    AUTO_BUFFER value = {0};
    bool is_safe = origin->is_verified || host_is_loopback(origin->site.host);
    buffer_add_text(&value, field_value(name));
    EACH (binding, bindings) {
        const GatewaySecret *secret = binding->secret;
        if (!is_among(name, secret->headers.at, secret->headers.count) ||
            !sites_cover(binding->sites, origin->site) || !swap_in(secret, &value))
            continue;
        request->carries_secret = is_safe;
        request->withheld = is_safe ? NULL : secret->name;
    }
    fields_add(out, name, is_safe ? value.data : field_value(name));
}

const char *request_admit(const Origin *origin, HttpRequest *request)
{
    const char *objection = judge(origin, request);
    Fields sent = {0};
    if (objection || !origin->has_secrets)
        return objection;
    EACH_FIELD(name, request->fields)
    if (!IS_AMONG(name, compressions))
        add_with_secrets(origin, request, name, &sent);
    fields_add(&sent, "accept-encoding", "identity");
    buffer_free(request->fields);
    *request->fields = sent;
    return NULL;
}

const char *response_admit(const Origin *origin, bool carried_secret, Fields *fields)
{
    EACH_FIELD(name, fields)
    {
        const char *value = field_value(name);
        if (carried_secret && *value &&
            ((IS_AMONG(name, encodings) && !field_is(value, "identity")) ||
             (field_is(name, "transfer-encoding") && !field_is(value, "chunked"))))
            return "the server compressed its response, so it cannot be checked for the secret; "
                   "if the client compresses its requests, turn that off";
    }
    if (origin->has_secrets)
        swap_out(fields->data, fields->length);
    return NULL;
}

bool request_may_end_with(const Fields *trailers)
{
    static const char *const framing[] = {"host", "content-length", "transfer-encoding"};
    EACH_FIELD(name, trailers)
    if (IS_AMONG(name, framing) || IS_AMONG(name, method_overrides) ||
        IS_AMONG(name, path_overrides))
        return false;
    return true;
}
