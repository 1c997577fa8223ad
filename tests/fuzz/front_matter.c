/* The input is a SKILL.md. It is read, saved in other ways, and extended as by `learn --update`. */
#include "base/utf8.h"
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"
#include "policy/manifest/declare.h"
#include "policy/yaml/source.h"
#include "tests/fuzz/targets.h"

#define FILE_NAME "SKILL.md"

static bool read_manifest(const Buffer *manifest, Policy *declared)
{
    return declaration_from_manifest(source_decode(manifest->data, manifest->length), FILE_NAME,
                                     declared, &(Strings){0});
}

static void require_same(const Buffer *manifest, const Policy *declared, const char *how)
{
    Policy again;
    require(read_manifest(manifest, &again) &&
                text_equal(policy_shown(&again), policy_shown(declared)),
            "saved %s, it reads the same", how);
}

static void add_unit(Buffer *out, uint32_t unit)
{
    buffer_add(out, (unsigned char[]){(unsigned char)unit, (unsigned char)(unit >> 8)}, 2);
}

static void check_other_encodings(const char *text, const Policy *declared)
{
    AUTO_BUFFER narrow = {0};
    AUTO_BUFFER wide = {0};
    buffer_add_text(&narrow, "\xef\xbb\xbf");
    buffer_add_text(&narrow, text_join(pieces_of(text, strlen(text), '\n'), "\r\n"));
    require_same(&narrow, declared, "with a BOM and CRLF");
    if (!is_utf8(narrow.data, narrow.length))
        return;
    for (size_t at = 0; at < narrow.length;) {
        uint32_t point;
        at += utf8_decode(narrow.data + at, narrow.length - at, &point);
        if (point > 0xffff)
            add_unit(&wide, 0xd800 | (point - 0x10000) >> 10);
        add_unit(&wide, point > 0xffff ? 0xdc00 | (point & 0x3ff) : point);
    }
    require_same(&wide, declared, "as UTF-16");
}

static Policy as_learned(void)
{
    static const char *const values[][2] = {
        {"fs_read", "./in: #1"}, {"fs_write", "./out"}, {"network", "*.example.com:22"},
        {"listen", "3000"},      {"timeout", "90"},
    };
    Policy wanted = declaration_empty("learn");
    for (size_t i = 0; i < COUNT(values); i++)
        require(policy_set(&wanted, key_named(values[i][0]), values[i][1]), "%s", error_message());
    EACH (rule, wanted.fs)
        rule->text = path_normalise(places_expand(&nowhere, rule->spelled));
    return wanted;
}

static bool has_entry(Entries list, const Entry *wanted)
{
    EACH (entry, list)
        if (text_equal(entry->text, wanted->text) && entry->ops == wanted->ops &&
            entry->port == wanted->port)
            return true;
    return false;
}

/* Afterwards a key holds what it held before, and beyond that only what was wanted. */
static void check_key_merged(const Key *key, const Policy *before, const Policy *wanted,
                             const Policy *after)
{
    if (key->kind->number) {
        int64_t old = key_number(key, before), asked = key_number(key, wanted);
        require(key_number(key, after) == (key_is_stated(key, wanted) && asked > old ? asked : old),
                "a merge leaves %s alone, or raises it as wanted", key->name);
        return;
    }
    Entries old = key_list(key, before), asked = key_list(key, wanted), now = key_list(key, after);
    EACH (entry, old)
        require(has_entry(now, entry), "a merge keeps %s in %s", entry->text, key->name);
    EACH (entry, now)
        require(has_entry(old, entry) || has_entry(asked, entry) ||
                    (list_has(asked, path_normalise(places_expand(&nowhere, entry->text)))),
                "a merge does not invent %s in %s", entry->text, key->name);
}

/* Aliases can make a small document stand for a huge tree, hence `steps`. */
static bool nodes_equal(const Node *a, const Node *b, int *steps)
{
    if (a->type != b->type || a->items.count != b->items.count ||
        (a->text && !text_equal(a->text, b->text)))
        return false;
    for (size_t i = 0; i < a->items.count && --*steps > 0; i++)
        if (!nodes_equal(&a->items.at[i], &b->items.at[i], steps))
            return false;
    return true;
}

static bool parse_strictly(const Buffer *manifest, Node *top)
{
    const char *yaml;
    size_t line;
    return source_front_matter(source_decode(manifest->data, manifest->length), FILE_NAME, &yaml,
                               &line) &&
           node_parse(yaml, FILE_NAME, line, top);
}

static void check_members_kept(const Node *before, const Node *after, const char *but)
{
    if (!before || node_is_null(before))
        return;
    require(before->type == NODE_MAP, "a merge replaces no list or text by a map");
    for (size_t i = 0; i < before->items.count; i++) {
        const char *name = before->items.at[i].name;
        const Node *now = after ? node_member(after, name) : NULL;
        require(text_equal(name, but) ||
                    (now && nodes_equal(node_member(before, name), now, &(int){10000})),
                "a merge leaves the value of %s alone", name);
    }
}

static void check_foreign_keys_kept(const Buffer *manifest, const Buffer *merged)
{
    Node before, after;
    if (merged->length == manifest->length || !parse_strictly(manifest, &before))
        return;
    require(parse_strictly(merged, &after), "valid YAML stays valid: %s", error_message());
    check_members_kept(&before, &after, "metadata");
    check_members_kept(node_member(&before, "metadata"), node_member(&after, "metadata"), "cordon");
}

static void check_merge(const Buffer *manifest, const Policy *declared)
{
    AUTO_BUFFER merged = {0};
    AUTO_BUFFER twice = {0};
    Policy wanted = as_learned(), after;
    Strings notes = {0};
    if (!declaration_merge(manifest, FILE_NAME, &nowhere, &wanted, &merged, &notes))
        return;
    require(read_manifest(&merged, &after), "a merged file can be read: %s", error_message());
    if (notes.count) /* a timeout at the top level is left for the author to raise */
        wanted.timeout_ms = declared->timeout_ms;
    EACH_KEY (key)
        if (!key->is_shorthand)
            check_key_merged(key, declared, &wanted, &after);
    check_foreign_keys_kept(manifest, &merged);
    require(declaration_merge(&merged, FILE_NAME, &nowhere, &wanted, &twice, &notes) &&
                twice.length == merged.length && !memcmp(twice.data, merged.data, merged.length),
            "a second merge changes nothing");
}

void fuzz_front_matter(const char *bytes, size_t length)
{
    AUTO_BUFFER manifest = {0};
    Policy declared;
    buffer_add(&manifest, bytes, length);
    if (!read_manifest(&manifest, &declared)) {
        require(text_starts(error_message(), FILE_NAME ":"), "an error names the file: %s",
                error_message());
        return;
    }
    check_other_encodings(source_decode(bytes, length), &declared);
    check_merge(&manifest, &declared);
}
