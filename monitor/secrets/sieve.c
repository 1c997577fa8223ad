#include "monitor/secrets/sieve.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { LAST_PAIR = SIEVE_WINDOW - 2, MAX_BREAKS = 2 };

/* What may come next when some bytes of a needle have matched. */
typedef struct {
    Spelling at[MAX_SPELLINGS + MAX_BREAKS];
    size_t count;
} Choices;

static uint16_t pair_at(const char *at)
{
    uint16_t pair;
    memcpy(&pair, at, sizeof pair);
    return pair;
}

/* Equal for two texts whose first bytes are the same but for how URLs write a space, + or /. */
static uint16_t prefix_hash(const char *at)
{
    static const char same_as[256] = {['-'] = '+', [' '] = '+', ['_'] = '/'};
    uint32_t prefix = 0;
    for (size_t i = 0; i < SIEVE_PREFIX; i++) {
        char same = same_as[(unsigned char)at[i]];
        prefix = prefix << 8 | (unsigned char)(same ? same : at[i]);
    }
    return (uint16_t)(prefix * 0x9e3779b1U >> 16);
}

/* A break is a spelling that covers nothing. */
static void find_choices(const Needle *needle, size_t matched, Choices *choices)
{
    const char *breaks = !matched               ? ""
                         : needle->is_base64    ? "\r\n"
                         : needle->spans_labels ? "."
                                                : "";
    choices->count = spellings_all(needle, needle->text + matched, choices->at);
    for (; *breaks; breaks++)
        choices->at[choices->count++] = (Spelling){{*breaks}};
}

static void allow_pair(Sieve *sieve, size_t offset, char first, char second, bool ignores_case)
{
    const char firsts[] = {first, (char)toupper((unsigned char)first)};
    const char seconds[] = {second, (char)toupper((unsigned char)second)};
    for (size_t i = 0; i < (ignores_case ? 4U : 1U); i++)
        sieve->pairs[pair_at((char[]){firsts[i / 2], seconds[i % 2]})] |= (uint8_t)(1U << offset);
}

/* Allows the pairs in a spelling that stands at `offset`, and those that join it to the next.
 * Returns where that one stands, or 0 if it is beyond the window. */
static size_t allow_spelling(Sieve *sieve, size_t offset, const Spelling *spelling,
                             const Choices *following)
{
    const char *byte = spelling->text;
    for (; byte[1] && offset <= LAST_PAIR; byte++)
        allow_pair(sieve, offset++, byte[0], byte[1], spelling->ignores_case);
    if (offset > LAST_PAIR)
        return 0;
    for (size_t i = 0; i < following->count; i++)
        allow_pair(sieve, offset, *byte, following->at[i].text[0], spelling->ignores_case);
    return offset + 1;
}

void sieve_add(Sieve *sieve, const Needle *needle)
{
    Choices choices[SIEVE_WINDOW];
    bool is_reached[SIEVE_WINDOW][SIEVE_WINDOW] = {{true}}; /* by bytes of stream, and of needle */
    for (size_t matched = 0; matched < SIEVE_WINDOW; matched++)
        find_choices(needle, matched, &choices[matched]);
    for (size_t offset = 0; offset <= LAST_PAIR; offset++) {
        for (size_t matched = 0; matched <= offset; matched++) {
            for (size_t i = 0; is_reached[offset][matched] && i < choices[matched].count; i++) {
                const Spelling *spelling = &choices[matched].at[i];
                size_t then = MIN(matched + spelling->covers, SIEVE_WINDOW - 1);
                size_t next = allow_spelling(sieve, offset, spelling, &choices[then]);
                is_reached[next][then] |= next > 0;
            }
        }
    }
    sieve->prefixes[prefix_hash(needle->text)] = true;
}

/* The hot loop. It looks up every other pair: wherever a match starts, two neighbours among those
 * stand at its offsets 0 and 2, or 1 and 3. */
static const char *skip_most(const uint8_t *pairs, const char *at, const char *end)
{
    for (; end - at > 6; at += 4) {
        unsigned a = pairs[pair_at(at + 1)], b = pairs[pair_at(at + 3)], c = pairs[pair_at(at + 5)];
        if (((a & b >> 2) | (b & c >> 2)) & 3)
            break;
    }
    return at;
}

static bool has_pairs(const Sieve *sieve, const char *at, const char *end)
{
    for (ptrdiff_t offset = 0; offset <= LAST_PAIR && offset + 1 < end - at; offset++)
        if (!(sieve->pairs[pair_at(at + offset)] >> offset & 1))
            return false;
    return true;
}

/* For very many needles, which fill the table of pairs. It lets escapes and line breaks through. */
static bool has_prefix(const Sieve *sieve, const char *at, const char *end)
{
    static const bool is_special[256] = {['%'] = true, ['\\'] = true, ['\r'] = true, ['\n'] = true};
    for (size_t i = 0; i < SIEVE_PREFIX; i++)
        if (at + i == end || is_special[(unsigned char)at[i]])
            return true;
    return sieve->prefixes[prefix_hash(at)];
}

const char *sieve_next(const Sieve *sieve, const char *at, const char *end)
{
    while (at < end) {
        at = skip_most(sieve->pairs, at, end);
        for (const char *stop = at + MIN(end - at, 4); at < stop; at++)
            if (has_pairs(sieve, at, end) && has_prefix(sieve, at, end))
                return at;
    }
    return end;
}
