#include "policy/keys/machine.h"

#include <ctype.h>

#include "policy/keys/lists.h"

enum { LONGEST_NAME = 64 };

/* Safe as the name of a file. */
static bool read_name(const Key *key, const char *text, Entries *list)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == text || !strchr("._-", *c)))
            return false;
    PUSH(*list, (Entry){.text = text, .spelled = text, .key = key});
    return *text && strlen(text) <= LONGEST_NAME;
}

static bool read_toolchain(const Key *key, const char *text, Entries *list)
{
    return text_equal(text, "none") || read_name(key, text, list);
}

static bool covers_toolchain(const Entry *wide, const Entry *narrow)
{
    return text_equal(wide->text, TOOLCHAINS_AUTO) || covers_same(wide, narrow);
}

static bool intersect_toolchains(const Key *key, Entries a, Entries b, Entries *common)
{
    Entries both = list_concat(a, b), kept = {0};
    EACH (entry, both)
        if (list_covers(key, a, entry) && list_covers(key, b, entry) &&
            !list_has(kept, entry->text))
            PUSH(kept, *entry);
    *common = kept;
    return true;
}

static bool read_home(const Key *key, const Node *value, Entries *list)
{
    not_this_form();
    return (value->type == NODE_SCALAR && !node_is_null(value) &&
            read_name(key, value->text, list)) ||
           fail_form(key, value);
}

static bool intersect_home(const Key *, Entries a, Entries b, Entries *common)
{
    *common = a.count ? a : b;
    return !a.count || !b.count || covers_same(a.at, b.at) ||
           fail("home is both %s and %s; keep one", a.at->text, b.at->text);
}

const Kind kind_toolchains = {
    .forms = "auto, none or names such as [rustup, nvm]",
    .item = read_toolchain,
    .intersect = intersect_toolchains,
    .covers = covers_toolchain,
};
const Kind kind_home = {
    .forms = "one name of at most 64 letters, digits, dots and dashes, such as mcp",
    .item = read_name,
    .node = read_home,
    .intersect = intersect_home,
};
