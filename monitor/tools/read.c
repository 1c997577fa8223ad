/* fs read: a numbered window on a text file. */
#include <inttypes.h>

#include "base/fd.h"
#include "monitor/tools/access.h"
#include "monitor/tools/lines.h"
#include "monitor/tools/reply.h"

enum { DEFAULT_LINES = 2000, LONGEST_SHOWN = 4000 };

typedef struct {
    Tool *tool;
    cJSON *lines;
    int64_t first, total;
    size_t shortened;
} Window;

/* Goes on past the window, because the header tells how many lines there are. */
static bool take_line(void *owner, const Line *line)
{
    Window *window = owner;
    window->total = line->number;
    if (line->number < window->first || window->tool->cut)
        return true;
    const char *text = line_excerpt(line, 0, LONGEST_SHOWN);
    if (reply_add(window->tool, DEFAULT_LINES,
                  text_format("%6" PRId64 "\t%s\n", line->number, text))) {
        json_append(window->lines, json_text(text));
        window->shortened += line->full_length > LONGEST_SHOWN;
    }
    return true;
}

static void describe(Tool *tool, const Window *window)
{
    int64_t next = window->first + tool->items;
    int64_t first = tool->items ? window->first : 0, last = tool->items ? next - 1 : 0;
    const char *body = buffer_keep(&tool->text);
    buffer_format(&tool->text, "lines %" PRId64 "-%" PRId64 " of %" PRId64 "\n%s", first, last,
                  window->total, body);
    if (tool->cut)
        tool->cut = text_format("%s; go on with --offset %" PRId64, tool->cut, next);
    json_set(tool->json, "first", cJSON_CreateNumber((double)first));
    json_set(tool->json, "last", cJSON_CreateNumber((double)last));
    json_set(tool->json, "total", cJSON_CreateNumber((double)window->total));
    reply_count(tool, "long lines shortened", window->shortened);
}

bool tool_read(Tool *tool)
{
    Subject subject = access_locate(tool, "read");
    if (!access_check(tool, &subject, OP_READ) || !subject_is_file(&subject, subject.found.type))
        return false;
    struct stat info;
    AUTO_FD fd = subject_open(&subject, AT_FDCWD, subject.found.real, O_RDONLY, &info);
    if (fd < 0)
        return false;
    Window window = {tool, json_set(tool->json, "lines", cJSON_CreateArray()),
                     tool->request.offset ? tool->request.offset : 1};
    LinesResult result = lines_each(fd, &tool->redactor, take_line, &window);
    if (result == LINES_FAILED)
        return subject_fail_errno(&subject);
    if (result == LINES_BINARY)
        return subject_fail(&subject, text_format("it is binary (or UTF-16), %jd bytes long",
                                                  (intmax_t)info.st_size));
    if (window.first > 1 && window.first > window.total)
        return subject_fail(&subject,
                            text_format("--offset is past its last line, %" PRId64, window.total));
    describe(tool, &window);
    return true;
}
