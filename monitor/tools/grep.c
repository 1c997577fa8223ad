/* fs grep. It searches redacted text, so that a pattern cannot guess at a secret. */
#include <inttypes.h>

#include "base/fd.h"
#include "monitor/tools/lines.h"
#include "monitor/tools/pattern.h"
#include "monitor/tools/reply.h"
#include "monitor/tools/walk.h"

enum { DEFAULT_MATCHES = 200, LONGEST_SHOWN = 500, SHOWN_BEFORE_MATCH = 100 };

typedef struct {
    Tool *tool;
    cJSON *matches;
    regex_t pattern;
    const char *path; /* of the file in hand */
    size_t binary, unreadable, ungranted, overlong;
} Search;

static const char *around_match(const Search *search, const Line *line)
{
    regmatch_t match;
    bool is_far = line->length > LONGEST_SHOWN &&
                  regexec(&search->pattern, line->text, 1, &match, 0) == 0 &&
                  match.rm_so > SHOWN_BEFORE_MATCH;
    return line_excerpt(line, is_far ? (size_t)match.rm_so - SHOWN_BEFORE_MATCH : 0, LONGEST_SHOWN);
}

static bool search_line(void *owner, const Line *line)
{
    Search *search = owner;
    bool is_partial = line->full_length > line->length;
    search->overlong += is_partial;
    if (regexec(&search->pattern, line->text, 0, NULL, is_partial ? REG_NOTEOL : 0) != 0)
        return true;
    const char *text = around_match(search, line), *name = reply_name(search->tool, search->path);
    if (!reply_add(search->tool, DEFAULT_MATCHES,
                   text_format("%s:%" PRId64 ": %s\n", name, line->number, text)))
        return false;
    cJSON *match = json_append(search->matches, cJSON_CreateObject());
    json_set(match, "path", json_text(search->path));
    json_set(match, "line", cJSON_CreateNumber((double)line->number));
    json_set(match, "text", json_text(text));
    return true;
}

static bool search_file(Search *search, const Subject *subject, int folder, const char *path)
{
    struct stat info;
    AUTO_FD fd = subject_open(subject, folder, path, O_RDONLY, &info);
    if (fd < 0)
        return false;
    search->path = reply_path(search->tool, subject->found.real);
    LinesResult result = lines_each(fd, &search->tool->redactor, search_line, search);
    search->binary += result == LINES_BINARY;
    return result != LINES_FAILED || subject_fail_errno(subject);
}

static void search_entry(void *owner, const Visit *visit)
{
    Search *search = owner;
    Subject subject = {"search", visit->name, .found.real = visit->real};
    if (!S_ISREG(visit->info.st_mode))
        return;
    if (!(access_ops(search->tool, visit->real) & OP_READ))
        search->ungranted++;
    else if (!search_file(search, &subject, visit->folder, visit->name))
        search->unreadable++;
}

static bool search_path(Search *search)
{
    Tool *tool = search->tool;
    Subject subject = access_locate(tool, "search");
    const char *real = subject.found.real;
    bool has_readable = (access_ops(tool, real) | rules_ops_below(tool->rules, real)) & OP_READ;
    if (S_ISDIR(subject.found.type) && has_readable)
        return walk_folder(tool, &subject, INT64_MAX, search_entry, search);
    return access_check(tool, &subject, OP_READ) && subject_is_file(&subject, subject.found.type) &&
           search_file(search, &subject, AT_FDCWD, real);
}

bool tool_grep(Tool *tool)
{
    Search search = {tool, json_set(tool->json, "matches", cJSON_CreateArray())};
    if (!pattern_compile(&tool->request, &search.pattern))
        return false;
    bool has_searched = search_path(&search);
    regfree(&search.pattern);
    reply_count(tool, "binary files skipped", search.binary);
    reply_count(tool, "unreadable files skipped", search.unreadable);
    reply_count(tool, "files skipped because the grant lacks read", search.ungranted);
    reply_count(tool, "lines searched only in their first MiB", search.overlong);
    tool->found_nothing = !tool->items && !tool->cut;
    return has_searched;
}
