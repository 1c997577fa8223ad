#include "policy/sources/shared_yaml.h"

#include "base/buffer.h"
#include "policy/keys/table.h"
#include "policy/yaml/source.h"

/* The key that a line starts with, or NULL. */
static const char *key_of(const char *line)
{
    line += strspn(line, "\"'");
    size_t length = *line == '-' ? 0 : strcspn(line, ":=[]{},#\"'\n");
    char after = line[length + strspn(line + length, "\"' \t")];
    Strings words = text_split(text_copy(line, length), "");
    if (!words.count || !after || !strchr(":=[", after))
        return NULL;
    /* "timeout 30: x" is a slip in our key, while "allowed tools: x" is someone else's. */
    const char *first = text_split(words.at[0], " \t").at[0];
    return key_named(first) ? first : words.at[0];
}

/* Empties the values of other programs' keys, on the first two levels. Lines keep their numbers. */
static const char *without_foreign_values(const char *text, KeyFilter *is_ours)
{
    Buffer kept = {0};
    const char *parent = NULL;
    size_t top_indent = SIZE_MAX, child_indent = SIZE_MAX;
    bool keeping = false;
    for (const char *line = text; *line; line = source_next_line(line)) {
        size_t indent = strspn(line, " \t");
        const char *key = key_of(line + indent);
        if (key && indent <= top_indent) {
            top_indent = indent;
            child_indent = SIZE_MAX;
            keeping = is_ours(NULL, key);
            parent = keeping ? key : NULL;
        } else if (key && parent && indent <= child_indent) {
            child_indent = indent;
            keeping = is_ours(parent, key);
        } else {
            key = NULL;
        }
        if (keeping)
            buffer_add(&kept, line, strcspn(line, "\n"));
        else if (key)
            buffer_format(&kept, "%*s%s:", (int)indent, "", key);
        buffer_add_text(&kept, "\n");
    }
    return buffer_keep(&kept);
}

bool shared_yaml_parse(const char *text, const char *file, size_t first_line, KeyFilter *is_ours,
                       Node *root)
{
    if (node_parse(text, file, first_line, root))
        return true;
    /* A document in braces has no lines to tell apart. */
    return text[strspn(text, " \t\n")] != '{' &&
           node_parse(without_foreign_values(text, is_ours), file, first_line, root);
}
