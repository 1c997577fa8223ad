#include "policy/sources/unseen.h"

#include "base/warning.h"
#include "policy/yaml/source.h"

static bool starts_with_key(const char *line, const char *keys)
{
    line += strspn(line, " \t\"'{");
    const char *name = text_copy(line, strcspn(line, " \t\"':=\n"));
    char after = line[strlen(name) + strspn(line + strlen(name), " \t\"'")];
    return (after == ':' || after == '=') && strings_have(text_split(keys, " "), name);
}

/* Prose has words such as "timeout:" too, so those count only near a skill's own `name`. */
void unseen_warn(const char *text, const char *file)
{
    const char *start = text + strspn(text, " \t\n");
    bool is_example = false, is_header = false, has_header = text_starts(start, "---\n");
    size_t number = 1;
    for (const char *line = text; *line; line = source_next_line(line), number++) {
        const char *first = line + strspn(line, " \t");
        /* A fence around the whole file is a slip of pasting. */
        if ((text_starts(first, "```") || text_starts(first, "~~~")) && first != start)
            is_example = !is_example;
        is_header = !has_header && *line != '\n' &&
                    (is_header || text_starts(first, "---") || starts_with_key(line, "name"));
        if (is_example ||
            !(starts_with_key(line, "cordon metadata.cordon fs_read fs_write fs_args") ||
              (is_header && starts_with_key(line, "network timeout trust metadata"))))
            continue;
        if (starts_with_key(line, "metadata") &&
            !strstr(text_copy(line, strcspn(line, "\n")), "cordon"))
            continue;
        warning(
            "%s:%zu: this declaration is ignored; cordon reads metadata.cordon, in front matter "
            "that starts the file with a line of ---",
            file, number);
        return;
    }
}
