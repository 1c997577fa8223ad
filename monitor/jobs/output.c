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
static bool cursor_take(const Job *job, Look *look)
{
    char position[24] = "";
    look->cursor = openat(job->folder, CURSOR, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (look->cursor < 0 || !cursor_lock(look->cursor) ||
        read(look->cursor, position, sizeof position - 1) < 0)
        return false;
    look->from = MAX(strtoll(position, NULL, 10), 0);
    return cursor_save(look->cursor, look->from);
}

bool look_begin(const Job *job, bool only_new, Look *look)
{
    *look = (Look){.output = openat(job->folder, JOB_OUTPUT, O_RDONLY | O_CLOEXEC), .cursor = -1};
    if (look->output >= 0 && (!only_new || cursor_take(job, look)))
        return true;
    fd_close(&look->cursor);
    if (errno == EWOULDBLOCK) {
        look->is_left_to_another = true;
        warning("another watcher is still printing the output of job %s, so none is shown here; "
                "`cordon logs %s` prints it all",
                job->id, job->id);
    } else if (!is_lack_of_room(errno)) {
        return fail_errno("cannot read the output of job %s", job->id);
    } else if (lseek(look->output, 0, SEEK_END) > look->from) {
        warning("the state folder is full, so the next `cordon watch` will repeat this output");
    }
    return true;
}

bool look_extend(Look *look, bool is_running)
{
    struct stat info;
    char last[3];
    if (fstat(look->output, &info) < 0)
        return fail_errno("cannot read the job's output");
    look->to = look->is_left_to_another ? 0 : info.st_size;
    if (look->from > look->to)
        look->from = 0; /* someone has emptied the file, so all that it holds is new */
    int64_t start = MAX(look->to - (int64_t)sizeof last, look->from);
    ssize_t length = is_running ? pread(look->output, last, (size_t)(look->to - start), start) : 0;
    if (length > 0)
        look->to = start + (int64_t)utf8_whole_length(last, (size_t)length);
    return true;
}

static bool emit(Buffer *captured, const char *bytes, size_t length)
{
    if (captured)
        buffer_add(captured, bytes, length);
    return captured || write_all(STDOUT_FILENO, bytes, length) ||
           fail_errno("cannot write to stdout");
}

bool look_read(Look *look, Clip *clip, Buffer *captured)
{
    static char chunk[64 << 10];
    AUTO_BUFFER rest = {0};
    while ((look->from += clip_skip(clip, look->to - look->from)) < look->to) {
        ssize_t length =
            pread(look->output, chunk, (size_t)MIN(look->to - look->from, (int64_t)sizeof chunk),
                  look->from);
        if (length == 0)
            break;
        if (length < 0)
            return fail_errno("cannot read the job's output");
        if (!emit(captured, chunk, clip_take(clip, chunk, (size_t)length)))
            return false;
        look->from += length;
        look->is_mid_line = chunk[length - 1] != '\n';
    }
    clip_finish(clip, &rest);
    return emit(captured, rest.data, rest.length);
}

bool look_end(Look *look, bool was_shown)
{
    bool is_saved = !was_shown || look->cursor < 0 || cursor_save(look->cursor, look->from) ||
                    fail_errno("cannot remember how much output was shown");
    fd_close(&look->output);
    fd_close(&look->cursor);
    return is_saved;
}
