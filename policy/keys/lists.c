#include "policy/keys/lists.h"

#include "base/path.h"

bool not_this_form(void)
{
    return fail("%s", "");
}

bool fail_form(const Key *key, const Node *value)
{
    Strings choices = {0};
    for (const char *const *choice = key->choices; choice && *choice; choice++)
        PUSH(choices, *choice);
    const char *forms =
        choices.count ? text_format("one of %s", text_join(choices, ", ")) : key->kind->forms;
    const char *found = value->type == NODE_MAP    ? "a map"
                        : value->type == NODE_LIST ? "a list"
                                                   : text_format("\"%.200s\"", value->text);
    const char *detail = *error_message() ? text_format(" (%s)", error_message()) : "";
    fail("%s: found %s%s; expected %s", key->name, found, detail, forms);
    return value->file ? fail_in_node(value) : false;
}

static bool read_item(const Key *key, const Node *item, Entries *list)
{
    not_this_form();
    return (item->type == NODE_SCALAR && *item->text && key->kind->item(key, item->text, list)) ||
           fail_form(key, item);
}

/* A bare boolean, number or ~ where a list belongs is more likely a mistake than a name. */
static bool is_unclear(const Key *key, const Node *value)
{
    bool boolean;
    if (value->quoted)
        return false;
    if (text_equal(value->text, "~"))
        return !fail("YAML reads a bare ~ as nothing; write [\"~\"] or []");
    bool is_number = value->text[strspn(value->text, "0123456789")] == '\0';
    return text_to_boolean(value->text, &boolean) || (is_number && !key->kind->has_numeric_items);
}

bool list_read(const Key *key, const Node *value, Entries *list)
{
    Node items = *value;
    not_this_form();
    if (node_is_null(value))
        return true;
    if (value->type == NODE_MAP || (value->type == NODE_SCALAR && is_unclear(key, value)))
        return fail_form(key, value);
    if (value->type == NODE_SCALAR) {
        Strings words = text_split(value->text, ",\n");
        EACH (word, words)
            PUSH(items.items, (Node){.text = *word, .file = value->file, .line = value->line});
    }
    size_t most = key->is_shorthand ? LIST_MAX_PATHS : LIST_MAX_ITEMS;
    if (items.items.count > most)
        return fail_at(value, "%s: more than the limit of %zu items", key->name, most);
    EACH (item, items.items)
        if (!read_item(key, item, list))
            return false;
    return true;
}

bool list_covers(const Key *key, Entries list, const Entry *entry)
{
    EACH (wide, list)
        if (key->kind->covers(wide, entry))
            return true;
    return false;
}

const Entry *list_find(Entries list, const char *text)
{
    EACH (entry, list)
        if (text_equal(entry->text, text))
            return entry;
    return NULL;
}

bool list_has(Entries list, const char *text)
{
    return list_find(list, text) != NULL;
}

Strings list_texts(Entries list)
{
    Strings texts = {0};
    EACH (entry, list)
        PUSH(texts, entry->text);
    return texts;
}

Entries list_concat(Entries a, Entries b)
{
    Entries both = {.room = a.count + b.count};
    both.at = both.room ? arena_alloc(both.room * sizeof *both.at) : NULL;
    EACH (entry, a)
        PUSH(both, *entry);
    EACH (entry, b)
        PUSH(both, *entry);
    return both;
}

bool covers_same(const Entry *wide, const Entry *narrow)
{
    return text_equal(wide->text, narrow->text);
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    int order = path_compare(a->text, b->text);
    return order ? order : (int)a->port - (int)b->port;
}

/* Sorted, and without items that others cover: equal sets get equal lists. */
static Entries canonical(const Key *key, Entries list)
{
    Entries distinct = {0}, kept = {0};
    SORT(list, compare_entries);
    EACH (entry, list)
        if (entry == list.at || !key->kind->covers(entry - 1, entry))
            PUSH(distinct, *entry);
    PrefixIndex index = prefix_index_build(key, distinct);
    EACH (entry, distinct)
        if (!prefix_index_exceeds(&index, entry))
            PUSH(kept, *entry);
    return kept;
}

static void add_covered(const Key *key, Entries narrow, Entries wide, Entries *out)
{
    PrefixIndex index = prefix_index_build(key, wide);
    EACH (entry, narrow)
        if (prefix_index_covers(&index, entry))
            PUSH(*out, *entry);
}

bool intersect_nested(const Key *key, Entries a, Entries b, Entries *common)
{
    Entries shared = {0};
    add_covered(key, a, b, &shared);
    add_covered(key, b, a, &shared);
    *common = canonical(key, shared);
    return true;
}

bool intersect_restrictions(const Key *key, Entries a, Entries b, Entries *common)
{
    *common = canonical(key, list_concat(a, b));
    return true;
}
