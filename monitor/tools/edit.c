/* fs write, fs edit and fs delete. */
#include "base/fd.h"
#include "monitor/tools/lines.h"
#include "monitor/tools/reply.h"
#include "monitor/tools/store.h"

enum { LARGEST_MIB = 256, LARGEST = LARGEST_MIB << 20 };

static bool report(Tool *tool, const Subject *subject, const char *operation)
{
    const char *path = reply_path(tool, subject->found.real);
    buffer_format(&tool->text, "%s %s\n", operation, reply_name(tool, path));
    json_set(tool->json, "operation", json_text(operation));
    json_set(tool->json, "path", json_text(path));
    return true;
}

static bool read_whole(const Subject *subject, int fd, const char *what, Buffer *contents)
{
    if (!read_up_to(fd, LARGEST + 1, contents))
        return subject_fail(subject, text_format("reading %s: %s", what, strerror(errno)));
    return contents->length <= LARGEST ||
           subject_fail(subject, text_format("%s is larger than %d MiB; use `cordon run`", what,
                                             LARGEST_MIB));
}

bool tool_write(Tool *tool)
{
    Subject subject = access_locate(tool, "write");
    bool is_new = !subject.found.type;
    if (!access_check(tool, &subject, is_new ? OP_CREATE : OP_EDIT))
        return false;
    if (text_ends(subject.written, "/") || text_ends(subject.written, "/."))
        return subject_fail(&subject, "that names a folder, not a file");
    AUTO_BUFFER contents = {0};
    AUTO_HELD held = HELD_NOTHING;
    if (!read_whole(&subject, STDIN_FILENO, "the input", &contents))
        return false;
    if (is_new)
        return store_new(&subject, &contents) && report(tool, &subject, "created");
    return store_hold(&subject, &held) && store_over(tool, &subject, &held, &contents) &&
           report(tool, &subject, "modified");
}

static const char *with_crlf(const char *text)
{
    Buffer out = {0};
    for (const char *at = text; *at; at++) {
        if (*at == '\n' && (at == text || at[-1] != '\r'))
            buffer_add_text(&out, "\r");
        buffer_add(&out, at, 1);
    }
    return buffer_keep(&out);
}

static const char *find(const Buffer *contents, const char *from, const char *text)
{
    return memmem(from, contents->length - (size_t)(from - contents->data), text, strlen(text));
}

static size_t line_at(const Buffer *contents, const char *place)
{
    size_t line = 1;
    for (const char *at = contents->data; at < place; at++)
        line += *at == '\n';
    return line;
}

static bool line_ends_in_crlf(const Buffer *contents, const char *place)
{
    const char *end = find(contents, place, "\n");
    end = end ? end : memrchr(contents->data, '\n', contents->length);
    return end && end > contents->data && end[-1] == '\r';
}

/* fs read shows no CRs, so text copied from it has none: LF stands for the file's own line end. */
static bool replace_once(const ToolRequest *request, const Subject *subject, const Buffer *before,
                         Buffer *after)
{
    const char *old_text = request->old_text, *new_text = request->new_text;
    const char *match = find(before, before->data, old_text);
    if (!match || (*old_text == '\n' && line_ends_in_crlf(before, match))) {
        const char *converted = with_crlf(old_text), *found = find(before, before->data, converted);
        old_text = found ? converted : old_text;
        match = found ? found : match;
    }
    if (!match)
        return subject_fail(subject, "the --old text is not in it; it must match exactly, blanks "
                                     "included");
    const char *second = find(before, match + 1, old_text);
    if (second)
        return subject_fail(subject,
                            text_format("the --old text is in it more than once, first on lines "
                                        "%zu and %zu; include more of the text around it",
                                        line_at(before, match), line_at(before, second)));
    size_t start = (size_t)(match - before->data), end = start + strlen(old_text);
    bool spells_out_ends = strchr(request->old_text, '\r') != NULL;
    buffer_add(after, before->data, start);
    buffer_add_text(after, !spells_out_ends && line_ends_in_crlf(before, match)
                               ? with_crlf(new_text)
                               : new_text);
    buffer_add(after, before->data + end, before->length - end);
    return true;
}

bool tool_edit(Tool *tool)
{
    if (!tool->request.old_text || !tool->request.new_text)
        return fail("fs edit needs both --old TEXT and --new TEXT");
    Subject subject = access_locate(tool, "edit");
    AUTO_HELD held = HELD_NOTHING;
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    /* Whether the text matches tells what is in the file, so this is a read as well. */
    if (!access_check(tool, &subject, OP_EDIT) || !access_check(tool, &subject, OP_READ) ||
        !store_hold(&subject, &held) || !read_whole(&subject, held.fd, "the file", &before))
        return false;
    if (bytes_are_binary(before.data, before.length))
        return subject_fail(&subject, "it is binary (or UTF-16)");
    return replace_once(&tool->request, &subject, &before, &after) &&
           store_over(tool, &subject, &held, &after) && report(tool, &subject, "modified");
}

bool tool_delete(Tool *tool)
{
    Subject subject = access_locate_name(tool, "delete");
    const Resolved *found = &subject.found;
    if (!access_check(tool, &subject, OP_DELETE))
        return false;
    AUTO_FD folder = open_parent_without_links(found->real);
    if (folder >= 0 &&
        unlinkat(folder, path_name(found->real), S_ISDIR(found->type) ? AT_REMOVEDIR : 0) == 0)
        return report(tool, &subject, "deleted");
    return errno == ENOTEMPTY
               ? subject_fail(&subject, "the folder is not empty; delete what is in it first")
               : subject_fail_errno(&subject);
}
