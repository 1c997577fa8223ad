/* The input is what a client or a proxy sends first. A name that is read must be in it, and where
 * the packets happen to end must not change the reading. */
#include "base/error.h"
#include "tests/fuzz/targets.h"
#include "worker/hello_name.h"
#include "worker/http_names.h"

typedef Reading Reader(const char *bytes, size_t length);

static Reading read_request(const char *bytes, size_t length)
{
    return http_names_read(UNIT_REQUEST, bytes, length);
}

static Reading read_chunk(const char *bytes, size_t length)
{
    return http_names_read(UNIT_CHUNK, bytes, length);
}

static Reading read_reply(const char *bytes, size_t length)
{
    return http_names_read(UNIT_PROXY_REPLY, bytes, length);
}

/* Its letters in order, as a record's header may come between them. */
static bool occurs(const char *name, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length && *name; at++)
        name += strncasecmp(name, bytes + at, 1) == 0;
    return !*name;
}

static void check_name(const char *name, const char *bytes, size_t length)
{
    char *clean = text_format("%s", name);
    if (*name && !address_parse(name, &(Address){0}))
        require(host_name_clean(clean) && text_equal(clean, name) && occurs(name, bytes, length),
                "%s is a clean name from the input", name);
}

static void check(Reader *read, const char *bytes, size_t length)
{
    Reading whole = read(bytes, length);
    if (whole.kind != READING_WHOLE)
        return;
    require(whole.length || read == hello_read, "a unit of HTTP has a length");
    for (size_t i = 0; i < COUNT(whole.names); i++)
        check_name(whole.names[i].text, bytes, length);
    for (size_t cut = 1; cut < length; cut += 1 + length / 16) {
        Reading part = read(bytes, cut);
        require(part.kind != READING_WHOLE ||
                    (part.length == whole.length && part.sequel == whole.sequel &&
                     text_equal(part.names[0].text, whole.names[0].text) &&
                     text_equal(part.names[1].text, whole.names[1].text)),
                "the first %zu bytes read as all do", cut);
        require(part.kind != READING_OTHER, "the first %zu bytes are no other protocol", cut);
    }
}

void fuzz_names(const char *bytes, size_t length)
{
    static Reader *const readers[] = {hello_read, read_request, read_chunk, read_reply};
    require(hello_prepare(NULL) && http_names_prepare(NULL), "%s", error_message());
    for (size_t i = 0; i < COUNT(readers); i++)
        check(readers[i], bytes, length);
}
