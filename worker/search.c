/* The pattern of fs grep: a POSIX extended regular expression, plus \d and \D. The C library's
 * matcher is the faster, but tries every start anew, so a repetition makes it quadratic in a long
 * line. Those lines go to TRE. */
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/text.h"
#include "worker/linear_regex.h"
#include "worker/worker.h"

enum { MOST_COPIES = 2000 };

static regex_t compiled;
static bool is_compiled, has_linear;

static const char *quote(const char *text)
{
    Buffer out = {0};
    for (; *text; text++)
        buffer_format(&out, "%s%c", strchr("\\^$.[|()*+?{", *text) ? "\\" : "", *text);
    return buffer_keep(&out);
}

/* The C library would take \d for a plain d, and so find the wrong lines without a word. The
 * two libraries also differ on other escaped letters, which here stand for themselves. */
static const char *spell_out(const char *text)
{
    Buffer out = {0};
    const char *set = NULL; /* the first member of the open [...] */
    for (; *text; text++) {
        if (text_starts(text, "\\d") || (!set && text_starts(text, "\\D"))) {
            text++;
            buffer_add_text(&out, set ? "0-9" : *text == 'd' ? "[0-9]" : "[^0-9]");
            continue;
        }
        if (!set && *text == '\\' && isalpha((unsigned char)text[1]) && !strchr("wWsSbB", text[1]))
            text++;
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

static bool compile(const char *text, uint32_t flags)
{
    bool is_fixed = flags & PATTERN_FIXED, ignores_case = flags & PATTERN_IGNORES_CASE;
    if (!is_fixed && copies_in(text) > MOST_COPIES)
        return fail("bad pattern %s: its counts multiply to more than %d; use * or +", text,
                    MOST_COPIES);
    const char *spelt = is_fixed ? quote(text) : spell_out(text);
    int problem = regcomp(&compiled, spelt, REG_EXTENDED | (ignores_case ? REG_ICASE : 0));
    if (!problem) {
        has_linear = !is_fixed && strpbrk(text, "*+{") && linear_regex_compile(spelt, ignores_case);
        return true;
    }
    char reason[128];
    regerror(problem, &compiled, reason, sizeof reason);
    return fail("bad pattern %s: %s; give a POSIX extended regular expression, or --fixed for "
                "plain text",
                text, reason);
}

/* Where the match starts, or -1. */
static long find(char *line, size_t length, bool is_cut)
{
    bool is_long = length > SHORT_LINE;
    regmatch_t match = {0};
    if (is_long && has_linear)
        return linear_regex_find(line, length, is_cut);
    errno = 0;
    if (regexec(&compiled, line, is_long, &match, is_cut ? REG_NOTEOL : 0) == 0)
        return match.rm_so;
    /* regexec reports a lack of memory as no match. */
    if (errno == ENOMEM)
        _Exit(EXIT_CORDON);
    return -1;
}

/* Where this locale is missing, a pattern matches bytes instead of characters. The first conversion
 * reads files. */
bool search_prepare(Message *)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    return mblen("a", 1) == 1 || fail_errno("cannot load the locale");
}

void search_serve(Message *request, Message *reply)
{
    if (!is_compiled) {
        is_compiled = compile(request->body.data, request->kind);
        reply->kind = is_compiled ? REPLY_DONE : REPLY_REFUSED;
        buffer_add_text(&reply->body, is_compiled ? "" : error_message());
        return;
    }
    char *mark = request->body.data, *end = mark + request->body.length;
    for (uint32_t index = 0; mark < end; index++) {
        size_t length = strlen(mark + 1);
        long offset = find(mark + 1, length, *mark == LINE_CUT);
        if (offset >= 0)
            buffer_add(&reply->body, &(Match){index, (uint32_t)offset}, sizeof(Match));
        mark += length + 2;
    }
}
