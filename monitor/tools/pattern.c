#include "monitor/tools/pattern.h"

#include <locale.h>
#include <sys/param.h>

enum { MOST_COPIES = 2000 };

static const char *quote(const char *text)
{
    Buffer out = {0};
    for (; *text; text++)
        buffer_format(&out, "%s%c", strchr("\\^$.[|()*+?{", *text) ? "\\" : "", *text);
    return buffer_keep(&out);
}

/* The C library would take \d for a plain d, and so find the wrong lines without a word. */
static const char *spell_out_digits(const char *text)
{
    Buffer out = {0};
    const char *set = NULL; /* the first member of the open [...] */
    for (; *text; text++) {
        if (text_starts(text, "\\d") || (!set && text_starts(text, "\\D"))) {
            text++;
            buffer_add_text(&out, set ? "0-9" : *text == 'd' ? "[0-9]" : "[^0-9]");
            continue;
        }
        const char *class_end = set && text_starts(text, "[:") ? strstr(text, ":]") : NULL;
        size_t size = 1;
        if (class_end)
            size = (size_t)(class_end - text) + 2;
        else if (!set && *text == '\\' && text[1])
            size = 2;
        else if (!set && *text == '[')
            set = text + 1 + (text[1] == '^');
        else if (set && *text == ']' && text > set)
            set = NULL;
        buffer_add(&out, text, size);
        text += size - 1;
    }
    return buffer_keep(&out);
}

/* regcomp copies what a count repeats, so counts within counts can take all memory. This is an
 * upper estimate of the copies of any one item. */
static double copies_in(const char *text)
{
    double of_item = 1, of_groups = 1;
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        char *end;
        long least = strtol(brace + 1, &end, 10),
             most = *end == ',' ? strtol(end + 1, &end, 10) : 0;
        if (*end != '}' || brace == text)
            continue;
        double count = (double)MAX(1, MAX(least, most));
        if (strchr(")}*+?", brace[-1]))
            of_groups *= count;
        else
            of_item = MAX(of_item, count);
    }
    return of_item * of_groups;
}

bool pattern_compile(const ToolRequest *request, regex_t *compiled)
{
    const char *text = request->pattern;
    if (!request->is_fixed && copies_in(text) > MOST_COPIES)
        return fail("bad pattern %s: its counts multiply to more than %d; use * or +", text,
                    MOST_COPIES);
    /* Where this locale is missing, a pattern matches bytes instead of characters. */
    setlocale(LC_CTYPE, "C.UTF-8");
    int problem = regcomp(compiled, request->is_fixed ? quote(text) : spell_out_digits(text),
                          REG_EXTENDED | (request->ignore_case ? REG_ICASE : 0));
    if (!problem)
        return true;
    char reason[128];
    regerror(problem, compiled, reason, sizeof reason);
    return fail("bad pattern %s: %s; give a POSIX extended regular expression, or --fixed for "
                "plain text",
                text, reason);
}
