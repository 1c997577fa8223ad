#include "policy/manifest/amend.h"

#include "policy/sources/skill.h"
#include "policy/yaml/emit.h"
#include "policy/yaml/source.h"
#include "policy/yaml/splice.h"

/* Puts `width` spaces before every line but the first. */
static const char *indented(const char *text, size_t width)
{
    Buffer out = {0};
    for (; *text; text++) {
        buffer_add(&out, text, 1);
        if (*text == '\n' && text[1] && text[1] != '\n')
            buffer_format(&out, "%*s", (int)width, "");
    }
    return buffer_keep(&out);
}

/* The items of a list or map, to stand among others that start at `column`. */
static const char *items_text(const cJSON *items, bool is_flow, size_t column)
{
    const char *text = yaml_text(items, is_flow);
    return is_flow ? text_copy(text + 1, strlen(text) - 2) : indented(text, column);
}

static void insert(Splices *splices, Mark at, const char *text)
{
    PUSH(*splices, (Splice){at, at, text});
}

static void append_to_block(const cJSON *items, Mark end, size_t column, Splices *splices)
{
    insert(splices, (Mark){end.line + (end.column > 0), 0},
           text_format("%*s%s\n", (int)column, "", items_text(items, false, column)));
}

static void extend_list(const Node *list, const cJSON *items, Splices *splices)
{
    if (list->is_flow)
        insert(splices, list->items.at[list->items.count - 1].end,
               text_format(", %s", items_text(items, true, 0)));
    else
        append_to_block(items, list->end, list->start.column, splices);
}

static void extend_map(const Node *map, const cJSON *members, Splices *splices);

/* metadata.cordon may be a string that holds the map. */
static cJSON *extended_string(const Node *string, const cJSON *members)
{
    Node map;
    Splices splices = {0};
    AUTO_BUFFER text = {0};
    if (!node_parse(string->text, string->file, 1, &map) || !map.items.count)
        return json_text(yaml_text(members, true));
    extend_map(&map, members, &splices);
    splices_apply(splices, string->text, strlen(string->text), &text);
    return json_text(text.data);
}

static cJSON *combined(const Node *old, const cJSON *value)
{
    bool boolean, has_text = old->type == NODE_SCALAR && !node_is_null(old);
    if (has_text && cJSON_IsObject(value))
        return extended_string(old, value);
    if (!has_text || !cJSON_IsArray(value) || text_to_boolean(old->text, &boolean))
        return must_have(cJSON_Duplicate(value, true));
    cJSON *both = json_strings(text_split(old->text, ",\n"));
    for (const cJSON *item = value->child; item; item = item->next)
        json_append(both, cJSON_Duplicate(item, true));
    return both;
}

/* An alias stands for text that lies before it, and that another key owns. */
static bool is_alias(const Node *member)
{
    return member->start.line != member->name_start.line
               ? member->start.line < member->name_start.line
               : member->start.column < member->name_start.column;
}

static void extend_member(const Node *map, const Node *member, const cJSON *value, Splices *splices)
{
    bool is_foreign =
        text_equal(member->name, "metadata") && member->type != NODE_MAP && !node_is_null(member);
    if (is_foreign || is_alias(member))
        return;
    if (member->items.count && member->type == NODE_MAP && cJSON_IsObject(value)) {
        extend_map(member, value, splices);
    } else if (member->items.count && member->type == NODE_LIST && cJSON_IsArray(value)) {
        extend_list(member, value, splices);
    } else {
        AUTO_JSON *pair = cJSON_CreateObject();
        json_set(pair, member->name, combined(member, value));
        const char *text = items_text(pair, map->is_flow, member->name_start.column);
        PUSH(*splices, (Splice){member->name_start, member->end,
                                text_format("%s%s", text, member->end.column ? "" : "\n")});
    }
}

/* The reference validator wants all the maps in a map indented alike. */
static const char *members_text(const Node *map, const cJSON *members)
{
    size_t column = map->items.at->name_start.column;
    const cJSON *only = members->child;
    EACH (sibling, map->items) {
        if (map->is_flow || only->next || !cJSON_IsObject(only) || sibling->type != NODE_MAP ||
            sibling->is_flow || is_alias(sibling))
            continue;
        size_t inner = sibling->items.at->name_start.column;
        if (inner > column)
            return text_format("%s:\n%*s%s", only->string, (int)inner, "",
                               items_text(only, false, inner));
    }
    return items_text(members, map->is_flow, column);
}

/* New members go first, where no other program's value has to be measured. */
static void extend_map(const Node *map, const cJSON *members, Splices *splices)
{
    AUTO_JSON *fresh = cJSON_CreateObject();
    Mark first = map->items.at->name_start;
    for (const cJSON *value = members->child; value; value = value->next)
        if (!node_member(map, value->string))
            json_set(fresh, value->string, cJSON_Duplicate(value, true));
    const char *gap = map->is_flow ? ", " : text_format("\n%*s", (int)first.column, "");
    if (fresh->child)
        insert(splices, first, text_format("%s%s", members_text(map, fresh), gap));
    EACH (member, map->items)
        if (cJSON_GetObjectItemCaseSensitive(members, member->name))
            extend_member(map, member, cJSON_GetObjectItemCaseSensitive(members, member->name),
                          splices);
}

/* YAML counts these as line breaks and splices do not, so every mark after one would be off. */
static bool has_unusual_breaks(const char *text)
{
    return strstr(text, "\xc2\x85") || strstr(text, "\u2028") || strstr(text, "\u2029");
}

/* An edit to a shared value would show in its other places, and a map cannot join a list. */
static bool can_extend(const Node *old, const cJSON *value)
{
    Node inner;
    if (old->is_shared || !cJSON_IsObject(value))
        return !old->is_shared;
    if (old->type == NODE_SCALAR && !node_is_null(old))
        return old->name && text_equal(old->name, "cordon") && !has_unusual_breaks(old->text) &&
               !strchr(old->text, '\r') && node_parse(old->text, old->file, 1, &inner) &&
               can_extend(&inner, value);
    for (const cJSON *child = value->child; child; child = child->next)
        if (node_member(old, child->string) && !can_extend(node_member(old, child->string), child))
            return false;
    return old->type != NODE_LIST;
}

static bool has_front_matter(const char *text)
{
    text += strspn(text, " \t\n");
    return text_starts(text, "---") && strchr("\n", text[3 + strspn(text + 3, " \t")]);
}

bool amend_manifest(const Buffer *manifest, const char *file, const cJSON *keys, Buffer *amended)
{
    const char *text = source_decode(manifest->data, manifest->length), *yaml;
    AUTO_JSON *addition = cJSON_CreateObject();
    Splices splices = {0};
    Mark closing = {0};
    Node top;
    json_set(json_set(addition, "metadata", cJSON_CreateObject()), "cordon",
             cJSON_Duplicate(keys, true));
    if (!source_front_matter(text, file, &yaml, &closing.line) ||
        !manifest_parse(yaml, file, closing.line, &top))
        return false;
    if (has_unusual_breaks(yaml) || !can_extend(&top, addition))
        return fail("%s cannot be extended in place", file);
    for (; *yaml; yaml++)
        closing.line += *yaml == '\n';
    if (top.type != NODE_MAP && !node_is_null(&top))
        return false;
    if (!has_front_matter(text))
        insert(&splices, (Mark){1, 0}, text_format("---\n%s\n---\n", yaml_text(addition, false)));
    else if (top.items.count && (top.is_flow || node_member(&top, "metadata")))
        extend_map(&top, addition, &splices);
    else
        append_to_block(addition, closing, top.items.count ? top.items.at->name_start.column : 0,
                        &splices);
    splices_apply(splices, manifest->data, manifest->length, amended);
    return true;
}
