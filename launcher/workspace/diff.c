#include "launcher/workspace/diff.h"

#include "base/contents.h"
#include "base/fd.h"
#include "launcher/workspace/binary_diff.h"
#include "launcher/workspace/line_diff.h"

enum { LARGEST_SHOWN = 16 << 20 };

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

static void print_change(const Journal *journal, const Change *change, const Grant *grant,
                         const Redactor *redactor, Buffer *out)
{
    const char *name = redact_text(redactor, name_from(journal->workspace, change->path));
    const Version absent = {.contents.data = ""};
    Version older = {0}, newer = {0};
    if (change->before.mode &&
        !grant_judge(grant, grant->view, OP_READ, change->path, false).allowed) {
        buffer_format(out, "# %s: %s; not shown, because it may not be read\n", quoted("", name),
                      change_operation(change));
    } else if (!load(AT_FDCWD, change->path, change->before.mode, redactor, &older) ||
               !load(journal->store, change->source, change->after, redactor, &newer)) {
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

bool diff_store(const Journal *journal, const Grant *grant, const Redactor *redactor)
{
    AUTO_FD file =
        openat(journal->store, JOURNAL_DIFF, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_written = file >= 0;
    EACH (change, journal->changes) {
        AUTO_BUFFER patch = {0};
        if (is_written && change_is_listed(journal->changes, change))
            print_change(journal, change, grant, redactor, &patch);
        is_written = is_written && write_all(file, patch.data, patch.length);
    }
    if (is_written)
        return true;
    fail_errno("cannot store the diff");
    unlinkat(journal->store, JOURNAL_DIFF, 0);
    return false;
}
