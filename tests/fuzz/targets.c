#include "tests/fuzz/targets.h"

#include <stdio.h>

#include "base/utf8.h"

const Target targets[] = {
    {"front_matter", fuzz_front_matter},
    {"ceiling", fuzz_ceiling},
    {"globs", fuzz_globs},
    {"hosts", fuzz_hosts},
    {"wrappers", fuzz_wrappers},
    {"dns", fuzz_dns},
    {"names", fuzz_names},
    {"http_rules", fuzz_http_rules},
    {"gateway", fuzz_gateway},
    {"redaction", fuzz_redaction},
    {"state", fuzz_state},
    {"commit", fuzz_commit},
    {0},
};

const Places nowhere = {
    .workspace = "/nonexistent/w", .cwd = "/nonexistent/w", .home = "/nonexistent/h"};

void violated(const char *invariant)
{
    fprintf(stderr, "violated: %s\n", text_escape(invariant));
    abort();
}

Strings pieces_of(const char *bytes, size_t length, char separator)
{
    Strings pieces = {0};
    char *rest = text_copy(bytes, length);
    while (rest)
        PUSH(pieces, strsep(&rest, (char[]){separator, '\0'}));
    return pieces;
}

bool is_utf8(const char *bytes, size_t length)
{
    uint32_t point;
    size_t at = 0, size = 1;
    for (; at < length && size; at += size)
        size = utf8_decode(bytes + at, length - at, &point);
    return at == length;
}

const char *policy_shown(const Policy *policy)
{
    Buffer shown = {0};
    EACH_KEY (key)
        if (!key->is_shorthand)
            buffer_format(&shown, "%s: %s\n", key->name, text_join(key_show(key, policy), " "));
    return buffer_keep(&shown);
}
