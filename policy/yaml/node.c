#include "policy/yaml/node.h"

#include <strings.h>
#include <yaml.h>

#include "base/json.h"

typedef struct {
    const char *name;
    Node node;
    size_t size; /* of its text, with the aliases in it written out */
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text, *file;
    size_t first_line, aliases;
    size_t repeated; /* how much text the aliases so far stand for */
    VEC(Anchor) anchors;
} Reader;

static bool syntax_error(const Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->context ? parser->context_mark.line : parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < parser->problem_offset && reader->text[i]; i++)
            line += reader->text[i] == '\n';
    const char *start = reader->text;
    for (size_t i = 0; i < line && strchr(start, '\n'); i++)
        start = strchr(start, '\n') + 1;
    int shown = (int)strnlen(text_copy(start, strcspn(start, "\n")), 60);
    return fail("%s:%zu: not valid YAML at \"%.*s\": %s (quote values that start with * or !, and "
                "indent with spaces)",
                reader->file, reader->first_line + line, shown, start,
                parser->problem ? parser->problem : "unreadable");
}

static bool advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || syntax_error(reader);
}

static const char *keep(const yaml_char_t *text)
{
    return text ? text_copy((const char *)text, strlen((const char *)text)) : NULL;
}

static Mark mark_at(const Reader *reader, yaml_mark_t mark)
{
    return (Mark){reader->first_line + mark.line, mark.column};
}

/* An alias shares its anchor's items, but whoever reads the tree walks them each time. */
static bool read_alias(Reader *reader, Node *node)
{
    const char *name = keep(reader->event.data.alias.anchor);
    if (++reader->aliases > POLICY_MAX_ALIASES)
        return fail_at(node, "more than %d aliases", POLICY_MAX_ALIASES);
    for (size_t i = reader->anchors.count; i-- > 0;) {
        if (text_equal(reader->anchors.at[i].name, name)) {
            if ((reader->repeated += reader->anchors.at[i].size) > POLICY_MAX_BYTES)
                return fail_at(node, "aliases repeat more than the limit of %d KiB",
                               POLICY_MAX_BYTES >> 10);
            *node = reader->anchors.at[i].node;
            node->start = mark_at(reader, reader->event.start_mark);
            node->end = mark_at(reader, reader->event.end_mark);
            return true;
        }
    }
    return fail_at(node, "*%s is an alias for nothing; if it is a pattern, quote it", name);
}

static bool read_scalar(const Reader *reader, Node *node)
{
    const char *tag = keep(reader->event.data.scalar.tag);
    node->text = keep(reader->event.data.scalar.value);
    node->quoted = reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    if (strlen(node->text) != reader->event.data.scalar.length)
        return fail_at(node, "a value holds a NUL byte");
    if (tag && *tag == '!')
        return fail_at(node, "%s is read as a YAML tag; quote it", tag);
    return true;
}

static bool read_node(Reader *reader, int depth, Node *node);

static bool read_items(Reader *reader, int depth, Node *node)
{
    if (depth >= POLICY_MAX_DEPTH)
        return fail_at(node, "nested more than %d deep", POLICY_MAX_DEPTH);
    yaml_event_type_t end =
        node->type == NODE_MAP ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    while (advance(reader)) {
        Node key = {0}, item;
        if (reader->event.type == end)
            return true;
        if (node->type == NODE_MAP && !(read_node(reader, depth + 1, &key) && advance(reader)))
            return false;
        if (!read_node(reader, depth + 1, &item))
            return false;
        if (node->type == NODE_MAP) {
            item.name = key.text ? key.text : "?";
            item.line = key.line;
            item.name_start = key.start;
        }
        PUSH(node->items, item);
    }
    return false;
}

static bool read_node(Reader *reader, int depth, Node *node)
{
    const yaml_event_t *event = &reader->event;
    *node = (Node){.file = reader->file, .line = reader->first_line + event->start_mark.line};
    node->start = mark_at(reader, event->start_mark);
    size_t began = event->start_mark.index + reader->repeated;
    const char *anchor;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node);
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = keep(event->data.scalar.anchor);
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->type = NODE_MAP;
        node->is_flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        anchor = keep(event->data.mapping_start.anchor);
    } else {
        node->type = NODE_LIST;
        node->is_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        anchor = keep(event->data.sequence_start.anchor);
    }
    if (!(node->type == NODE_SCALAR ? read_scalar(reader, node) : read_items(reader, depth, node)))
        return false;
    /* libyaml ends a block where the next thing starts, after any comments. */
    bool is_block = node->items.count && !node->is_flow;
    node->end =
        is_block ? node->items.at[node->items.count - 1].end : mark_at(reader, event->end_mark);
    node->is_shared = anchor != NULL;
    if (anchor)
        PUSH(reader->anchors,
             (Anchor){anchor, *node, event->end_mark.index + reader->repeated - began});
    return true;
}

/* Empty documents, as left by a closing "---", do not count. */
static bool read_only_document(Reader *reader, Node *root)
{
    while (advance(reader)) {
        Node document;
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(reader) || !read_node(reader, 0, &document))
            return false;
        if (node_is_null(&document))
            continue;
        if (!node_is_null(root))
            return fail_at(&document, "a second YAML document starts here; keep one");
        *root = document;
    }
    return false;
}

static bool from_json(const cJSON *json, const Node *origin, int depth, Node *node)
{
    *node = (Node){.file = origin->file, .line = origin->line, .quoted = cJSON_IsString(json)};
    node->name = json->string ? text_format("%s", json->string) : NULL;
    node->type = cJSON_IsObject(json) ? NODE_MAP : cJSON_IsArray(json) ? NODE_LIST : NODE_SCALAR;
    if (node->type == NODE_SCALAR)
        node->text = text_split(node->quoted ? "-" : json_line(json), "\n").at[0];
    if (node->quoted)
        node->text = text_format("%s", json->valuestring);
    if (node->type != NODE_SCALAR && depth >= POLICY_MAX_DEPTH)
        return false;
    for (const cJSON *child = json->child; child; child = child->next) {
        Node item;
        if (!from_json(child, origin, depth + 1, &item))
            return false;
        PUSH(node->items, item);
    }
    return true;
}

/* YAML reads most JSON and knows line numbers, but not all of it: surrogate pairs, leading tabs. */
static bool parse_json(const char *text, const Node *origin, Node *root)
{
    AUTO_JSON *json = strstr(text, "\\u0000") ? NULL : cJSON_ParseWithOpts(text, NULL, true);
    return json && from_json(json, origin, 0, root);
}

/* libyaml compares each %TAG directive with all the others, before its first event. */
static bool has_few_directives(const char *text)
{
    size_t count = 0;
    for (; count <= POLICY_MAX_TAGS && (text = strstr(text, "%TAG")); text++)
        count += text[4] == ' ' || text[4] == '\t';
    return count <= POLICY_MAX_TAGS;
}

bool node_parse(const char *text, const char *file, size_t first_line, Node *root)
{
    const Node empty = {.text = "", .file = file, .line = first_line};
    if (!has_few_directives(text))
        return fail_at(&empty, "more than the limit of %d %%TAG directives", POLICY_MAX_TAGS);
    Reader reader = {.text = text, .file = file, .first_line = first_line};
    if (!yaml_parser_initialize(&reader.parser))
        return fail("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)text, strlen(text));
    *root = empty;
    bool parsed = read_only_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return parsed || parse_json(text, &empty, root);
}

const Node *node_member(const Node *map, const char *name)
{
    if (map->type == NODE_MAP)
        EACH (member, map->items)
            if (text_equal(member->name, name))
                return member;
    return NULL;
}

bool node_only_member(const Node *map, const char *name, const Node **member)
{
    const Node *first = *member = node_member(map, name);
    EACH (other, map->items)
        if (first && other != first && text_equal(other->name, name))
            return fail_at(other, "%s: given twice (also on line %zu); keep one", name,
                           first->line);
    return true;
}

bool node_is_null(const Node *node)
{
    return node->type == NODE_SCALAR && !node->quoted &&
           (!*node->text || strcasecmp(node->text, "null") == 0);
}

bool text_to_boolean(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}
