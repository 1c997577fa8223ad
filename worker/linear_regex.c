#include "worker/linear_regex.h"

#include <stdlib.h>
#include <sys/param.h>
#include <tre/tre.h>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

enum { SUBSTITUTE = 0x1a };

static regex_t compiled;

/* Of a character, an escape or a [...]. */
static size_t item_length(const char *text)
{
    if (*text != '[')
        return (*text == '\\') +
               MAX(1, utf8_decode(text + (*text == '\\'), strlen(text), &(uint32_t){0}));
    const char *at = text + 1 + (text[1] == '^');
    for (at += *at == ']'; *at != ']'; at++)
        if (*at == '[' && strchr(":.=", at[1]))
            at = strstr(at + 2, (char[]){at[1], ']', '\0'}) + 1;
    return (size_t)(at + 1 - text);
}

/* TRE refuses counts over 255, and forgets a class such as \w when it copies it for a count. So
 * the item from `start` on is copied here. Returns what follows the count. */
static const char *write_out_count(const char *count, size_t start, Buffer *out)
{
    char *end;
    long least = strtol(count + 1, &end, 10), most = least;
    if (*end == ',')
        most = end[1] == '}' ? -1 : strtol(end + 1, NULL, 10);
    const char *item = text_format("%s", out->data + start);
    buffer_truncate(out, start);
    buffer_add_text(out, "(?:");
    for (long i = 0; i < MAX(least, most); i++)
        buffer_format(out, i < least ? "%s" : "(?:%s", item);
    for (long i = least; i < most; i++)
        buffer_add_text(out, ")?");
    buffer_format(out, most < 0 ? "%s*)" : ")", item);
    return strchr(count, '}') + 1;
}

/* Copies up to the end of a group, and returns that. NULL for a back-reference, and for a choice
 * between anchors such as (^|\b), of which TRE would try only the first. */
static const char *translate(const char *text, bool is_group, Buffer *out)
{
    size_t start = out->length, empty_choices = 0;
    bool is_empty = true;
    while (text && *text && !(is_group && *text == ')')) {
        size_t size = item_length(text);
        if (*text == '{') {
            text = write_out_count(text, start, out);
            continue;
        }
        if (*text == '\\' && strchr("123456789`'", text[1]))
            return NULL;
        bool is_anchor = strchr("^$", *text) || (*text == '\\' && strchr("bB<>", text[1]));
        empty_choices += *text == '|' && is_empty;
        is_empty = *text == '|' || (is_empty && is_anchor);
        start = strchr("*+?", *text) ? start : out->length;
        buffer_add(out, text, size);
        if (*text == '(' && (text = translate(text + 1, true, out)))
            buffer_add_text(out, ")");
        text = text ? text + size : NULL;
    }
    return empty_choices + is_empty > 1 ? NULL : text;
}

bool linear_regex_compile(const char *pattern, bool ignores_case)
{
    AUTO_BUFFER plain = {0};
    return translate(pattern, false, &plain) && plain.length &&
           tre_regcomp(&compiled, plain.data, REG_EXTENDED | (ignores_case ? REG_ICASE : 0)) == 0;
}

long linear_regex_find(char *line, size_t length, bool is_cut)
{
    /* TRE would give up at the first of them. */
    for (size_t at = 0, size; at < length; at += size ? size : 1)
        if (!(size = utf8_decode(line + at, length - at, &(uint32_t){0})))
            line[at] = SUBSTITUTE;
    regmatch_t match = {0};
    int flags = is_cut ? REG_NOTEOL : 0;
    /* Keeping track of positions is slower. */
    int problem = tre_regnexec(&compiled, line, length, 0, NULL, flags);
    if (!problem)
        problem = tre_regnexec(&compiled, line, length, 1, &match, flags);
    if (problem && problem != REG_NOMATCH)
        _Exit(EXIT_CORDON);
    return problem ? -1 : match.rm_so;
}
