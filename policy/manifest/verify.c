#include "policy/manifest/verify.h"

#include "policy/keys/hosts.h"
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"
#include "policy/sources/skill.h"
#include "policy/yaml/source.h"

typedef struct {
    Policy declared;
    Node top;
    bool is_valid_yaml;
} Reading;

static bool read_back(const Buffer *manifest, Reading *reading)
{
    const char *text = source_decode(manifest->data, manifest->length), *yaml;
    size_t line;
    if (!declaration_from_manifest(text, "", &reading->declared, &(Strings){0}) ||
        !source_front_matter(text, "", &yaml, &line))
        return false;
    reading->is_valid_yaml = node_parse(yaml, "", line, &reading->top);
    return true;
}

/* Globs are the words of an entry. */
static const char *identity_of(const Entry *entry)
{
    return text_format("%u %s\n%s", entry->ops, entry->spelled, text_join(entry->words, "\n"));
}

static bool all_among(Entries some, Entries all)
{
    Strings known = {0};
    EACH (entry, all)
        PUSH(known, identity_of(entry));
    paths_sort(&known);
    EACH (entry, some)
        if (!paths_find(known, identity_of(entry)))
            return false;
    return true;
}

static bool key_is_kept(const Key *key, const Policy *old, const Policy *now, const Policy *wanted)
{
    if (key->kind->number)
        return key_number(key, now) == key_number(key, old) ||
               (key_is_stated(key, wanted) && key_number(key, now) == key_number(key, wanted));
    Entries before = key_list(key, old), after = key_list(key, now);
    if (key->kind == &kind_network && network_mode(wanted->network) == NETWORK_HOST)
        return true; /* `true` takes the place of a list */
    return all_among(before, after) && all_among(after, list_concat(before, key_list(key, wanted)));
}

static bool nodes_equal(const Node *a, const Node *b)
{
    bool is_equal = a->type == b->type && a->items.count == b->items.count &&
                    (!a->text || text_equal(a->text, b->text));
    for (size_t i = 0; is_equal && i < a->items.count; i++)
        is_equal = nodes_equal(&a->items.at[i], &b->items.at[i]);
    return is_equal;
}

/* The members of `old`, other than `edited`, stand in `now` in the same order. */
static bool members_are_kept(const Node *old, const Node *now, const char *edited)
{
    if (!old || old->type != NODE_MAP)
        return true;
    if (!now || now->type != NODE_MAP)
        return false;
    size_t next = 0;
    EACH (member, old->items) {
        while (next < now->items.count && !text_equal(now->items.at[next].name, member->name))
            next++;
        if (next == now->items.count ||
            !(text_equal(member->name, edited) || nodes_equal(member, &now->items.at[next])))
            return false;
        next++;
    }
    return true;
}

bool verify_edit(const Buffer *before, const Buffer *after, const Policy *wanted)
{
    Reading old, now;
    if (!read_back(before, &old) || !read_back(after, &now))
        return false;
    EACH_KEY (key)
        if (!key->is_shorthand && !key_is_kept(key, &old.declared, &now.declared, wanted))
            return false;
    return !old.is_valid_yaml ||
           (now.is_valid_yaml && members_are_kept(&old.top, &now.top, "metadata") &&
            members_are_kept(node_member(&old.top, "metadata"), node_member(&now.top, "metadata"),
                             "cordon"));
}
