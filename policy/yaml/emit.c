#include "policy/yaml/emit.h"

#include <yaml.h>

#include "base/buffer.h"

static int add_scalar(yaml_document_t *document, const char *text, bool is_flow)
{
    yaml_scalar_style_t style =
        text_equal(text, "~") || strstr(text, "---") ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
        : !strchr(text, '\n')                        ? YAML_ANY_SCALAR_STYLE
        : is_flow || !text_ends(text, "\n")          ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                     : YAML_LITERAL_SCALAR_STYLE;
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, style);
}

static int add_value(yaml_document_t *document, const cJSON *value, bool is_flow)
{
    if (cJSON_IsString(value) || cJSON_IsBool(value))
        return add_scalar(document,
                          cJSON_IsString(value) ? value->valuestring
                          : cJSON_IsTrue(value) ? "true"
                                                : "false",
                          is_flow);
    int node =
        cJSON_IsArray(value)
            ? yaml_document_add_sequence(
                  document, NULL, is_flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE)
            : yaml_document_add_mapping(
                  document, NULL, is_flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    for (const cJSON *child = value->child; node && child; child = child->next) {
        int key = cJSON_IsArray(value) ? 0 : add_scalar(document, child->string, is_flow);
        int item = add_value(document, child, is_flow);
        if (!item || !(key ? yaml_document_append_mapping_pair(document, node, key, item)
                           : yaml_document_append_sequence_item(document, node, item)))
            return 0;
    }
    return node;
}

static int append(void *out, unsigned char *bytes, size_t length)
{
    buffer_add(out, bytes, length);
    return 1;
}

const char *yaml_text(const cJSON *value, bool is_flow)
{
    yaml_emitter_t emitter;
    yaml_document_t document;
    Buffer text = {0};
    /* cJSON's strings here are valid UTF-8, so only a lack of memory can fail. */
    bool is_ready = yaml_emitter_initialize(&emitter) &&
                    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1) &&
                    add_value(&document, value, is_flow);
    must_have(is_ready ? &text : NULL);
    yaml_emitter_set_output(&emitter, append, &text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    must_have(yaml_emitter_dump(&emitter, &document) ? text.data : NULL);
    yaml_emitter_delete(&emitter);
    buffer_truncate(&text, text.length - 1);
    /* Readers of front matter end it at any three dashes. These are all in double quotes. */
    Buffer safe = {0};
    for (const char *next = text.data; *next; next++)
        buffer_format(&safe, text_starts(next, "---") ? "\\x%X" : "%c", *next);
    buffer_free(&text);
    return buffer_keep(&safe);
}
