#include "monitor/secrets/spelling.h"

#include <stdint.h>
#include <string.h>

#include "base/utf8.h"

static const char hex[] = "0123456789abcdef";

static Spelling percent_escape(unsigned char byte)
{
    return (Spelling){{'%', hex[byte >> 4], hex[byte & 15]}, 1, true};
}

static char *write_escape(char *out, char letter, uint32_t number, int digits)
{
    *out++ = '\\';
    *out++ = letter;
    while (digits-- > 0)
        *out++ = hex[number >> 4 * digits & 15];
    return out;
}

/* As JSON, YAML, C, git, a shell and cordon's own messages write them. */
static size_t backslash_escapes(const char *next, Spelling *out)
{
    static const char escaped[] = "\"'\\/\a\b\033\f\n\r\t\v", letters[] = "\"'\\/abefnrtv";
    unsigned char byte = (unsigned char)*next;
    uint32_t point = 0;
    size_t count = 0, size = utf8_decode(next, strnlen(next, 4), &point);
    if (strchr(escaped, byte))
        out[count++] = (Spelling){{'\\', letters[strchr(escaped, byte) - escaped]}, 1};
    out[count++] = (Spelling){{'\\', 'x', hex[byte >> 4], hex[byte & 15]}, 1, true};
    out[count++] = (Spelling){{'\\', hex[byte >> 6], hex[byte >> 3 & 7], hex[byte & 7]}, 1};
    if (!size)
        return count;
    out[count] = out[count + 1] = (Spelling){.covers = size, .ignores_case = true};
    write_escape(out[count++].text, 'u', point, point < 0x10000 ? 4 : 8);
    if (point >= 0x10000)
        write_escape(
            write_escape(out[count++].text, 'u', 0xd800 + ((point - 0x10000) >> 10 & 0x3ff), 4),
            'u', 0xdc00 + (point & 0x3ff), 4);
    return count;
}

size_t spellings_of(const Needle *needle, const char *next, char first, Spelling *out)
{
    size_t count = first == '\\' ? backslash_escapes(next, out) : 0;
    if (first == '%')
        out[count++] = percent_escape((unsigned char)*next);
    if (first == '\r' && *next == '\n')
        out[count++] = (Spelling){"\r\n", 1}; /* as a terminal writes it */
    bool is_url_safe =
        needle->is_base64 && ((first == '-' && *next == '+') || (first == '_' && *next == '/'));
    if (first == *next || is_url_safe || (first == '+' && *next == ' '))
        out[count++] = (Spelling){{first}, 1};
    return count;
}

size_t spellings_all(const Needle *needle, const char *next, Spelling *out)
{
    static const char others[] = SPELLING_OPENERS;
    size_t count = strchr(others, *next) ? 0 : spellings_of(needle, next, *next, out);
    for (const char *first = others; *first; first++)
        count += spellings_of(needle, next, *first, out + count);
    return count;
}
