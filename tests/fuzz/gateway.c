/* The input is what a client sends and, after a byte 0xff, what the server answers; the first byte
 * sets the size of each piece. No socket is involved. The client must never get the value, the
 * server only in a credential header, and how the bytes are cut up must not matter to a scrubber.
 */
#include <sys/param.h>

#include "tests/fuzz/targets.h"
#include "worker/protocols.h"
#include "worker/swap.h"

#define VALUE "sk-realREAL1"
#define STAND_IN "sk-fakeFAKE2"

static void prepare(void)
{
    static const char *site = "a.test", *header = "authorization", *rule = "* a.test/open/**";
    static GatewaySecret secret = {"key", VALUE, STAND_IN, {&site, 1}, {&header, 1}};
    static Strings rules = {&rule, 1};
    require(library_load_openssl() && library_load_http_parser() && library_load_nghttp2(), "%s",
            error_message());
    requests_prepare(&(GatewaySpec){{&secret, 1}, {&rules, 1}});
}

static bool holds(const Buffer *buffer, const char *text)
{
    return buffer->length && memmem(buffer->data, buffer->length, text, strlen(text));
}

static void check_scrubber(const char *bytes, size_t length, size_t piece)
{
    char *whole = text_copy(bytes, length);
    Scrubber scrubber = {0};
    AUTO_BUFFER out = {0};
    swap_out(whole, length);
    for (size_t at = 0; at < length; at += piece)
        scrubber_add(&scrubber, bytes + at, MIN(piece, length - at), &out);
    scrubber_end(&scrubber, &out);
    require(out.length == length && !holds(&out, VALUE), "the value is gone, and nothing else");
    require(!length || memcmp(out.data, whole, length) == 0, "pieces are scrubbed as the whole is");
}

static void deliver(GatewayLink *link, Peer *peer, const char *bytes, size_t length, size_t piece)
{
    for (size_t at = 0; at < length && link->stage == LINK_OPEN; at += piece) {
        buffer_add(&peer->in, bytes + at, MIN(piece, length - at));
        while (link->protocol->step(link) && link->stage == LINK_OPEN)
            continue;
    }
}

static void check_sent(const Buffer *sent)
{
    const char *end = sent->data + sent->length;
    for (const char *at = sent->data; (at = memmem(at, (size_t)(end - at), VALUE, strlen(VALUE)));
         at++) {
        const char *line = memrchr(sent->data, '\n', (size_t)(at - sent->data));
        require(line && strncasecmp(line, "\nauthorization: ", strlen("\nauthorization: ")) == 0,
                "the value is only in its header");
    }
}

void fuzz_gateway(const char *bytes, size_t length)
{
    if (!length--)
        return;
    size_t piece = 1 + (unsigned char)*bytes++ % 64;
    const char *mark = memchr(bytes, 0xff, length);
    size_t asked = mark ? (size_t)(mark - bytes) : length, answered = length - asked - !!mark;
    bool knows_value = memmem(bytes, asked, "real", strlen("real"));
    prepare();
    check_scrubber(bytes, length, piece);
    GatewayLink link = {
        .host = "a.test", .origin = origin_of((Site){"a.test", 443}), .stage = LINK_OPEN};
    link.origin.is_verified = true;
    link.protocol =
        asked && *bytes == 'P' && asked > 1 && bytes[1] == 'R' ? &protocol_http2 : &protocol_http1;
    link.state = link.protocol->open(&link);
    deliver(&link, &link.client, bytes, asked, piece);
    deliver(&link, &link.server, bytes + length - answered, answered, piece);
    require(knows_value || !holds(&link.client.out, VALUE), "the client never gets the value");
    if (!knows_value && link.protocol != &protocol_http2 && link.server.out.length)
        check_sent(&link.server.out);
    link.protocol->close(link.state);
    Buffer *buffers[] = {&link.client.in, &link.client.out, &link.server.in, &link.server.out};
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffer_free(buffers[i]);
}
