#include "launcher/jobs/output.h"

#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/utf8.h"

bool look_begin(const Job *job, bool only_new, Look *look)
{
    char position[24] = "";
    *look = (Look){.output = openat(job->folder, JOB_OUTPUT, O_RDONLY | O_CLOEXEC), .cursor = -1};
    if (only_new)
        look->cursor = openat(job->folder, "cursor", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (look->output < 0 || (only_new && (look->cursor < 0 || flock(look->cursor, LOCK_EX) < 0 ||
                                          read(look->cursor, position, sizeof position - 1) < 0)))
        return fail_errno("cannot read the output of job %s", job->id);
    look->from = MAX(strtoll(position, NULL, 10), 0);
    return true;
}

bool look_extend(Look *look, bool is_running)
{
    struct stat info;
    char last[3];
    if (fstat(look->output, &info) < 0)
        return fail_errno("cannot read the job's output");
    look->to = info.st_size;
    look->from = MIN(look->from, look->to);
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
        if (length <= 0)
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
    /* Always the same width, so that one small write replaces it whole. */
    const char *position = text_format("%020" PRId64 "\n", look->from);
    bool is_saved = !was_shown || look->cursor < 0 ||
                    pwrite(look->cursor, position, strlen(position), 0) > 0 ||
                    fail_errno("cannot remember how much output was shown");
    fd_close(&look->output);
    fd_close(&look->cursor);
    return is_saved;
}
