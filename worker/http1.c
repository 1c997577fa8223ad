/* HTTP/1.1, one exchange at a time. Every head and every chunk is written afresh from what the
 * parser made of it, so the server cannot read a message differently from the gateway. */
#include <ctype.h>

#include "worker/protocols.h"
#include "worker/swap.h"

/* The messages that go one way. */
typedef struct {
    http_parser parser;
    GatewayLink *link;
    Peer *from, *to;
    Buffer start; /* the target, or the words after the status */
    Fields fields;
    enum { AT_HEAD, IN_BODY, AT_END } place;
    bool is_in_value, is_chunked;
} Flow;

typedef struct {
    Flow request, response;
    Scrubber scrubber;
    bool is_awaiting; /* a request has gone out, and its response has not ended */
    bool is_head, wants_websocket, carries_secret;
} Exchange;

static Exchange *exchange_of(const Flow *flow)
{
    return flow->link->state;
}

/* Answers in the server's place, unless part of a response has gone out. Returns an error for the
 * parser. */
static int answer(GatewayLink *link, const char *status, const char *body)
{
    const Exchange *exchange = link->state;
    if (exchange->response.place == AT_HEAD)
        buffer_format(&link->client.out,
                      "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                      "Connection: close\r\n\r\n%s",
                      status, strlen(body), exchange->is_head ? "" : body);
    link->stage = exchange->response.place == AT_HEAD ? LINK_DRAINING : LINK_FAILED;
    return -1;
}

static int reject(Flow *flow, const char *status, const char *fault)
{
    bool is_request = flow->parser.type == HTTP_REQUEST;
    const char *reason =
        text_format("malformed %s: %s", is_request ? "request" : "response", fault);
    return answer(flow->link, is_request ? status : "502 Bad Gateway",
                  link_refuse(flow->link, NULL, reason));
}

static int reject_as_bad(Flow *flow, const char *fault)
{
    return reject(flow, "400 Bad Request", fault);
}

static int on_start(http_parser *parser, const char *bytes, size_t length)
{
    buffer_add(&((Flow *)parser->data)->start, bytes, length);
    return 0;
}

/* The parser leaves the blanks after a value. A NUL comes before it, and stops this. */
static void trim_value(Flow *flow)
{
    Fields *fields = &flow->fields;
    while (flow->is_in_value && isblank((unsigned char)fields->data[fields->length - 1]))
        buffer_truncate(fields, fields->length - 1);
}

static int add_to_field(Flow *flow, bool is_value, const char *bytes, size_t length)
{
    if (!is_value)
        trim_value(flow);
    if (flow->is_in_value != is_value)
        buffer_add(&flow->fields, "", 1);
    flow->is_in_value = is_value;
    buffer_add(&flow->fields, bytes, length);
    return memchr(bytes, '\0', length) || memchr(bytes, '\r', length) ||
           memchr(bytes, '\n', length) || flow->fields.length > LARGEST_HEAD;
}

static int on_name(http_parser *parser, const char *bytes, size_t length)
{
    return add_to_field(parser->data, false, bytes, length);
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
    return add_to_field(parser->data, true, bytes, length);
}

static bool end_fields(Flow *flow)
{
    trim_value(flow);
    if (flow->fields.length)
        buffer_add(&flow->fields, "\0", flow->is_in_value ? 1 : 2);
    flow->is_in_value = false;
    EACH_FIELD(name, &flow->fields)
    if (!http_is_token(name))
        return false;
    return true;
}

static void send_fields(Flow *flow, bool may_upgrade)
{
    Buffer *out = &flow->to->out;
    EACH_FIELD(name, &flow->fields)
    {
        if (!may_upgrade && field_is(name, "upgrade"))
            continue;
        buffer_add_text(out, name);
        buffer_add_text(out, ": ");
        buffer_add_text(out, field_value(name));
        buffer_add_text(out, "\r\n");
    }
    buffer_add_text(out, "\r\n");
    buffer_truncate(&flow->fields, 0);
}

static const char *framing_fault(Flow *flow)
{
    const http_parser *parser = &flow->parser;
    if (!end_fields(flow))
        return "a header's name is not a token";
    const Fields *fields = &flow->fields;
    const char *coding = fields_find(fields, "transfer-encoding");
    if (parser->http_major != 1 || parser->http_minor > 1)
        return "it is not HTTP/1.0 or 1.1";
    if (fields_count(fields, "transfer-encoding") + fields_count(fields, "content-length") > 1)
        return "its length is given twice";
    if (coding && (!field_is(coding, "chunked") || !parser->http_minor))
        return "its Transfer-Encoding is not plain chunked";
    if (parser->type == HTTP_REQUEST && fields_count(fields, "host") != 1 &&
        (parser->http_minor || fields_find(fields, "host")))
        return "it needs exactly one Host";
    return NULL;
}

/* A target may be a whole URL, of which the server gets the path. */
static void split_target(HttpRequest *request)
{
    const char *target = request->target, *authority = strstr(target, "://");
    if (*target == '/' || !authority)
        return;
    authority += strlen("://");
    const char *path = authority + strcspn(authority, "/?");
    request->authority = text_copy(authority, (size_t)(path - authority));
    request->target = text_format("%s%s", *path == '/' ? "" : "/", path);
}

static int on_request_head(Flow *flow)
{
    Exchange *exchange = exchange_of(flow);
    HttpRequest request = {http1.http_method_str(flow->parser.method), flow->start.data,
                           .fields = &flow->fields};
    const char *upgrade = fields_find(&flow->fields, "upgrade");
    exchange->is_head = flow->parser.method == HTTP_HEAD;
    exchange->wants_websocket =
        upgrade && field_is(upgrade, "websocket") && fields_count(&flow->fields, "upgrade") == 1;
    if (flow->link->failure)
        return answer(flow->link, "502 Bad Gateway", flow->link->failure);
    if (strpbrk(request.target, "\t\f"))
        return reject_as_bad(flow, "its target holds a blank");
    split_target(&request);
    const char *refusal = link_admit_request(flow->link, &request);
    if (refusal)
        return answer(flow->link, "403 Forbidden", refusal);
    exchange->is_awaiting = true;
    exchange->carries_secret = request.carries_secret;
    buffer_format(&flow->to->out, "%s %s HTTP/1.%u\r\n", request.method, request.target,
                  flow->parser.http_minor);
    if (!fields_find(&flow->fields, "host"))
        fields_add(&flow->fields, "Host", site_show(flow->link->origin.site));
    send_fields(flow, exchange->wants_websocket);
    return 0;
}

static int on_response_head(Flow *flow)
{
    const Exchange *exchange = exchange_of(flow);
    unsigned status = flow->parser.status_code;
    bool is_empty = exchange->is_head || status < 200 || status == 204 || status == 304;
    const char *refusal =
        link_admit_response(flow->link, exchange->carries_secret && !is_empty, &flow->fields);
    if (refusal)
        return answer(flow->link, "502 Bad Gateway", refusal);
    if (status == 101 && !exchange->wants_websocket)
        return reject_as_bad(flow, "it switches to a protocol that was not asked for");
    swap_out(flow->start.data, flow->start.length);
    buffer_format(&flow->to->out, "HTTP/1.%u %03u %s\r\n", flow->parser.http_minor, status,
                  flow->start.data);
    send_fields(flow, true);
    flow->is_chunked &= !is_empty;
    return is_empty;
}

static int on_head(http_parser *parser)
{
    Flow *flow = parser->data;
    const char *fault = framing_fault(flow);
    if (fault)
        return reject_as_bad(flow, fault);
    buffer_add_text(&flow->start, "");
    flow->is_chunked = parser->flags & F_CHUNKED;
    int result = (parser->type == HTTP_REQUEST ? on_request_head : on_response_head)(flow);
    flow->place = IN_BODY;
    return result;
}

static void send_body(Flow *flow, const char *bytes, size_t length)
{
    if (!length)
        return;
    if (flow->is_chunked)
        buffer_format(&flow->to->out, "%zx\r\n", length);
    buffer_add(&flow->to->out, bytes, length);
    if (flow->is_chunked)
        buffer_add_text(&flow->to->out, "\r\n");
}

static bool is_scrubbed(const Flow *flow)
{
    return flow->parser.type == HTTP_RESPONSE && flow->link->origin.has_secrets;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    static Buffer clean;
    Flow *flow = parser->data;
    if (!is_scrubbed(flow)) {
        send_body(flow, bytes, length);
        return 0;
    }
    scrubber_add(&exchange_of(flow)->scrubber, bytes, length,
                 flow->is_chunked ? &clean : &flow->to->out);
    send_body(flow, clean.data, clean.length);
    buffer_truncate(&clean, 0);
    return 0;
}

static int on_end(http_parser *parser)
{
    Flow *flow = parser->data;
    AUTO_BUFFER rest = {0};
    if (!end_fields(flow))
        return reject_as_bad(flow, "a trailer's name is not a token");
    if (parser->type == HTTP_REQUEST && !request_may_end_with(&flow->fields))
        return reject_as_bad(flow, "a trailer holds what belongs in the head");
    if (is_scrubbed(flow)) {
        scrubber_end(&exchange_of(flow)->scrubber, &rest);
        send_body(flow, rest.data, rest.length);
        swap_out(flow->fields.data, flow->fields.length);
    }
    if (flow->is_chunked) {
        buffer_add_text(&flow->to->out, "0\r\n");
        send_fields(flow, false);
    }
    flow->place = AT_END;
    http1.http_parser_pause(parser, 1);
    return 0;
}

static const http_parser_settings callbacks = {
    .on_url = on_start,
    .on_status = on_start,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_end,
};

static void restart(Flow *flow, enum http_parser_type type)
{
    http1.http_parser_init(&flow->parser, type);
    flow->parser.data = flow;
    flow->place = AT_HEAD;
    buffer_free(&flow->start);
    buffer_free(&flow->fields);
}

/* The parser forgives line ends that servers read in different ways. */
static bool has_sound_head(Flow *flow)
{
    const Buffer *in = &flow->from->in;
    const char *line = in->data + strspn(in->data, "\r\n"), *end = in->data + in->length;
    for (const char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1) {
        if (next - in->data >= LARGEST_HEAD)
            break;
        if (next[-1] != '\r' || memchr(line, '\r', (size_t)(next - line)) != next - 1)
            return !reject_as_bad(flow, "a line does not end in CR LF");
        if (*line == ' ' || *line == '\t')
            return !reject_as_bad(flow, "a header is folded");
        if (next == line + 1)
            return true;
    }
    if (in->length >= LARGEST_HEAD)
        reject(flow, "431 Request Header Fields Too Large", "its head is over 64 KiB");
    return false;
}

static bool feed(Flow *flow)
{
    Buffer *in = &flow->from->in;
    if (!in->length || flow->place == AT_END || !peer_has_room(flow->to) ||
        (flow->place == AT_HEAD && flow->parser.type == HTTP_REQUEST && !has_sound_head(flow)))
        return false;
    size_t used = http1.http_parser_execute(&flow->parser, &callbacks, in->data, in->length);
    enum http_errno error = HTTP_PARSER_ERRNO(&flow->parser);
    buffer_drop_front(in, used);
    if (error != HPE_OK && error != HPE_PAUSED && flow->link->stage == LINK_OPEN)
        reject_as_bad(flow, http1.http_errno_description(error));
    return used;
}

static void close_exchange(void *state)
{
    Exchange *exchange = state;
    restart(&exchange->request, HTTP_REQUEST);
    restart(&exchange->response, HTTP_RESPONSE);
    scrubber_end(&exchange->scrubber, NULL);
    free(exchange);
}

static void end_response(GatewayLink *link, Exchange *exchange)
{
    unsigned status = exchange->response.parser.status_code;
    exchange->is_awaiting = status < 200;
    restart(&exchange->response, HTTP_RESPONSE);
    if (status != 101)
        return;
    close_exchange(exchange);
    link->protocol = &protocol_tunnel;
    link->state = protocol_tunnel.open(link);
}

/* The end of the stream may be what ends the body. */
static void on_server_end(GatewayLink *link, Flow *response)
{
    if (response->place == IN_BODY && !link->server.is_broken)
        http1.http_parser_execute(&response->parser, &callbacks, NULL, 0);
    if (response->place != IN_BODY)
        link->stage = LINK_DRAINING;
    else if (!link->client.out.length)
        link->stage = LINK_FAILED;
}

static bool step(GatewayLink *link)
{
    Exchange *exchange = link->state;
    if (exchange->request.place == AT_END && !exchange->is_awaiting) {
        restart(&exchange->request, HTTP_REQUEST);
        exchange->is_head = false;
    }
    bool has_changed = feed(&exchange->request);
    if (link->stage != LINK_OPEN || link->failure)
        return has_changed;
    if (exchange->is_awaiting)
        has_changed |= feed(&exchange->response);
    else if (link->server.in.length) /* it answers nothing, as a 408 does */
        link->stage = LINK_DRAINING;
    if (link->stage != LINK_OPEN)
        return true;
    if (exchange->response.place == AT_END)
        end_response(link, exchange);
    else if (link->server.has_ended && !link->server.in.length)
        on_server_end(link, &exchange->response);
    return has_changed;
}

static void *open_exchange(GatewayLink *link)
{
    Exchange *exchange = must_have(calloc(1, sizeof *exchange));
    exchange->request = (Flow){.link = link, .from = &link->client, .to = &link->server};
    exchange->response = (Flow){.link = link, .from = &link->server, .to = &link->client};
    restart(&exchange->request, HTTP_REQUEST);
    restart(&exchange->response, HTTP_RESPONSE);
    return exchange;
}

const Protocol protocol_http1 = {open_exchange, step, close_exchange};
