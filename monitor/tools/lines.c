#include "monitor/tools/lines.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/interrupt.h"
#include "base/utf8.h"

enum { CHUNK_SIZE = 64 << 10, BINARY_SAMPLE = 8 << 10 };

typedef struct {
    bool (*visit)(void *, const Line *);
    void *owner;
    int64_t deadline_ms;
    Buffer kept, held, redacted;
    size_t full_length;
    int64_t number;
    bool is_stopped;
} Splitter;

bool bytes_are_binary(const char *bytes, size_t length)
{
    return memchr(bytes, '\0', MIN(length, BINARY_SAMPLE)) != NULL;
}

static void end_line(Splitter *splitter)
{
    Buffer *kept = &splitter->kept;
    if (kept->length == splitter->full_length && kept->length &&
        kept->data[kept->length - 1] == '\r')
        buffer_truncate(kept, --splitter->full_length);
    /* A stray NUL late in a text file must not hide the rest of its line. */
    for (char *at = kept->data; (at += strlen(at)) < kept->data + kept->length;)
        *at = '?';
    Line line = {++splitter->number, kept->data, kept->length, splitter->full_length};
    splitter->is_stopped = !splitter->visit(splitter->owner, &line);
    buffer_truncate(kept, splitter->full_length = 0);
}

static void split(Splitter *splitter, const char *bytes, size_t length)
{
    while (length && !splitter->is_stopped) {
        const char *newline = memchr(bytes, '\n', length);
        size_t size = newline ? (size_t)(newline - bytes) : length;
        buffer_add(&splitter->kept, bytes, MIN(size, LINE_MAX_KEPT - splitter->kept.length));
        splitter->full_length += size;
        if (!newline)
            return;
        end_line(splitter);
        bytes += size + 1;
        length -= size + 1;
    }
}

static size_t count_newlines(const Buffer *buffer)
{
    size_t count = 0;
    for (size_t i = 0; i < buffer->length; i++)
        count += buffer->data[i] == '\n';
    return count;
}

/* Takes at most one line. A secret of several lines leaves empty ones, so that numbers stay true.
 */
static void redact_line(Splitter *splitter, const Redactor *redactor, const char *bytes,
                        size_t length)
{
    size_t waiting = count_newlines(&splitter->held);
    size_t before = waiting + (length && bytes[length - 1] == '\n');
    buffer_truncate(&splitter->redacted, 0);
    redact_piece(redactor, &splitter->held, bytes, length, length == 0, &splitter->redacted);
    size_t after = count_newlines(&splitter->held) + count_newlines(&splitter->redacted);
    for (; after < before; after++)
        buffer_add_text(&splitter->redacted, "\n");
    split(splitter, splitter->redacted.data, splitter->redacted.length);
}

/* An empty chunk ends the file. */
static void take_chunk(Splitter *splitter, const Redactor *redactor, const char *bytes,
                       size_t length)
{
    if (!redactor->needles.count) {
        split(splitter, bytes, length);
        return;
    }
    do {
        const char *newline = memchr(bytes, '\n', length);
        size_t size = newline ? (size_t)(newline - bytes) + 1 : length;
        redact_line(splitter, redactor, bytes, size);
        bytes += size;
        length -= size;
    } while (length);
}

static LinesResult take_file(Splitter *splitter, const Redactor *redactor, int fd)
{
    char chunk[CHUNK_SIZE];
    ssize_t got = 1;
    for (bool is_first = true; got && !splitter->is_stopped; is_first = false) {
        if (clock_ms() >= splitter->deadline_ms)
            return errno = ETIMEDOUT, LINES_FAILED;
        got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got < 0)
            return LINES_FAILED;
        if (is_first && bytes_are_binary(chunk, (size_t)got))
            return LINES_BINARY;
        size_t mark = is_first && got > 3 && memcmp(chunk, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        take_chunk(splitter, redactor, chunk + mark, (size_t)got - mark);
    }
    if (splitter->full_length && !splitter->is_stopped)
        end_line(splitter);
    return LINES_READ;
}

LinesResult lines_each(int fd, const Redactor *redactor, bool (*visit)(void *, const Line *),
                       void *owner)
{
    return lines_each_until(fd, redactor, NO_DEADLINE, visit, owner);
}

LinesResult lines_each_until(int fd, const Redactor *redactor, int64_t deadline_ms,
                             bool (*visit)(void *, const Line *), void *owner)
{
    Splitter splitter = {visit, owner, deadline_ms};
    LinesResult result = take_file(&splitter, redactor, fd);
    buffer_free(&splitter.kept);
    buffer_free(&splitter.held);
    buffer_free(&splitter.redacted);
    return result;
}

static const char *marker(size_t left_out)
{
    return left_out ? text_format("[cut: %zu bytes]", left_out) : "";
}

const char *line_excerpt(const Line *line, size_t start, size_t most)
{
    if (start)
        start += utf8_leading_remains(line->text + start, line->length - start);
    size_t size = line->length - start;
    if (size > most)
        size = utf8_whole_length(line->text + start, most);
    return text_format("%s%.*s%s", marker(start), (int)size, line->text + start,
                       marker(line->full_length - start - size));
}
