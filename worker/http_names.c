#include "worker/http_names.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/text.h"
#include "worker/libraries.h"
#include "worker/names.h"

enum { METHOD_MAX_LENGTH = 32, PORT_HTTP = 80, PORT_HTTPS = 443, HAS_NO_BODY = 2 };

typedef struct {
    const char *at;
    size_t length;
} Span;

/* A head goes to the parser in one piece, so each of its parts comes back in one. */
typedef struct {
    http_parser parser;
    Span target, field, host;
    unsigned hosts;
    bool has_encoding, is_whole;
} Parse;

static bool span_is(Span span, const char *text)
{
    return span.length == strlen(text) && strncasecmp(span.at, text, span.length) == 0;
}

static bool span_has(Span span, const char *text)
{
    for (size_t at = 0, length = strlen(text); at + length <= span.length; at++)
        if (span_is((Span){span.at + at, length}, text))
            return true;
    return false;
}

static size_t count_leading(Span span, const char *set)
{
    size_t count = 0;
    while (count < span.length && span.at[count] && strchr(set, span.at[count]))
        count++;
    return count;
}

static Span span_after(Span span, size_t count)
{
    return (Span){span.at + count, span.length - count};
}

static int on_target(http_parser *parser, const char *at, size_t length)
{
    ((Parse *)parser)->target = (Span){at, length};
    return 0;
}

/* Servers disagree on "Host : name", which this parser lets by. */
static int on_field(http_parser *parser, const char *at, size_t length)
{
    ((Parse *)parser)->field = (Span){at, length};
    return memchr(at, ' ', length) != NULL;
}

static int on_value(http_parser *parser, const char *at, size_t length)
{
    Parse *parse = (Parse *)parser;
    parse->has_encoding |= span_is(parse->field, "transfer-encoding");
    if (span_is(parse->field, "host")) {
        parse->host = (Span){at, length};
        parse->hosts++;
    }
    return 0;
}

static int on_head(http_parser *parser)
{
    ((Parse *)parser)->is_whole = true;
    return HAS_NO_BODY;
}

static int stop_whole(http_parser *parser)
{
    ((Parse *)parser)->is_whole = true;
    http1.http_parser_pause(parser, true);
    return 0;
}

/* The last chunk is whole only with its trailers. */
static int on_chunk(http_parser *parser)
{
    return parser->content_length ? stop_whole(parser) : 0;
}

static const http_parser_settings for_heads = {.on_url = on_target,
                                               .on_header_field = on_field,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_head};
static const http_parser_settings for_chunks = {.on_chunk_header = on_chunk,
                                                .on_message_complete = stop_whole};

/* `preface` puts the parser in the state in which the bytes begin. */
static Reading run_parser(Parse *parse, enum http_parser_type type,
                          const http_parser_settings *settings, const char *preface, Span bytes)
{
    http1.http_parser_init(&parse->parser, type);
    if (*preface)
        http1.http_parser_execute(&parse->parser, settings, preface, strlen(preface));
    size_t taken = http1.http_parser_execute(&parse->parser, settings, bytes.at, bytes.length);
    unsigned error = parse->parser.http_errno;
    if (error != HPE_OK && error != HPE_PAUSED)
        return (Reading){READING_MALFORMED};
    return parse->is_whole ? (Reading){READING_WHOLE, .length = taken} : (Reading){READING_PARTIAL};
}

/* Also gives the port that a proxy would dial. */
static bool state_url(Span url, bool is_authority, StatedName *name)
{
    struct http_parser_url parts;
    http1.http_parser_url_init(&parts);
    if (http1.http_parser_parse_url(url.at, url.length, is_authority, &parts) != 0)
        return false;
    bool is_secure = span_is((Span){url.at, parts.field_data[UF_SCHEMA].len}, "https");
    name->port = parts.port ? parts.port : is_secure ? PORT_HTTPS : PORT_HTTP;
    return name_state(url.at + parts.field_data[UF_HOST].off, parts.field_data[UF_HOST].len, name);
}

static bool state_host(Span host, StatedName *name)
{
    AUTO_BUFFER url = {0};
    while (host.length && strchr(" \t", host.at[host.length - 1]))
        host.length--;
    if (!host.length)
        return true;
    buffer_add_text(&url, "http://");
    buffer_add(&url, host.at, host.length);
    bool is_stated = !strpbrk(url.data + strlen("http://"), "@/?#") &&
                     state_url((Span){url.data, url.length}, false, name);
    name->port = 0;
    return is_stated;
}

/* The parser knows only some methods, and servers take others, so it is told GET. */
static Reading read_head(Span after_method, size_t method_end, bool is_connect)
{
    Parse parse = {0};
    Reading reading =
        run_parser(&parse, HTTP_REQUEST, &for_heads, is_connect ? "CONNECT" : "GET", after_method);
    if (reading.kind != READING_WHOLE)
        return reading;
    bool is_chunked = parse.parser.flags & F_CHUNKED;
    uint64_t body = parse.parser.flags & F_CONTENTLENGTH ? parse.parser.content_length : 0;
    if (parse.hosts > 1 || parse.has_encoding != is_chunked || body > INT64_MAX / 2 ||
        (is_chunked && !parse.parser.http_minor) || !state_host(parse.host, &reading.names[0]) ||
        (!count_leading(parse.target, "/*") &&
         !state_url(parse.target, is_connect, &reading.names[1])))
        return (Reading){READING_MALFORMED};
    reading.length += method_end + body;
    reading.is_connect = is_connect;
    reading.sequel = is_chunked                                     ? THEN_CHUNK
                     : is_connect || parse.parser.flags & F_UPGRADE ? THEN_ANYTHING
                                                                    : THEN_REQUEST;
    return reading;
}

static bool ends_in_version(Span line)
{
    size_t end = line.length;
    while (end && isspace((unsigned char)line.at[end - 1]))
        end--;
    size_t start = end;
    while (start && !isspace((unsigned char)line.at[start - 1]))
        start--;
    return span_is((Span){line.at + start, MIN(end - start, strlen("HTTP/"))}, "HTTP/");
}

/* Whatever starts with a word, and ends that line with a version, must parse as HTTP/1. */
static Reading read_request(Span bytes)
{
    static const char token[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
                                "!#$%&'*+-.^_`|~";
    size_t start = count_leading(bytes, "\r\n \t");
    Span method = {bytes.at + start, count_leading(span_after(bytes, start), token)};
    Span rest = span_after(bytes, start + method.length);
    if (method.length > METHOD_MAX_LENGTH || (rest.length && !count_leading(rest, " \t")))
        return (Reading){READING_OTHER};
    const char *line_end = memchr(rest.at, '\n', rest.length);
    Span line = {rest.at, line_end ? (size_t)(line_end - rest.at) : rest.length};
    if (!line_end && bytes.length <= UNDECIDED_MAX_SIZE)
        return (Reading){READING_UNDECIDED};
    if (!line_end)
        return (Reading){span_has(line, " /") || span_has(line, "://") ? READING_PARTIAL
                                                                       : READING_OTHER};
    if (!ends_in_version(line) || (span_is(method, "PRI") && span_is(line, " * HTTP/2.0\r")))
        return (Reading){READING_OTHER};
    return read_head(rest, start + method.length, span_is(method, "CONNECT"));
}

static Reading read_chunk(Span bytes)
{
    Parse parse = {0};
    Reading reading = run_parser(&parse, HTTP_REQUEST, &for_chunks,
                                 "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", bytes);
    uint64_t size = parse.parser.flags & F_TRAILING ? 0 : parse.parser.content_length;
    if (reading.kind == READING_WHOLE && size) {
        reading.length += MIN(size, INT64_MAX / 2) + strlen("\r\n");
        reading.sequel = THEN_CHUNK;
    }
    return reading;
}

static Reading read_reply(Span bytes)
{
    Parse parse = {0};
    Reading reading = run_parser(&parse, HTTP_RESPONSE, &for_heads, "", bytes);
    reading.status = parse.parser.status_code;
    return reading;
}

Reading http_names_read(Unit unit, const char *bytes, size_t length)
{
    Span span = {bytes, length};
    if (!length)
        return (Reading){READING_PARTIAL};
    return unit == UNIT_REQUEST ? read_request(span)
           : unit == UNIT_CHUNK ? read_chunk(span)
                                : read_reply(span);
}

bool http_names_prepare(Message *)
{
    return library_load_http_parser();
}

void http_names_serve(Message *request, Message *reply)
{
    Reading found = http_names_read(request->kind, request->body.data, request->body.length);
    buffer_add(&reply->body, &found, sizeof found);
}
