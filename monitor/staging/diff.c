#include "monitor/staging/diff.h"

#include "base/contents.h"
#include "base/fd.h"
#include "monitor/staging/git.h"
#include "policy/grant/judge.h"
#include "worker/binary_diff.h"
#include "worker/line_diff.h"

enum { LARGEST_SHOWN = 16 << 20, MOST_NAMED = 8 };

typedef struct {
    const Journal *journal;
    const Grant *grant;
    const Redactor *redactor;
    const char *top; /* the folder that git takes the names from */
} Patch;

typedef struct {
    unsigned mode; /* as git has it; 0 if the side is absent or a kind of file that git lacks */
    Buffer contents;
} Version;

static unsigned git_mode(mode_t mode)
{
    return S_ISLNK(mode) ? 0120000 : !S_ISREG(mode) ? 0 : mode & S_IXUSR ? 0100755 : 0100644;
}

static bool load(int folder, const char *path, mode_t mode, const Redactor *redactor,
                 Version *version)
{
    AUTO_BUFFER raw = {0};
    AUTO_BUFFER held = {0};
    version->mode = git_mode(mode);
    buffer_add(&version->contents, "", 0);
    if (!version->mode)
        return true;
    AUTO_FD fd = contents_open(folder, path, mode);
    if (fd < 0 || !contents_read(fd, mode, LARGEST_SHOWN + 1, &raw) || raw.length > LARGEST_SHOWN)
        return false;
    redact_piece(redactor, &held, raw.data, raw.length, true, &version->contents);
    return true;
}

static const char *quoted(const char *prefix, const char *name)
{
    Buffer text = {0};
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        buffer_format(&text,
                      *byte == '"' || *byte == '\\' ? "\\%c"
                      : *byte < ' ' || *byte > '~'  ? "\\%03o"
                                                    : "%c",
                      *byte);
    bool is_plain = text.length == strlen(name) && !strchr(name, ' ');
    return text_format(is_plain ? "%s%s" : "\"%s%s\"", prefix, buffer_keep(&text));
}

static bool is_binary(const Version *version)
{
    return memchr(version->contents.data, '\0', version->contents.length) != NULL;
}

static void print_file(const char *name, const Version *older, const Version *newer, Buffer *out)
{
    const char *a = quoted("a/", name), *b = quoted("b/", name);
    bool is_same = older->contents.length == newer->contents.length &&
                   memcmp(older->contents.data, newer->contents.data, older->contents.length) == 0;
    if (is_same && older->mode == newer->mode) {
        buffer_format(out, "# %s: a change that a patch cannot express\n", quoted("", name));
        return;
    }
    buffer_format(out, "diff --git %s %s\n", a, b);
    if (!older->mode || !newer->mode)
        buffer_format(out, "%s file mode %o\n", newer->mode ? "new" : "deleted",
                      older->mode | newer->mode);
    else if (older->mode != newer->mode)
        buffer_format(out, "old mode %o\nnew mode %o\n", older->mode, newer->mode);
    if (is_same)
        return;
    if (is_binary(older) || is_binary(newer)) {
        buffer_format(out, "index %s..%s\n",
                      binary_diff_name(older->mode ? &older->contents : NULL),
                      binary_diff_name(newer->mode ? &newer->contents : NULL));
        binary_diff_literal(&newer->contents, out);
        return;
    }
    buffer_format(out, "--- %s\n+++ %s\n", older->mode ? a : "/dev/null",
                  newer->mode ? b : "/dev/null");
    line_diff(&older->contents, &newer->contents, out);
}

static const char *name_from(const char *workspace, const char *path)
{
    return path_within(path, workspace)
               ? path_relative(path, workspace)
               : text_format("../%s", name_from(path_parent(workspace), path));
}

static void print_change(const Patch *patch, const Change *change, const char *name, Buffer *out)
{
    const Version absent = {.contents.data = ""};
    const Grant *grant = patch->grant;
    Version older = {0}, newer = {0};
    if (change->before.mode &&
        !grant_judge(grant, BY_COMMAND, OP_READ, change->path, false).allowed) {
        buffer_format(out, "# %s: %s; not shown, because it may not be read\n", quoted("", name),
                      change_operation(change));
    } else if (!load(AT_FDCWD, change->path, change->before.mode, patch->redactor, &older) ||
               !load(patch->journal->store, change->source, change->after, patch->redactor,
                     &newer)) {
        buffer_format(out, "# %s: %s; not shown, because it is unreadable or over %d MiB\n",
                      quoted("", name), change_operation(change), LARGEST_SHOWN >> 20);
    } else if (older.mode && newer.mode && (older.mode & S_IFMT) != (newer.mode & S_IFMT)) {
        print_file(name, &older, &absent, out);
        print_file(name, &absent, &newer, out);
    } else {
        print_file(name, &older, &newer, out);
    }
    buffer_free(&older.contents);
    buffer_free(&newer.contents);
}

/* git would refuse the whole patch for a path outside the folder that it is applied from. */
static void print_as_comment(const Patch *patch, const Change *change, Buffer *out)
{
    const char *name = name_from(patch->journal->workspace, change->path);
    AUTO_BUFFER text = {0};
    print_change(patch, change, redact_text(patch->redactor, name), &text);
    for (size_t at = 0, length; at < text.length; at += length) {
        length = strcspn(text.data + at, "\n") + 1; /* a file with a NUL is given in base 85 */
        buffer_add_text(out, text.data[at] == '#' ? "" : "# ");
        buffer_add(out, text.data + at, length);
    }
}

/* One line for a repository's own files, which git does not patch. Hooks and settings run later. */
static const Change *print_git_folder(const Patch *patch, const Change *first, const char *folder,
                                      Buffer *out)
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
            PUSH(active, active.count < MOST_NAMED ? quoted("", redact_text(patch->redactor, name))
                                                   : "and more");
    }
    buffer_format(out, "# %s: %zu change%s that a patch cannot hold%s%s\n",
                  quoted("", redact_text(patch->redactor, path_relative(folder, patch->top))),
                  count, count == 1 ? "" : "s", active.count ? ", among them " : "",
                  text_join(active, ", "));
    return end;
}

/* Returns the next change to print. */
static const Change *print_next(const Patch *patch, const Change *change, Buffer *out)
{
    const char *workspace = patch->journal->workspace;
    if (!change_is_listed(patch->journal->changes, change))
        return change + 1;
    const char *git_folder = git_folder_above(change->path, workspace);
    if (git_folder)
        return print_git_folder(patch, change, git_folder, out);
    if (path_within(change->path, workspace))
        print_change(patch, change,
                     redact_text(patch->redactor, path_relative(change->path, patch->top)), out);
    else
        print_as_comment(patch, change, out);
    return change + 1;
}

bool diff_store(const Journal *journal, const Grant *grant, const Redactor *redactor)
{
    Patch patch = {journal, grant, redactor, git_top_of(journal->workspace)};
    const Change *next = journal->changes.at;
    AUTO_FD file =
        openat(journal->store, JOURNAL_DIFF, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_written = file >= 0;
    while (is_written && next && next < journal->changes.at + journal->changes.count) {
        AUTO_BUFFER text = {0};
        const void *mark = arena_mark();
        next = print_next(&patch, next, &text);
        arena_release(mark);
        is_written = write_all(file, text.data, text.length);
    }
    if (is_written)
        return true;
    fail_errno("cannot store the diff");
    unlinkat(journal->store, JOURNAL_DIFF, 0);
    return false;
}
