/* fs grep. A worker matches the lines. They are redacted first, so that a pattern cannot guess at
 * a secret. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/fd.h"
#include "ipc/wire.h"
#include "monitor/tools/lines.h"
#include "monitor/tools/reply.h"
#include "monitor/tools/walk.h"
#include "monitor/workers/worker.h"
#include "policy/keys/amounts.h"

enum { DEFAULT_MATCHES = 200, LONGEST_SHOWN = 500, SHOWN_BEFORE_MATCH = 100 };
enum { BATCH_SIZE = 128 << 10 };

typedef struct {
    const char *path;
    Line line; /* its text lies in the batch, which may still move */
    size_t at;
} Batched;

typedef struct {
    Tool *tool;
    cJSON *matches;
    Worker worker;
    int64_t deadline_ms;
    const char *failure;
    Buffer batch; /* lines of any number of files, since each call has a cost */
    VEC(Batched) batched;
    const char *path; /* of the file in hand; a copy, since the walk reuses its own */
    size_t binary, unreadable, ungranted, overlong;
} Search;

/* A cut ends the walk. */
static bool abandon(Search *search, const char *why)
{
    search->failure = search->tool->cut = text_format("%s", why);
    return false;
}

static bool is_in_time(Search *search)
{
    return clock_ms() < search->deadline_ms || abandon(search, "it is late");
}

static bool add_match(Search *search, Batched found, size_t offset)
{
    found.line.text = search->batch.data + found.at;
    bool is_far = found.line.length > LONGEST_SHOWN && offset > SHOWN_BEFORE_MATCH;
    const char *text =
        line_excerpt(&found.line, is_far ? offset - SHOWN_BEFORE_MATCH : 0, LONGEST_SHOWN);
    if (!reply_add(search->tool, DEFAULT_MATCHES,
                   text_format("%s:%" PRId64 ": %s\n", reply_name(search->tool, found.path),
                               found.line.number, text)))
        return false;
    cJSON *match = json_append(search->matches, cJSON_CreateObject());
    json_set(match, "path", json_text(found.path));
    json_set(match, "line", cJSON_CreateNumber((double)found.line.number));
    json_set(match, "text", json_text(text));
    return true;
}

static bool take_matches(Search *search, Message *reply)
{
    Wire wire = WIRE_READING(&reply->body);
    for (Match match; !wire_is_done(&wire);) {
        WIRE_VALUE(&wire, match);
        if (wire.is_broken || match.line >= search->batched.count ||
            match.offset > search->batched.at[match.line].line.length)
            return worker_reject(&search->worker);
        if (!add_match(search, search->batched.at[match.line], match.offset))
            break;
    }
    return true;
}

/* Returns whether the search goes on. */
static bool search_batch(Search *search)
{
    AUTO_MESSAGE(reply);
    if (!worker_call(&search->worker, &(Message){.body = search->batch, .fd = -1}, &reply,
                     search->deadline_ms) ||
        !take_matches(search, &reply))
        return abandon(search, error_message());
    buffer_truncate(&search->batch, search->batched.count = 0);
    return !search->tool->cut;
}

static bool search_line(void *owner, const Line *line)
{
    Search *search = owner;
    bool is_cut = line->full_length > line->length;
    search->overlong += is_cut;
    buffer_add(&search->batch, &(char){is_cut ? LINE_CUT : LINE_WHOLE}, 1);
    PUSH(search->batched, (Batched){search->path, *line, search->batch.length});
    buffer_add(&search->batch, line->text, line->length + 1);
    return search->batch.length < BATCH_SIZE || search_batch(search);
}

static bool search_file(Search *search, const Subject *subject, int folder, const char *path)
{
    struct stat info;
    AUTO_FD fd = subject_open(subject, folder, path, O_RDONLY, &info);
    if (fd < 0)
        return false;
    search->path = text_format("%s", reply_path(search->tool, subject->found.real));
    LinesResult result =
        lines_each_until(fd, &search->tool->redactor, search->deadline_ms, search_line, search);
    search->binary += result == LINES_BINARY;
    return result != LINES_FAILED || subject_fail_errno(subject);
}

static void search_entry(void *owner, const Visit *visit)
{
    Search *search = owner;
    Subject subject = {"search", visit->name, .found.real = visit->real};
    if (!is_in_time(search) || !S_ISREG(visit->info.st_mode))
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

static bool send_pattern(Search *search)
{
    const ToolRequest *asked = &search->tool->request;
    const Message request = {(asked->is_fixed ? PATTERN_FIXED : 0U) |
                                 (asked->ignore_case ? PATTERN_IGNORES_CASE : 0U),
                             {(char *)asked->pattern, strlen(asked->pattern)},
                             -1};
    AUTO_MESSAGE(reply);
    if (!worker_call(&search->worker, &request, &reply, search->deadline_ms))
        return abandon(search, error_message());
    return reply.kind == REPLY_DONE || fail("%s", reply.body.data);
}

bool tool_grep(Tool *tool)
{
    int64_t limit = tool->search_ms;
    Search search = {tool,
                     json_set(tool->json, "matches", cJSON_CreateArray()),
                     {WORKER_SEARCH, BATCH_SIZE * sizeof(Match)},
                     limit == NO_LIMIT ? NO_DEADLINE : clock_ms() + limit};
    bool has_searched = send_pattern(&search) && search_path(&search);
    if (has_searched && !tool->cut)
        search_batch(&search);
    worker_stop(&search.worker);
    buffer_free(&search.batch);
    if (!is_in_time(&search))
        return fail_with(EXIT_TIMEOUT,
                         "the search timed out after %s; narrow the path or the pattern",
                         duration_show(limit));
    if (search.failure)
        return fail("cannot search: %s", search.failure);
    reply_count(tool, "binary files skipped", search.binary);
    reply_count(tool, "unreadable files skipped", search.unreadable);
    reply_count(tool, "files skipped because the grant lacks read", search.ungranted);
    reply_count(tool, "lines searched only in their first MiB", search.overlong);
    tool->found_nothing = !tool->items && !tool->cut;
    return has_searched;
}
