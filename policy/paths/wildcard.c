/* fnmatch knows characters only in a UTF-8 locale, which a host may lack. So each character beyond
 * ASCII becomes one byte that keeps its order relative to the characters of the pattern. */
#include "policy/paths/wildcard.h"

#include <fnmatch.h>

#include "base/text.h"
#include "base/utf8.h"

enum { BEYOND_ASCII = 0x80, BEYOND_UNICODE = 0x110000 };

typedef struct {
    uint32_t at[WILDCARD_MAX_LETTERS];
    size_t count;
} Letters;

static uint32_t take_character(const char **text)
{
    uint32_t point;
    size_t size = utf8_decode(*text, strnlen(*text, 4), &point);
    if (!size)
        point = BEYOND_UNICODE + (uint32_t)(unsigned char)**text;
    *text += size ? size : 1;
    return point;
}

/* Odd for one of the letters, and even for what lies between two of them. */
static unsigned rank_of(const Letters *letters, uint32_t point)
{
    unsigned rank = 0;
    for (size_t i = 0; i < letters->count; i++)
        rank += letters->at[i] < point ? 2 : letters->at[i] == point;
    return rank;
}

static bool collect(const char *pattern, Letters *letters)
{
    letters->count = 0;
    while (*pattern) {
        uint32_t point = take_character(&pattern);
        if (point < BEYOND_ASCII || rank_of(letters, point) % 2)
            continue;
        if (letters->count == WILDCARD_MAX_LETTERS)
            return false;
        letters->at[letters->count++] = point;
    }
    return true;
}

static void narrow(const Letters *letters, const char *text, Buffer *out)
{
    buffer_add(out, "", 0);
    while (*text) {
        uint32_t point = take_character(&text);
        uint8_t byte =
            (uint8_t)(point < BEYOND_ASCII ? point : BEYOND_ASCII + rank_of(letters, point));
        buffer_add(out, &byte, 1);
    }
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < BEYOND_ASCII)
        text++;
    return !*text;
}

bool wildcard_fits(const char *pattern)
{
    Letters letters;
    return collect(pattern, &letters);
}

bool wildcard_matches(const char *pattern, const char *name)
{
    Letters letters;
    if ((is_ascii(pattern) && is_ascii(name)) || !collect(pattern, &letters))
        return fnmatch(pattern, name, 0) == 0;
    AUTO_BUFFER narrow_pattern = {0};
    AUTO_BUFFER narrow_name = {0};
    narrow(&letters, pattern, &narrow_pattern);
    narrow(&letters, name, &narrow_name);
    return fnmatch(narrow_pattern.data, narrow_name.data, 0) == 0;
}
