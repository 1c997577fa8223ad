#include "monitor/sessions/refusals.h"

#include "base/fd.h"

enum { LONGEST_LOG = 1 << 20, FIELDS = 5 };

static int log_file = -1;

/* Each field ends with a NUL. */
static void append(Attempt attempt)
{
    const char *fields[FIELDS] = {attempt.operation, attempt.target, attempt.reason, attempt.key,
                                  attempt.remedy};
    AUTO_BUFFER record = {0};
    off_t end = lseek(log_file, 0, SEEK_END);
    for (size_t i = 0; i < FIELDS; i++)
        buffer_format(&record, "%s%c", fields[i] ? fields[i] : "", '\0');
    if (end > LONGEST_LOG && ftruncate(log_file, 0) == 0)
        end = 0;
    if (!write_all(log_file, record.data, record.length))
        (void)!ftruncate(log_file, end);
}

bool refusals_divert(const Session *session, Attempts *denied)
{
    log_file =
        openat(session->folder, SESSION_DENIED, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    denied->divert = append;
    return log_file >= 0 || fail_errno("cannot create %s/" SESSION_DENIED, session->path);
}

off_t refusals_mark(const Session *session)
{
    struct stat info;
    return fstatat(session->folder, SESSION_DENIED, &info, 0) == 0 ? info.st_size : 0;
}

/* The log may have begun again since the mark, so records are counted from its start. */
void refusals_read(const Session *session, off_t mark, Attempts *denied)
{
    AUTO_FD file = refusals_mark(session) == mark
                       ? -1
                       : openat(session->folder, SESSION_DENIED, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER log = {0};
    const char *fields[FIELDS];
    if (file < 0 || !read_up_to(file, 2 * (size_t)LONGEST_LOG, &log))
        return;
    size_t first = (size_t)mark > log.length ? 0 : (size_t)mark;
    for (size_t at = 0, count = 0; at < log.length; at += strlen(log.data + at) + 1) {
        fields[count++ % FIELDS] = log.data + at;
        if (count % FIELDS || at < first || denied->has_overflowed)
            continue;
        attempts_add(denied, (Attempt){text_format("%s", fields[0]), fields[1], fields[2],
                                       *fields[3] ? text_format("%s", fields[3]) : NULL,
                                       *fields[4] ? fields[4] : NULL});
    }
}
