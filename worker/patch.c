/* Turns the two versions of each file into the text of a patch. Its budget is in steps of about
 * one comparison of two lines, so the same changes give the same patch on any machine. */
#include <sys/param.h>
#include <sys/stat.h>

#include "ipc/wire.h"
#include "worker/binary_diff.h"
#include "worker/line_diff.h"
#include "worker/worker.h"

/* Each file adds a little to the total, so that large ones do not crowd out the small. */
enum { STEPS_IN_ALL = 600000000, STEPS_PER_FILE = 300000000, STEPS_ADDED = 20000 };
enum { STEPS_TO_HASH = 3, STEPS_TO_ENCODE = 5 }; /* for a byte */

typedef struct {
    unsigned mode;
    Buffer contents;
} Version;

static struct {
    Version older, newer;
    Buffer text;
    size_t sent;
    int64_t steps;
    bool has_gaps;
} patch = {.steps = STEPS_IN_ALL};

static bool is_binary(const Version *version)
{
    return memchr(version->contents.data, '\0', version->contents.length) != NULL;
}

/* The name is quoted already. */
static const char *prefixed(const char *prefix, const char *name)
{
    return text_format("%s%s%s", *name == '"' ? "\"" : "", prefix, name + (*name == '"'));
}

/* False if that takes more than `steps`, which it counts down. */
static bool print_file(const char *name, const Version *older, const Version *newer, int64_t *steps,
                       Buffer *out)
{
    const char *a = prefixed("a/", name), *b = prefixed("b/", name);
    bool is_same = older->contents.length == newer->contents.length &&
                   memcmp(older->contents.data, newer->contents.data, older->contents.length) == 0;
    if (is_same && older->mode == newer->mode) {
        buffer_format(out, "# %s: a change that a patch cannot express\n", name);
        return true;
    }
    buffer_format(out, "diff --git %s %s\n", a, b);
    if (!older->mode || !newer->mode)
        buffer_format(out, "%s file mode %o\n", newer->mode ? "new" : "deleted",
                      older->mode | newer->mode);
    else if (older->mode != newer->mode)
        buffer_format(out, "old mode %o\nnew mode %o\n", older->mode, newer->mode);
    if (is_same)
        return true;
    if (is_binary(older) || is_binary(newer)) {
        if (!line_diff_spend(steps, older->contents.length * STEPS_TO_HASH +
                                        newer->contents.length * STEPS_TO_ENCODE))
            return false;
        buffer_format(out, "index %s..%s\n",
                      binary_diff_name(older->mode ? &older->contents : NULL),
                      binary_diff_name(newer->mode ? &newer->contents : NULL));
        binary_diff_literal(&newer->contents, out);
        return true;
    }
    buffer_format(out, "--- %s\n+++ %s\n", older->mode ? a : "/dev/null",
                  newer->mode ? b : "/dev/null");
    return line_diff(&older->contents, &newer->contents, steps, out);
}

static bool print_change(const char *name, Buffer *out)
{
    const Version absent = {.contents.data = ""}, *older = &patch.older, *newer = &patch.newer;
    patch.steps += STEPS_ADDED;
    int64_t allowed = MIN(patch.steps, STEPS_PER_FILE), steps = allowed;
    bool is_printed = older->mode && newer->mode && (older->mode & S_IFMT) != (newer->mode & S_IFMT)
                          ? print_file(name, older, &absent, &steps, out) &&
                                print_file(name, &absent, newer, &steps, out)
                          : print_file(name, older, newer, &steps, out);
    patch.steps -= allowed - MAX(steps, 0);
    return is_printed;
}

static void add_as_comment(const Buffer *text, Buffer *out)
{
    for (size_t at = 0, length; at < text->length; at += length) {
        length = strcspn(text->data + at, "\n") + 1; /* a file with a NUL is given in base 85 */
        buffer_add_text(out, text->data[at] == '#' ? "" : "# ");
        buffer_add(out, text->data + at, length);
    }
}

static void end_file(const DiffRecord *record, const char *name)
{
    AUTO_BUFFER comment = {0};
    size_t start = patch.text.length, name_size = strlen(name) + 1;
    patch.older.mode = record->older_mode;
    patch.newer.mode = record->newer_mode;
    buffer_add(&patch.older.contents, "", 0);
    buffer_add(&patch.newer.contents, "", 0);
    if (print_change(name, record->kind == DIFF_COMMENT ? &comment : &patch.text)) {
        add_as_comment(&comment, &patch.text);
        return;
    }
    buffer_truncate(&patch.text, start);
    buffer_add(&patch.text, name + name_size, record->length - name_size);
    patch.has_gaps = true;
}

static void take_record(const DiffRecord *record, const char *bytes)
{
    if (record->kind == DIFF_OLDER || record->kind == DIFF_NEWER) {
        buffer_add(record->kind == DIFF_OLDER ? &patch.older.contents : &patch.newer.contents,
                   bytes, record->length);
        return;
    }
    if (record->kind == DIFF_TEXT)
        buffer_add(&patch.text, bytes, record->length);
    else
        end_file(record, bytes);
    buffer_free(&patch.older.contents);
    buffer_free(&patch.newer.contents);
}

void patch_serve(Message *request, Message *reply)
{
    Wire wire = WIRE_READING(&request->body);
    for (DiffRecord record; wire.at < request->body.length; wire.at += record.length) {
        WIRE_VALUE(&wire, record);
        take_record(&record, request->body.data + wire.at);
    }
    size_t size = MIN(patch.text.length - patch.sent, DIFF_PIECE);
    if (size)
        buffer_add(&reply->body, patch.text.data + patch.sent, size);
    patch.sent += size;
    reply->kind = patch.has_gaps ? DIFF_HAS_GAPS : 0;
    if (patch.sent < patch.text.length) {
        reply->kind |= DIFF_HAS_MORE;
    } else {
        buffer_free(&patch.text);
        patch.sent = 0;
    }
}
