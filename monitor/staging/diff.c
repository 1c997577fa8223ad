/* Chooses what a patch shows, and streams the redacted contents to the worker that writes it. */
#include "monitor/staging/diff.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/contents.h"
#include "base/fd.h"
#include "base/warning.h"
#include "monitor/staging/baseline.h"
#include "monitor/staging/git.h"
#include "policy/grant/judge.h"

enum { BYTES_IN_ALL = 256 << 20, BYTES_PER_VERSION = 16 << 20 };
/* Given out a little for each file, so that large ones do not crowd out the small. */
enum { BYTES_IN_RESERVE = 256 << 20, SMALL_FILE = 16 << 10 };
enum { LONGEST_REPLIES = 128 << 20 }; /* to one request */
enum { CHUNK_SIZE = 64 << 10, MOST_NAMED = 8, PATIENCE_MS = 120000 };

typedef struct {
    const Journal *journal;
    const Grant *grant;
    const Redactor *redactor;
    const char *top; /* the folder that git takes the names from */
    int file;
    Worker *worker; /* or NULL, to name the changes and no more */
    Buffer batch;   /* records of any number of files, since each call has a cost */
    int64_t bytes_left, reserve_used;
    bool has_gaps, has_failed;
} Patch;

static unsigned git_mode(mode_t mode)
{
    return S_ISLNK(mode) ? 0120000 : !S_ISREG(mode) ? 0 : mode & S_IXUSR ? 0100755 : 0100644;
}

static bool store(Patch *patch, const char *text, size_t length)
{
    return write_all(patch->file, text, length) || fail("%s", strerror(errno));
}

static bool send_batch(Patch *patch)
{
    AUTO_MESSAGE(reply);
    size_t calls = 0;
    do {
        if (!worker_call(patch->worker, &(Message){.body = patch->batch, .fd = -1}, &reply,
                         clock_ms() + PATIENCE_MS))
            return false;
        if (++calls > LONGEST_REPLIES / DIFF_PIECE || strlen(reply.body.data) != reply.body.length)
            return worker_reject(patch->worker);
        if (!store(patch, reply.body.data, reply.body.length))
            return false;
        buffer_truncate(&patch->batch, 0);
        patch->has_gaps |= (reply.kind & DIFF_HAS_GAPS) != 0;
    } while (reply.kind & DIFF_HAS_MORE);
    return true;
}

static void add_record(Patch *patch, DiffRecord record, const char *bytes, size_t length)
{
    if (patch->has_failed)
        return;
    record.length = (unsigned)length;
    buffer_add(&patch->batch, &record, sizeof record);
    buffer_add(&patch->batch, bytes, length);
    patch->has_failed = patch->batch.length >= DIFF_PIECE && !send_batch(patch);
}

static void print_line(Patch *patch, const char *line)
{
    if (patch->worker)
        add_record(patch, (DiffRecord){DIFF_TEXT}, line, strlen(line));
    else
        patch->has_failed = !store(patch, line, strlen(line));
}

/* False if it cannot be read, or is too large. */
static bool send_version(Patch *patch, DiffRecord record, int folder, const char *path, mode_t mode)
{
    if (!git_mode(mode))
        return true;
    AUTO_FD fd = contents_open(folder, path, mode);
    AUTO_BUFFER held = {0};
    struct stat info;
    int64_t room = MIN(patch->bytes_left, BYTES_PER_VERSION);
    if (fd < 0 || fstat(fd, &info) < 0 || info.st_size > room)
        return false;
    for (bool is_last = false; !is_last && room >= 0 && !patch->has_failed; interrupt_poll()) {
        AUTO_BUFFER raw = {0};
        AUTO_BUFFER redacted = {0};
        if (!contents_read(fd, mode, CHUNK_SIZE, &raw))
            return false;
        is_last = raw.length < CHUNK_SIZE;
        redact_piece(patch->redactor, &held, raw.data, raw.length, is_last, &redacted);
        add_record(patch, record, redacted.data, redacted.length);
        room -= (int64_t)MAX(raw.length, redacted.length);
        patch->bytes_left -= (int64_t)MAX(raw.length, redacted.length);
    }
    return room >= 0;
}

static const char *quoted(const char *name)
{
    Buffer text = {0};
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        buffer_format(&text,
                      *byte == '"' || *byte == '\\' ? "\\%c"
                      : *byte < ' ' || *byte > '~'  ? "\\%03o"
                                                    : "%c",
                      *byte);
    bool is_plain = text.length == strlen(name) && !strchr(name, ' ');
    return text_format(is_plain ? "%s" : "\"%s\"", buffer_keep(&text));
}

static const char *name_from(const char *workspace, const char *path)
{
    return path_within(path, workspace)
               ? path_relative(path, workspace)
               : text_format("../%s", name_from(path_parent(workspace), path));
}

static const char *not_shown(const Change *change, const char *name, const char *why)
{
    return text_format("# %s: %s; not shown, because %s\n", name, change_operation(change), why);
}

static void print_change(Patch *patch, const Change *change, DiffRecord record, const char *name)
{
    const Grant *grant = patch->grant;
    if (patch->bytes_left < SMALL_FILE && patch->reserve_used < BYTES_IN_RESERVE) {
        patch->reserve_used += SMALL_FILE - patch->bytes_left;
        patch->bytes_left = SMALL_FILE;
    }
    if (change->before.mode &&
        !grant_judge(grant, BY_COMMAND, OP_READ, change->path, false).allowed) {
        print_line(patch, not_shown(change, name, "it may not be read"));
    } else if (!patch->worker) {
        print_line(patch, not_shown(change, name, "the diff failed"));
    } else if (!send_version(patch, (DiffRecord){DIFF_OLDER}, AT_FDCWD, change->path,
                             change->before.mode) ||
               !send_version(patch, (DiffRecord){DIFF_NEWER}, patch->journal->store, change->source,
                             change->after)) {
        print_line(patch, not_shown(change, name, "it is unreadable or too large"));
        patch->has_gaps = true;
    } else {
        AUTO_BUFFER words = {0};
        buffer_format(&words, "%s%c%s", name, '\0', not_shown(change, name, "it is too large"));
        add_record(patch, record, words.data, words.length);
    }
}

/* One line for a repository's own files, which git does not patch. Hooks and settings run later. */
static const Change *print_git_folder(Patch *patch, const Change *first, const char *folder)
{
    Changes changes = patch->journal->changes;
    const Change *end = first;
    Strings active = {0};
    size_t count = 0;
    for (; end < changes.at + changes.count && path_within(end->path, folder); end++) {
        const char *name = path_relative(end->path, folder);
        if (!change_is_listed(changes, end))
            continue;
        count++;
        if (git_acts_on(name) && active.count <= MOST_NAMED)
            PUSH(active, active.count < MOST_NAMED ? quoted(redact_text(patch->redactor, name))
                                                   : "and more");
    }
    print_line(patch,
               text_format("# %s: %zu change%s that a patch cannot hold%s%s\n",
                           quoted(redact_text(patch->redactor, path_relative(folder, patch->top))),
                           count, count == 1 ? "" : "s", active.count ? ", among them " : "",
                           text_join(active, ", ")));
    return end;
}

/* Returns the next change to print. */
static const Change *print_next(Patch *patch, const Change *change)
{
    const char *workspace = patch->journal->workspace;
    if (!change_is_listed(patch->journal->changes, change))
        return change + 1;
    const char *git_folder = git_folder_above(change->path, workspace);
    print_line(patch, text_format(JOURNAL_DIFF_MARK "%" PRIx64 "\n",
                                  baseline_key(git_folder ? git_folder : change->path)));
    if (git_folder)
        return print_git_folder(patch, change, git_folder);
    /* git would refuse the whole patch for a path outside the folder that it is applied from. */
    bool is_inside = path_within(change->path, workspace);
    const char *name =
        is_inside ? path_relative(change->path, patch->top) : name_from(workspace, change->path);
    DiffRecord record = {is_inside ? DIFF_FILE : DIFF_COMMENT, git_mode(change->before.mode),
                         git_mode(change->after)};
    print_change(patch, change, record, quoted(redact_text(patch->redactor, name)));
    return change + 1;
}

static bool print_all(Patch *patch)
{
    Changes changes = patch->journal->changes;
    AUTO_FD file =
        openat(patch->journal->store, JOURNAL_DIFF, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    patch->file = file;
    patch->has_failed = file < 0 && !fail("%s", strerror(errno));
    for (const Change *next = changes.at;
         !patch->has_failed && next && next < changes.at + changes.count;) {
        interrupt_poll();
        const void *mark = arena_mark();
        next = print_next(patch, next);
        arena_release(mark);
    }
    return !patch->has_failed && (!patch->batch.length || send_batch(patch));
}

void diff_launch(Worker *worker)
{
    *worker = (Worker){WORKER_DIFF, DIFF_PIECE};
    worker_launch(worker, clock_ms() + PATIENCE_MS);
}

bool diff_store_by(Worker *worker, const Journal *journal, const Grant *grant,
                   const Redactor *redactor)
{
    /* If one that was launched early has failed, the first call starts another. */
    if (worker->pid)
        worker_await_ready(worker, clock_ms() + PATIENCE_MS);
    Patch patch = {journal,          grant,
                   redactor,         git_top_of(journal->workspace),
                   .worker = worker, .bytes_left = BYTES_IN_ALL};
    bool is_printed = print_all(&patch);
    worker_stop(worker);
    buffer_free(&patch.batch);
    if (is_printed && patch.has_gaps)
        warning(
            "the diff only names files that are too large or unreadable; a commit includes them");
    if (is_printed)
        return true;
    patch.worker = NULL;
    if (print_all(&patch)) {
        warning("the diff only names the changes: %s", error_message());
        return true;
    }
    unlinkat(journal->store, JOURNAL_DIFF, 0);
    return fail_in("cannot store the diff");
}

bool diff_store(const Journal *journal, const Grant *grant, const Redactor *redactor)
{
    return diff_store_by(&(Worker){WORKER_DIFF, DIFF_PIECE}, journal, grant, redactor);
}
