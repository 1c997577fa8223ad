#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/utf8.h"

char *text_copy(const char *text, size_t length)
{
    char *copy = arena_alloc(length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *text_vformat(const char *format, va_list arguments)
{
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(usual, sizeof usual, format, arguments);
    size_t size = (size_t)length + 1;
    char *text = must_have(length < 0 ? NULL : arena_alloc(size));
    if (size <= sizeof usual)
        memcpy(text, usual, size);
    else
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

char *text_join(Strings words, const char *separator)
{
    Buffer joined = {0};
    EACH (word, words) {
        if (word != words.at)
            buffer_add_text(&joined, separator);
        buffer_add_text(&joined, *word);
    }
    return buffer_keep(&joined);
}

Strings text_split(const char *text, const char *separators)
{
    Strings pieces = {0};
    while (*text) {
        const char *start = text, *end = text + strcspn(text, separators);
        text = *end ? end + 1 : end;
        while (start < end && isspace((unsigned char)*start))
            start++;
        while (start < end && isspace((unsigned char)end[-1]))
            end--;
        if (start < end)
            PUSH(pieces, text_copy(start, (size_t)(end - start)));
    }
    return pieces;
}

Strings text_data_lines(const char *text)
{
    Strings lines = text_split(text, "\n"), data = {0};
    EACH (line, lines)
        if (**line != '#')
            PUSH(data, *line);
    return data;
}

/* Besides C0 and C1 controls, the marks that reorder text on screen or hide in it. */
static bool is_control(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2060 && point <= 0x2069) ||
           point == 0x200b || point == 0x200e || point == 0x200f || point == 0xfeff ||
           (point >= 0xe0000 && point <= 0xe007f);
}

char *text_escape(const char *text)
{
    Buffer escaped = {0};
    for (size_t left = strlen(text), size; left > 0; text += size, left -= size) {
        uint32_t point;
        size = utf8_decode(text, left, &point);
        if (size > 0 && !is_control(point)) {
            buffer_add(&escaped, text, size);
            continue;
        }
        size = 1;
        if (*text == '\n')
            buffer_add_text(&escaped, "\\n");
        else
            buffer_format(&escaped, "\\x%02x", (unsigned char)*text);
    }
    return buffer_keep(&escaped);
}

static void add_quoted(Buffer *line, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@%:,./";
    if (*word && word[strspn(word, plain)] == '\0') {
        buffer_add_text(line, word);
        return;
    }
    buffer_add_text(line, "'");
    for (; *word; word++)
        buffer_add(line, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_add_text(line, "'");
}

char *text_quote_words(Strings words)
{
    Buffer line = {0};
    EACH (word, words) {
        if (word != words.at)
            buffer_add_text(&line, " ");
        add_quoted(&line, *word);
    }
    return buffer_keep(&line);
}

enum { LONGEST_COMPARED = 32 };

static int fold(char letter)
{
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

/* Edits between two short words, a swap of neighbours counting as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    unsigned char cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    if (rows > LONGEST_COMPARED || columns > LONGEST_COMPARED)
        return LONGEST_COMPARED;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                best = MIN(best, (size_t)cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, Strings candidates)
{
    const char *nearest = NULL;
    size_t best = strlen(word) < 7 ? 2 : 3;
    EACH (candidate, candidates) {
        size_t gap = MAX(strlen(word), strlen(*candidate)) - MIN(strlen(word), strlen(*candidate));
        size_t distance = gap < best ? edit_distance(word, *candidate) : gap;
        if (distance < best) {
            best = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}

/* FNV-1a, with a last step that spreads it into the high bits. */
uint32_t text_hash(const char *text)
{
    uint32_t hash = 2166136261U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash * 0x9e3779b1U;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

bool strings_have(Strings strings, const char *text)
{
    EACH (string, strings)
        if (text_equal(*string, text))
            return true;
    return false;
}

const Strings *strings_keep(Strings strings)
{
    return memcpy(arena_alloc(sizeof strings), &strings, sizeof strings);
}

char **strings_terminated(Strings strings)
{
    char **array = arena_alloc((strings.count + 1) * sizeof *array);
    return strings.count ? memcpy(array, strings.at, strings.count * sizeof *array) : array;
}
