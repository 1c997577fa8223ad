/* The input is a byte that sets the size of writes, a line with one or two secrets (a tab between
 * them, and \v for a line break in one), and then the stream. */
#include <sys/param.h>

#include "monitor/secrets/redact.h"
#include "tests/fuzz/targets.h"

#define LABEL "[redacted:s]"
enum { MAX_SECRETS = 2, MAX_SECRET_LENGTH = 64 };

static void redact_in_pieces(const Redactor *redactor, const char *bytes, size_t length,
                             size_t piece, Buffer *out)
{
    AUTO_BUFFER held = {0};
    for (size_t at = 0; at < length; at += piece)
        redact_piece(redactor, &held, bytes + at, MIN(piece, length - at), false, out);
    redact_piece(redactor, &held, "", 0, true, out);
    require(held.length == 0, "nothing is held back at the end");
}

/* A secret may happen to be part of the label, so only what lies between labels counts. */
static bool shows(const char *bytes, size_t length, const char *secret)
{
    for (const char *end = bytes + length;;) {
        const char *label = memmem(bytes, (size_t)(end - bytes), LABEL, strlen(LABEL));
        if (memmem(bytes, (size_t)((label ? label : end) - bytes), secret, strlen(secret)))
            return true;
        if (!label)
            return false;
        bytes = label + strlen(LABEL);
    }
}

static const char *url_encoded(const char *secret)
{
    Buffer encoded = {0};
    for (; *secret; secret++)
        buffer_format(&encoded, "%%%02X", (unsigned char)*secret);
    return buffer_keep(&encoded);
}

static const char *json_encoded(const char *secret)
{
    AUTO_JSON *string = cJSON_CreateString(secret);
    const char *line = json_exact_line(string);
    return text_copy(line + 1, strlen(line) - 3);
}

static const char *base64_encoded(const char *secret)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    Buffer encoded = {0};
    unsigned pending = 0, bits = 0;
    for (; *secret; secret++) {
        pending = pending << 8 | (unsigned char)*secret;
        for (bits += 8; bits >= 6; bits -= 6)
            buffer_add(&encoded, &digits[pending >> (bits - 6) & 63], 1);
    }
    return buffer_keep(&encoded);
}

static void check_hidden(const Redactor *redactor, const Buffer *out, const char *secret)
{
    const char *forms[] = {secret,
                           url_encoded(secret),
                           json_encoded(secret),
                           text_escape(secret),
                           base64_encoded(secret),
                           base64_encoded(text_format("a%s", secret)),
                           base64_encoded(text_format("ab%s", secret))};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *alone = redact_text(redactor, forms[i]);
        require(!shows(alone, strlen(alone), forms[i]), "%s is redacted", forms[i]);
        require(!shows(out->data, out->length, forms[i]), "the stream does not show %s", forms[i]);
    }
}

static Strings secrets_in(const char *line, size_t length)
{
    Strings pieces = pieces_of(line, length, '\t'), secrets = {0};
    EACH (piece, pieces)
        if (secrets.count < MAX_SECRETS && strlen(*piece) >= SECRET_MIN_LENGTH)
            PUSH(secrets,
                 text_join(pieces_of(*piece, strnlen(*piece, MAX_SECRET_LENGTH), '\v'), "\n"));
    return secrets;
}

void fuzz_redaction(const char *bytes, size_t length)
{
    const char *line_end = length ? memchr(bytes + 1, '\n', length - 1) : NULL;
    if (!line_end)
        return;
    const char *stream = line_end + 1;
    size_t size = length - (size_t)(stream - bytes);
    Strings secrets = secrets_in(bytes + 1, (size_t)(line_end - bytes) - 1);
    Redactor redactor = {0};
    AUTO_BUFFER whole = {0};
    AUTO_BUFFER split = {0};
    EACH (secret, secrets)
        redactor_add(&redactor, "s", *secret);
    redact_in_pieces(&redactor, stream, size, size, &whole);
    redact_in_pieces(&redactor, stream, size, 1 + (*bytes & 15), &split);
    require(whole.length == split.length && memcmp(whole.data, split.data, whole.length) == 0,
            "the size of writes does not matter");
    require(memmem(whole.data, whole.length, LABEL, strlen(LABEL)) ||
                (whole.length == size && memcmp(whole.data, stream, size) == 0),
            "a stream without secrets is unchanged");
    EACH (secret, secrets)
        check_hidden(&redactor, &whole, *secret);
}
