#include "monitor/gate/audit.h"

#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "base/error.h"
#include "base/fd.h"
#include "monitor/jobs/state.h"

#define CURRENT "audit.jsonl"
#define PREVIOUS "audit.1.jsonl"
enum { ROTATION_SIZE = 4 << 20 };

static const char *time_now(void)
{
    char text[32] = "";
    struct tm parts;
    time_t now = time(NULL);
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&now, &parts));
    return text_format("%s", text);
}

static bool append(int state, const char *line)
{
    struct stat info;
    char last = '\n';
    if (fstatat(state, CURRENT, &info, 0) == 0 && info.st_size >= ROTATION_SIZE &&
        renameat(state, CURRENT, state, PREVIOUS) < 0)
        return false;
    AUTO_FD log = openat(state, CURRENT, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (log < 0 || fstat(log, &info) < 0 ||
        (info.st_size > 0 && pread(log, &last, 1, info.st_size - 1) < 0))
        return false;
    /* A line that a crash cut short must not swallow this one. */
    line = last == '\n' ? line : text_format("\n%s", line);
    return write_all(log, line, strlen(line));
}

bool audit_append(cJSON *entry)
{
    AUTO_FD state = state_lock(".");
    json_set(entry, "time", json_text(time_now()));
    return state >= 0 &&
           (append(state, json_line(entry)) || fail_errno("cannot write %s", state_path(CURRENT)));
}

static bool read_entries(int state, const char *name, cJSON *entries, size_t *damaged)
{
    AUTO_FD log = openat(state, name, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER text = {0};
    if (log < 0 || !read_up_to(log, SIZE_MAX, &text))
        return errno == ENOENT || fail_errno("cannot read %s", state_path(name));
    for (size_t start = 0, length; start < text.length; start += length + 1) {
        const char *line = text.data + start, *end = memchr(line, '\n', text.length - start);
        length = end ? (size_t)(end - line) : text.length - start;
        cJSON *entry = cJSON_ParseWithLength(line, length);
        if (cJSON_IsObject(entry)) {
            json_append(entries, entry);
        } else {
            cJSON_Delete(entry);
            *damaged += length > 0;
        }
    }
    return true;
}

cJSON *audit_read(size_t *damaged)
{
    cJSON *entries = must_have(cJSON_CreateArray());
    *damaged = 0;
    if (access(state_path("."), F_OK) < 0 && errno == ENOENT)
        return entries;
    AUTO_FD state = state_lock(".");
    if (state < 0 || !read_entries(state, PREVIOUS, entries, damaged) ||
        !read_entries(state, CURRENT, entries, damaged))
        json_free(&entries);
    return entries;
}
