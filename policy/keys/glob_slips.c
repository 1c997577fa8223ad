#include "policy/keys/glob_slips.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/utf8.h"
#include "base/warning.h"
#include "policy/keys/lists.h"
#include "policy/paths/expand.h"

/* Controls, spaces other than the usual one, and marks of direction, joining and byte order. */
static const struct {
    uint32_t first, last;
    const char *looks_like;
} invisible[] = {
    {0x00, 0x1f, " "},     {0x7f, 0x9f, ""},      {0xa0, 0xa0, " "},     {0xad, 0xad, ""},
    {0x61c, 0x61c, ""},    {0x180e, 0x180e, ""},  {0x2000, 0x200a, " "}, {0x200b, 0x200f, ""},
    {0x2028, 0x202e, ""},  {0x202f, 0x202f, " "}, {0x205f, 0x205f, " "}, {0x2060, 0x206f, ""},
    {0x3000, 0x3000, " "}, {0xfeff, 0xfeff, ""},
};

/* Matched byte by byte against the glob. */
static const struct {
    const char *patterns, *advice; /* the patterns are separated by tabs */
} likely[] = {
    {"$[A-Za-z_{(]*\t*[!\\\\]$[A-Za-z_{(]*\t*%[A-Z]*%*\t*<%*",
     "variables are not expanded; write ~ or the path, or \\$ for that character"},
    {"~[A-Za-z]*", "only ~/ means a home folder; write the full path"},
    {" *\t* ", "it starts or ends with a space"},
    {"-*\t–*\t—*\t•*\t[*] *", "an item of a list starts with a plain dash and a space"},
    {"[\"'`]*\t“*\t”*\t‘*\t’*\t„*\t«*", "the quotes are part of it; use one pair of plain ones"},
    {"*[!\\\\][,;|]*\t*，*\t*、*", "it is one glob; give each an item of its own"},
    {"*\\\\[A-Za-z0-9.]*\t*[!\\\\]\\\\\t*[!*]\\\\[*][*]*",
     "\\ escapes a character; folders are separated by /"},
    {"^*\t*[!\\\\]$", "it is a glob, not a regular expression"},
    {"#*\t* #*", "the comment is part of it"},
    {"*\xef\xb8[\x80-\x8f]*\t*\xf3\xa0[\x84-\x87]*",
     "it holds an invisible variation selector, such as U+FE0F"},
};

/* The glob as it looks. `hidden` is set to the last invisible character, if there is one. */
static const char *as_it_looks(const char *glob, uint32_t *hidden)
{
    Buffer seen = {0};
    for (size_t size; *glob; glob += size) {
        uint32_t point;
        size_t i = 0;
        size = utf8_decode(glob, strnlen(glob, 4), &point);
        while (i < COUNT(invisible) &&
               (!size || point < invisible[i].first || point > invisible[i].last))
            i++;
        size += !size;
        if (i == COUNT(invisible)) {
            buffer_add(&seen, glob, size);
            continue;
        }
        buffer_add_text(&seen, invisible[i].looks_like);
        *hidden = point;
    }
    Strings trimmed = text_split(buffer_keep(&seen), "");
    return trimmed.count ? trimmed.at[0] : "";
}

static bool matches_any(const char *patterns, const char *glob)
{
    char *rest = text_format("%s", patterns);
    while (rest)
        if (fnmatch(strsep(&rest, "\t"), glob, 0) == 0)
            return true;
    return false;
}

static bool has_open_bracket(const char *glob)
{
    for (const char *at = glob; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '[' && at[strcspn(at, "]/")] != ']')
            return true;
    }
    return false;
}

void slips_check_root(const char *key, Strings globs, const char *workspace)
{
    EACH (written, globs) {
        const char *glob = *written + (**written == '!');
        const char *first = *glob == '/' ? text_copy(glob + 1, strcspn(glob + 1, "/")) : "";
        if (*first && !text_starts(first, "**") && !pattern_expand("/", first).count &&
            pattern_expand(workspace, first).count)
            warning("%s: \"%.200s\" may match nothing: / is the machine's root; start with ./ for "
                    "the workspace",
                    key, glob);
    }
}

static const char *likely_slip(const char *glob)
{
    for (size_t i = 0; i < COUNT(likely); i++)
        if (matches_any(likely[i].patterns, glob))
            return likely[i].advice;
    return has_open_bracket(glob) ? "a [ is not closed; write \\[ for that character" : NULL;
}

Strings slips_check_glob(const Key *key, const char *text)
{
    const char *glob = text + (*text == '!');
    uint32_t hidden = 0;
    const char *seen = as_it_looks(glob, &hidden), *advice = likely_slip(glob);
    Strings meant = {0};
    if (hidden && *text != '!' && *seen && *seen != '!')
        PUSH(meant, seen);
    if (hidden)
        warning(
            "%s: \"%.200s\" holds the invisible character U+%04X%s; remove it, or write ? for it",
            key->name, glob, hidden, meant.count ? ", and is also applied as it looks" : "");
    else if (advice)
        warning("%s: \"%.200s\" may match nothing: %s", key->name, glob, advice);
    return meant;
}

/* YAML joins the lines of a value with spaces. */
static void check_joined(const Key *key, const Node *value, const char *glob, Strings *meant)
{
    bool has_lines = value->end.line > value->start.line;
    if (!strchr(glob, ' ') || (value->quoted && !has_lines))
        return;
    if (value->quoted || !has_lines || *glob == '!') {
        warning("%s:%zu: %s: \"%.200s\" is one glob; list its parts, or quote it if that is meant",
                value->file, value->line, key->name, glob);
        return;
    }
    warning("%s:%zu: %s: these lines make the one glob \"%.200s\", so each word is also applied by "
            "itself; start each line with \"- \"",
            value->file, value->line, key->name, glob);
    Strings words = text_split(glob, " ");
    EACH (word, words)
        if (**word != '!' && meant->count < LIST_MAX_ITEMS)
            PUSH(*meant, *word);
}

Strings slips_check_layout(const Key *key, const Node *value)
{
    Strings globs = value->type == NODE_SCALAR ? text_split(value->text, ",\n") : (Strings){0};
    Strings meant = {0};
    EACH (glob, globs)
        check_joined(key, value, *glob, &meant);
    EACH (item, value->items)
        if (item->type == NODE_SCALAR)
            check_joined(key, item, item->text, &meant);
    return meant;
}
