#include "monitor/jobs/output.h"

#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/utf8.h"
#include "base/warning.h"

#define CURSOR "cursor"
enum { CURSOR_PATIENCE_MS = 2000, CURSOR_RETRY_US = 5000 };

/* Always the same width, so that one small write replaces it whole. */
static bool cursor_save(int cursor, int64_t position)
{
    const char *text = text_format("%020" PRId64 "\n", position);
    return pwrite(cursor, text, strlen(text), 0) > 0;
}

int output_open(const Job *job)
{
    AUTO_FD cursor = openat(job->folder, CURSOR, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int output = cursor >= 0 && cursor_save(cursor, 0)
                     ? openat(job->folder, JOB_OUTPUT, O_WRONLY | O_APPEND | O_CLOEXEC)
                     : -1;
    if (output < 0)
        fail_errno("cannot open the job's output");
    return output;
}

/* The watcher that holds the lock may be stuck behind a pager. */
static bool cursor_lock(int cursor)
{
    for (int64_t began = clock_ms(); flock(cursor, LOCK_EX | LOCK_NB) < 0; usleep(CURSOR_RETRY_US))
        if (errno != EWOULDBLOCK || clock_ms() - began > CURSOR_PATIENCE_MS)
            return false;
    return true;
}

/* Writes the position back too, to learn before anything is shown whether it can be. */
static bool cursor_take(const Job *job, OutputReader *reader)
{
    char position[24] = "";
    reader->cursor = openat(job->folder, CURSOR, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (reader->cursor < 0 || !cursor_lock(reader->cursor) ||
        read(reader->cursor, position, sizeof position - 1) < 0)
        return false;
    reader->from = MAX(strtoll(position, NULL, 10), 0);
    return cursor_save(reader->cursor, reader->from);
}

bool output_reader_open(const Job *job, bool only_new, OutputReader *reader)
{
    *reader = (OutputReader){.output = openat(job->folder, JOB_OUTPUT, O_RDONLY | O_CLOEXEC),
                             .cursor = -1};
    if (reader->output >= 0 && (!only_new || cursor_take(job, reader)))
        return true;
    fd_close(&reader->cursor);
    if (errno == EWOULDBLOCK) {
        reader->is_left_to_another = true;
        warning("another watcher is still printing the output of job %s, so none is shown here; "
                "`cordon logs %s` prints it all",
                job->id, job->id);
    } else if (!is_lack_of_room(errno)) {
        return fail_errno("cannot read the output of job %s", job->id);
    } else if (lseek(reader->output, 0, SEEK_END) > reader->from) {
        warning("the state folder is full, so the next `cordon watch` will repeat this output");
    }
    return true;
}

bool output_reader_extend(OutputReader *reader, bool is_running)
{
    struct stat info;
    char last[3];
    if (fstat(reader->output, &info) < 0)
        return fail_errno("cannot read the job's output");
    reader->to = reader->is_left_to_another ? 0 : info.st_size;
    if (reader->from > reader->to)
        reader->from = 0; /* someone has emptied the file, so all that it holds is new */
    int64_t start = MAX(reader->to - (int64_t)sizeof last, reader->from);
    ssize_t length =
        is_running ? pread(reader->output, last, (size_t)(reader->to - start), start) : 0;
    if (length > 0)
        reader->to = start + (int64_t)utf8_whole_length(last, (size_t)length);
    return true;
}

static bool emit(Buffer *captured, const char *bytes, size_t length)
{
    if (captured)
        buffer_add(captured, bytes, length);
    return captured || write_all(STDOUT_FILENO, bytes, length) ||
           fail_errno("cannot write to stdout");
}

bool output_reader_read(OutputReader *reader, Clip *clip, Buffer *captured)
{
    static char chunk[64 << 10];
    AUTO_BUFFER rest = {0};
    while ((reader->from += clip_skip(clip, reader->to - reader->from)) < reader->to) {
        ssize_t length =
            pread(reader->output, chunk,
                  (size_t)MIN(reader->to - reader->from, (int64_t)sizeof chunk), reader->from);
        if (length == 0)
            break;
        if (length < 0)
            return fail_errno("cannot read the job's output");
        if (!emit(captured, chunk, clip_take(clip, chunk, (size_t)length)))
            return false;
        reader->from += length;
        reader->is_mid_line = chunk[length - 1] != '\n';
    }
    clip_finish(clip, &rest);
    return emit(captured, rest.data, rest.length);
}

bool output_reader_close(OutputReader *reader, bool was_shown)
{
    bool is_saved = !was_shown || reader->cursor < 0 || cursor_save(reader->cursor, reader->from) ||
                    fail_errno("cannot remember how much output was shown");
    fd_close(&reader->output);
    fd_close(&reader->cursor);
    return is_saved;
}
