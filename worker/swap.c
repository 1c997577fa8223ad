#include "worker/swap.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

#include "worker/libraries.h"

enum { MOST_CREDENTIALS = 16, LONGEST_CREDENTIAL = 4096, BLOCK = 256 };

/* One spelling of a value, and the same spelling of its stand-in. */
typedef struct {
    char *value, *stand_in;
    size_t length, common;
} Pair;

static Pair *pairs; /* the longest first, since one may hold another */
static size_t pair_count, credential_count;

static bool add_pair(const char *value, const char *stand_in, size_t length)
{
    size_t at = 0, common = 0;
    while (common < length && value[common] == stand_in[common])
        common++;
    for (size_t i = 0; i < pair_count; i++) {
        if (pairs[i].length == length && memcmp(pairs[i].value, value, length) == 0)
            return false;
        at += pairs[i].length >= length;
    }
    if (common == length)
        return false;
    pairs = must_have(reallocarray(pairs, ++pair_count, sizeof *pairs));
    memmove(pairs + at + 1, pairs + at, (pair_count - 1 - at) * sizeof *pairs);
    pairs[at] = (Pair){must_have(strndup(value, length)), must_have(strndup(stand_in, length)),
                       length, common};
    return true;
}

void swap_forget_all(void)
{
    while (pair_count) {
        free(pairs[--pair_count].value);
        free(pairs[pair_count].stand_in);
    }
    credential_count = 0;
}

static char *base64(const char *bytes, size_t length)
{
    char *text = arena_alloc(length / 3 * 4 + 5);
    openssl.EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes, (int)length);
    return text;
}

static const char *for_url(const char *text)
{
    Buffer spelt = {0};
    for (; *text; text++)
        buffer_format(&spelt,
                      isalnum((unsigned char)*text) || strchr("-._~", *text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
    return buffer_keep(&spelt);
}

static const char *escape(const char *text, const char *special)
{
    Buffer spelt = {0};
    for (; *text; text++)
        buffer_format(&spelt, strchr(special, *text) ? "\\%c" : "%c", *text);
    return buffer_keep(&spelt);
}

static void add_texts(const char *value, const char *stand_in)
{
    if (strlen(value) == strlen(stand_in))
        add_pair(value, stand_in, strlen(value));
}

void swap_learn(const GatewaySecret *secret)
{
    const char *value = secret->value, *stand_in = secret->stand_in;
    add_texts(value, stand_in);
    add_texts(for_url(value), for_url(stand_in));
    add_texts(escape(value, "\"\\"), escape(stand_in, "\"\\"));
    add_texts(escape(value, "\"\\/"), escape(stand_in, "\"\\/"));
    /* At each offset in a longer text, the digits that depend on nothing else. */
    for (int offset = 0; offset < 3; offset++) {
        size_t length = (size_t)offset + strlen(value), first = ((size_t)offset * 8 + 5) / 6;
        add_pair(base64(text_format("%*s%s", offset, "", value), length) + first,
                 base64(text_format("%*s%s", offset, "", stand_in), length) + first,
                 length * 8 / 6 - first);
    }
}

static bool starts_in_block(const char *bytes, char first, char second)
{
    unsigned char is_found = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < BLOCK; i++) /* a loop that compilers vectorise */
        is_found |= (unsigned char)(-(bytes[i] == first) & -(bytes[i + 1] == second));
    return is_found;
}

/* The time that this takes depends on the first two bytes of `from`, which a stand-in shows anyway.
 * With memmem, a command could learn the rest by timing downloads of its own text. */
static bool replace(char *bytes, size_t length, const char *from, const char *to, size_t size)
{
    bool is_found = false;
    for (size_t at = 0; at + size <= length;) {
        size_t stop = MIN(at + BLOCK, length - size + 1);
        if (size > 1 && at + BLOCK < length && !starts_in_block(bytes + at, from[0], from[1]))
            at = stop;
        for (; at < stop; at++) {
            if (bytes[at] == from[0] && (size == 1 || bytes[at + 1] == from[1]) &&
                openssl.CRYPTO_memcmp(bytes + at, from, size) == 0) {
                is_found = memcpy(bytes + at, to, size);
                at += size - 1;
            }
        }
    }
    return is_found;
}

static bool put_value(const GatewaySecret *secret, char *bytes, size_t length)
{
    return replace(bytes, length, secret->stand_in, secret->value, strlen(secret->value));
}

static bool swap_in_basic(const GatewaySecret *secret, Buffer *header)
{
    static const char scheme[] = "Basic ";
    if (strncasecmp(header->data, scheme, strlen(scheme)) != 0)
        return false;
    char *digits = header->data + strlen(scheme);
    digits += strspn(digits, " ");
    size_t count = strcspn(digits, "= \t");
    if (count > LONGEST_CREDENTIAL)
        return false;
    unsigned char plain[LONGEST_CREDENTIAL];
    const char *padded = text_format("%.*s%.*s", (int)count, digits, (int)(-count % 4), "===");
    if (openssl.EVP_DecodeBlock(plain, (const unsigned char *)padded, (int)strlen(padded)) <
            (int)(count * 6 / 8) ||
        !put_value(secret, (char *)plain, count * 6 / 8))
        return false;
    const char *swapped = base64((char *)plain, count * 6 / 8);
    /* An echo then reads exactly as it was sent. Past the bound it is still scrubbed. */
    if (credential_count < MOST_CREDENTIALS)
        credential_count += add_pair(swapped, digits, count);
    memcpy(digits, swapped, count);
    return true;
}

bool swap_in(const GatewaySecret *secret, Buffer *value)
{
    return put_value(secret, value->data, value->length) || swap_in_basic(secret, value);
}

void swap_out(char *bytes, size_t length)
{
    for (size_t i = 0; length && i < pair_count; i++)
        replace(bytes, length, pairs[i].value, pairs[i].stand_in, pairs[i].length);
}

/* How many of the last bytes are the start of the value. */
static size_t overlap(const Pair *pair, const char *bytes, size_t length)
{
    const char *end = bytes + length, *at = end - MIN(length, pair->length - 1);
    for (; (at = memchr(at, *pair->value, (size_t)(end - at))); at++)
        if (memcmp(at, pair->value, (size_t)(end - at)) == 0)
            return (size_t)(end - at);
    return 0;
}

/* Works at the end of `out`, and then takes back what may not go yet. */
void scrubber_add(Scrubber *scrubber, const char *bytes, size_t length, Buffer *out)
{
    Buffer *tail = &scrubber->tail;
    size_t start = out->length, passed = scrubber->passed, kept = 0, held = 0;
    if (!length)
        return;
    buffer_add(out, tail->data, tail->length);
    buffer_add(out, bytes, length);
    char *text = out->data + start;
    length += tail->length;
    swap_out(text, length);
    for (size_t i = 0; i < pair_count; i++) {
        size_t size = overlap(&pairs[i], text, length);
        kept = MAX(kept, size);
        held = MAX(held, size - MIN(size, pairs[i].common));
    }
    held = MIN(held, length - passed);
    buffer_truncate(tail, 0);
    buffer_add(tail, text + length - kept, kept);
    scrubber->passed = kept - held;
    if (passed)
        memmove(text, text + passed, length - passed);
    buffer_truncate(out, start + length - passed - held);
}

void scrubber_end(Scrubber *scrubber, Buffer *out)
{
    if (out && scrubber->tail.length)
        buffer_add(out, scrubber->tail.data + scrubber->passed,
                   scrubber->tail.length - scrubber->passed);
    buffer_free(&scrubber->tail);
    scrubber->passed = 0;
}
