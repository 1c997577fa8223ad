#include "worker/binary_diff.h"

#include <stdint.h>
#include <sys/param.h>

#include "base/text.h"

static uint32_t rotate(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t big_endian(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static void add_big_endian(Buffer *out, uint64_t value, int size)
{
    while (size-- > 0)
        buffer_add(out, &(unsigned char){(unsigned char)(value >> 8 * size)}, 1);
}

/* SHA-1 (RFC 3174), only because the format asks for it; nothing here trusts it. */
static void sha1_block(uint32_t state[5], const unsigned char *block)
{
    static const uint32_t constants[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t w[80], v[5];
    memcpy(v, state, sizeof v);
    for (size_t i = 0; i < 80; i++) {
        w[i] = i < 16 ? big_endian(block + 4 * i)
                      : rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
        uint32_t mixed = i < 20        ? (v[1] & v[2]) | (~v[1] & v[3])
                         : i / 20 == 2 ? (v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])
                                       : v[1] ^ v[2] ^ v[3];
        uint32_t next[5] = {rotate(v[0], 5) + mixed + v[4] + w[i] + constants[i / 20], v[0],
                            rotate(v[1], 30), v[2], v[3]};
        memcpy(v, next, sizeof v);
    }
    for (size_t i = 0; i < 5; i++)
        state[i] += v[i];
}

const char *binary_diff_name(const Buffer *contents)
{
    uint32_t state[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    AUTO_BUFFER message = {0};
    if (!contents)
        return text_format("%040d", 0);
    buffer_format(&message, "blob %zu%c", contents->length, '\0');
    buffer_add(&message, contents->data, contents->length);
    uint64_t bits = 8 * message.length;
    buffer_add(&message, "\x80", 1);
    while (message.length % 64 != 56)
        buffer_add(&message, "", 1);
    add_big_endian(&message, bits, 8);
    for (size_t at = 0; at < message.length; at += 64)
        sha1_block(state, (const unsigned char *)message.data + at);
    return text_format("%08x%08x%08x%08x%08x", state[0], state[1], state[2], state[3], state[4]);
}

/* A zlib stream (RFC 1950) of blocks that are stored, not compressed. */
static void wrap_in_zlib(const Buffer *contents, Buffer *out)
{
    uint32_t sum = 1, sum_of_sums = 0;
    size_t at = 0;
    buffer_add(out, "\x78\x01", 2);
    do {
        size_t size = MIN(contents->length - at, UINT16_MAX);
        unsigned char low = size & 0xff, high = (unsigned char)(size >> 8);
        buffer_add(
            out,
            (unsigned char[]){at + size == contents->length, low, high, low ^ 0xff, high ^ 0xff},
            5);
        buffer_add(out, contents->data + at, size);
        at += size;
    } while (at < contents->length);
    for (size_t i = 0; i < contents->length; i++) {
        sum = (sum + (unsigned char)contents->data[i]) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
    }
    add_big_endian(out, sum_of_sums << 16 | sum, 4);
}

/* A letter for the length, then five base-85 digits for every four bytes. */
static void add_line(const char *bytes, size_t length, Buffer *out)
{
    static const char digits[] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    buffer_add(out, &digits[9 + length], 1);
    for (size_t at = 0; at < length; at += 4) {
        unsigned char group[4] = {0};
        char encoded[5];
        uint32_t value = big_endian(memcpy(group, bytes + at, MIN(length - at, 4)));
        for (size_t i = sizeof encoded; i-- > 0; value /= 85)
            encoded[i] = digits[value % 85];
        buffer_add(out, encoded, sizeof encoded);
    }
    buffer_add_text(out, "\n");
}

void binary_diff_literal(const Buffer *contents, Buffer *out)
{
    enum { LINE_BYTES = 52 };
    AUTO_BUFFER stream = {0};
    wrap_in_zlib(contents, &stream);
    buffer_format(out, "GIT binary patch\nliteral %zu\n", contents->length);
    for (size_t at = 0; at < stream.length; at += LINE_BYTES)
        add_line(stream.data + at, MIN(stream.length - at, LINE_BYTES), out);
    buffer_add_text(out, "\n");
}
