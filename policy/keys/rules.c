#include "policy/keys/rules.h"

#include <limits.h>
#include <strings.h>

#include "policy/keys/lists.h"

static const char *const operation_names[] = {"list", "read",   "create",
                                              "edit", "delete", "execute"};

bool ops_parse(const char *text, unsigned *ops)
{
    Strings words = text_split(text, ", ");
    *ops = 0;
    EACH (word, words) {
        size_t i = 0;
        while (i < COUNT(operation_names) && strcasecmp(*word, operation_names[i]) != 0)
            i++;
        if (i == COUNT(operation_names))
            return fail("%s is not one of %s", *word, text_join(ops_names(OPS_ALL), ", "));
        *ops |= 1U << i;
    }
    return *ops || fail("no operation is named");
}

Strings ops_names(unsigned ops)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT(operation_names); i++)
        if (ops >> i & 1)
            PUSH(names, operation_names[i]);
    return names;
}

const char *ops_show(unsigned ops)
{
    return ops == OPS_ALL       ? "write"
           : ops == OPS_READING ? "read"
           : ops == OP_READ     ? "read alone"
                                : text_join(ops_names(ops), ",");
}

static int compare_rules(const void *a, const void *b)
{
    return path_compare(((const Entry *)a)->text, ((const Entry *)b)->text);
}

/* The index of the first rule that sorts after `path`. */
static size_t first_after(Entries rules, const char *path)
{
    size_t low = 0, high = rules.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (path_compare(rules.at[middle].text, path) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Entry *rules_nearest(Entries rules, const char *path)
{
    char above[PATH_MAX];
    *(char *)mempcpy(above, path, strnlen(path, sizeof above - 1)) = '\0';
    for (;;) {
        size_t after = first_after(rules, above);
        if (after == 0)
            return NULL;
        if (path_within(path, rules.at[after - 1].text))
            return &rules.at[after - 1];
        /* A rule above `path` is above that neighbour too, so all that they do not share can go. */
        size_t shared = 0;
        while (above[shared] && above[shared] == rules.at[after - 1].text[shared])
            shared++;
        char *slash = memrchr(above, '/', shared + 1);
        if (!slash || !above[1])
            return NULL;
        slash[slash == above] = '\0';
    }
}

unsigned rules_ops_at(Entries rules, const char *path)
{
    const Entry *nearest = rules_nearest(rules, path);
    return nearest ? nearest->ops : 0;
}

unsigned rules_ops_below(Entries rules, const char *path)
{
    unsigned ops = 0;
    for (size_t i = first_after(rules, path);
         i < rules.count && path_within(rules.at[i].text, path); i++)
        ops |= rules.at[i].ops;
    return ops;
}

unsigned rules_ops_within(Entries rules, const char *path)
{
    return rules_ops_at(rules, path) | rules_ops_below(rules, path);
}

Entries rules_normalise(Entries rules)
{
    Entries sorted = list_concat(rules, (Entries){0}), kept = {sorted.at};
    SORT(sorted, compare_rules);
    EACH (rule, sorted) {
        unsigned inherited = rules_ops_at(kept, rule->text);
        if (!(rule->ops & ~inherited))
            continue;
        rule->ops |= inherited;
        if (kept.count && text_equal(kept.at[kept.count - 1].text, rule->text))
            kept.count--;
        kept.at[kept.count++] = *rule;
    }
    return (Entries){kept.at, kept.count, kept.count};
}

static bool intersect_rules(const Key *, Entries a, Entries b, Entries *common)
{
    a = rules_normalise(a);
    b = rules_normalise(b);
    Entries both = list_concat(a, b);
    EACH (rule, both)
        rule->ops = rules_ops_at(a, rule->text) & rules_ops_at(b, rule->text);
    *common = rules_normalise(both);
    return true;
}

static bool covers_path(const Entry *wide, const Entry *narrow)
{
    return path_within(narrow->text, wide->text);
}

static bool read_path(const Key *key, const char *text, Entries *list)
{
    if (strlen(text) >= PATH_MAX)
        return fail("more than the limit of %d bytes", PATH_MAX - 1);
    if (text[0] == '~' && text[1] != '\0' && text[1] != '/')
        return fail("~ stands only for your own home");
    PUSH(*list, (Entry){.text = text, .spelled = text, .key = key, .ops = key->ops});
    return *text != '\0';
}

static bool read_folder(const Key *key, const char *text, Entries *list)
{
    return (*text == '/' || *text == '~') && read_path(key, text, list);
}

/* OPERATIONS:PATH, as --allow takes it. */
static bool read_rule_word(const Key *key, const char *text, Entries *list)
{
    const char *colon = strchr(text, ':');
    unsigned ops;
    if (!colon || !ops_parse(text_copy(text, (size_t)(colon - text)), &ops) ||
        !read_path(key, colon + 1, list))
        return false;
    list->at[list->count - 1].ops = ops;
    return true;
}

static bool read_rule(const Key *key, const Node *rule, Entries *list)
{
    const Node *path = node_member(rule, "path"), *allow = node_member(rule, "allow");
    if (!path || !allow || rule->items.count != 2 || path->type != NODE_SCALAR)
        return fail("each item has exactly the keys path and allow");
    Strings words = {0};
    if (allow->type == NODE_SCALAR)
        PUSH(words, allow->text);
    EACH (word, allow->items)
        PUSH(words, word->text && !word->name ? word->text : "a map or list");
    unsigned ops;
    return ops_parse(text_join(words, ","), &ops) &&
           read_rule_word(key, text_format("%s:%s", text_join(words, ","), path->text), list);
}

static bool read_rules(const Key *key, const Node *value, Entries *list)
{
    not_this_form();
    if (value->type != NODE_LIST)
        return node_is_null(value) || fail_form(key, value);
    if (value->items.count > LIST_MAX_PATHS)
        return fail_at(value, "fs: more than the limit of %d items", LIST_MAX_PATHS);
    EACH (rule, value->items)
        if (!read_rule(key, rule, list))
            return fail_form(key, rule);
    return true;
}

static Strings show_rules(Entries rules)
{
    Strings shown = {0};
    EACH (rule, rules)
        PUSH(shown, text_format("%s (%s)", rule->text, ops_show(rule->ops)));
    return shown;
}

static cJSON *rules_json(const Key *key, const Policy *policy)
{
    cJSON *array = cJSON_CreateArray();
    Entries rules = key_list(key, policy);
    EACH (rule, rules) {
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "path", json_text(rule->text));
        json_set(item, "allow", json_strings(ops_names(rule->ops)));
    }
    return array;
}

static bool read_one_path(const Key *key, const Node *value, Entries *list)
{
    not_this_form();
    return (value->type == NODE_SCALAR && !node_is_null(value) &&
            read_path(key, value->text, list)) ||
           fail_form(key, value);
}

static bool intersect_one_path(const Key *key, Entries a, Entries b, Entries *common)
{
    *common = a.count ? a : b;
    return !a.count || !b.count || covers_same(a.at, b.at) ||
           fail("%s is both %s and %s", key->name, a.at->text, b.at->text);
}

const Kind kind_paths = {
    .forms = "paths, such as [./data, \"~/.cache\"]",
    .item = read_path,
    .intersect = intersect_nested,
    .covers = covers_path,
    .prefix = prefix_is_text,
};
const Kind kind_folders = {
    .forms = "folders that are absolute or start with ~",
    .item = read_folder,
    .intersect = intersect_nested,
    .covers = covers_path,
    .prefix = prefix_is_text,
};
const Kind kind_rules = {
    .forms =
        "a list such as [{path: ./data, allow: [list, read]}], or list,read:./data after --allow",
    .item = read_rule_word,
    .node = read_rules,
    .intersect = intersect_rules,
    .show_list = show_rules,
    .json = rules_json,
};
const Kind kind_one_path = {
    .forms = "one path",
    .item = read_path,
    .node = read_one_path,
    .intersect = intersect_one_path,
};
