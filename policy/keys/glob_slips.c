#include "policy/keys/glob_slips.h"

#include <fnmatch.h>

#include "base/utf8.h"
#include "base/warning.h"
#include "policy/paths/expand.h"

/* Controls, spaces other than the usual one, and marks of direction, joining and byte order. */
static const uint32_t invisible[][2] = {
    {0x00, 0x1f},     {0x7f, 0xa0},     {0xad, 0xad},     {0x61c, 0x61c},   {0x180e, 0x180e},
    {0x2000, 0x200f}, {0x2028, 0x202f}, {0x205f, 0x206f}, {0x3000, 0x3000}, {0xfeff, 0xfeff},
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

static bool check_visible(const char *glob)
{
    for (const char *at = glob; *at; at++) {
        uint32_t point;
        bool is_character = utf8_decode(at, strnlen(at, 4), &point);
        for (size_t i = 0; is_character && i < COUNT(invisible); i++)
            if (point >= invisible[i][0] && point <= invisible[i][1])
                return fail("it holds the invisible character U+%04X; remove it, or write ? for it",
                            point);
    }
    return true;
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

bool slips_check_glob(const Key *key, const char *glob)
{
    if (!check_visible(glob))
        return false;
    for (size_t i = 0; i < COUNT(likely); i++) {
        if (matches_any(likely[i].patterns, glob)) {
            warning("%s: \"%.200s\" may match nothing: %s", key->name, glob, likely[i].advice);
            return true;
        }
    }
    if (has_open_bracket(glob))
        warning("%s: \"%.200s\" may match nothing: a [ is not closed; write \\[ for that character",
                key->name, glob);
    return true;
}

/* YAML joins the lines of a value with spaces. */
static bool check_joined(const Key *key, const Node *value, const char *glob)
{
    if (!strchr(glob, ' '))
        return true;
    if (value->end.line > value->start.line && !value->quoted)
        return fail_at(value,
                       "%s: these lines make the one glob \"%.200s\"; start each with \"- \"",
                       key->name, glob);
    if (!value->quoted || value->end.line > value->start.line)
        warning("%s:%zu: %s: \"%.200s\" is one glob; list its parts, or quote it if that is meant",
                value->file, value->line, key->name, glob);
    return true;
}

bool slips_check_layout(const Key *key, const Node *value)
{
    Strings globs = value->type == NODE_SCALAR ? text_split(value->text, ",\n") : (Strings){0};
    EACH (glob, globs)
        if (!check_joined(key, value, *glob))
            return false;
    EACH (item, value->items)
        if (item->type == NODE_SCALAR && !check_joined(key, item, item->text))
            return false;
    return true;
}
