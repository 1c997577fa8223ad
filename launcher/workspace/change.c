#include "launcher/workspace/change.h"

#include <time.h>

#include "base/fd.h"

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

Stamp stamp_of(const struct stat *info)
{
    return (Stamp){info->st_mode, info->st_ino, info->st_size, nanoseconds(info->st_mtim),
                   nanoseconds(info->st_ctim)};
}

bool stamp_path(const char *path, Stamp *stamp)
{
    AUTO_FD fd = open_without_links(AT_FDCWD, path, O_PATH | O_NOFOLLOW, 0);
    struct stat info;
    *stamp = (Stamp){0};
    if (fd < 0 || fstat(fd, &info) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    *stamp = stamp_of(&info);
    return true;
}

int64_t stamp_now(void)
{
    struct timespec now = {0}, coarse = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    for (int tries = 0; tries < 50; tries++) {
        if (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) < 0 ||
            nanoseconds(coarse) >= nanoseconds(now))
            break;
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return nanoseconds(now);
}

const char *change_operation(const Change *change)
{
    return !change->before.mode ? "created" : !change->after ? "deleted" : "modified";
}

bool change_is_listed(Changes changes, const Change *change)
{
    bool is_modified = change->before.mode && change->after;
    bool has_contents =
        change + 1 < changes.at + changes.count && path_within(change[1].path, change->path);
    return !change->is_silent && (is_modified || !has_contents);
}

cJSON *changes_json(Changes changes, const char *workspace)
{
    cJSON *array = must_have(cJSON_CreateArray());
    EACH (change, changes) {
        if (!change_is_listed(changes, change))
            continue;
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "operation", json_text(change_operation(change)));
        json_set(item, "path", json_text(path_relative(change->path, workspace)));
    }
    return array;
}

const char *changes_summary(Changes changes)
{
    size_t created = 0, modified = 0, deleted = 0;
    EACH (change, changes)
        if (change_is_listed(changes, change))
            ++*(!change->before.mode ? &created : !change->after ? &deleted : &modified);
    return text_format("%zu created, %zu modified, %zu deleted", created, modified, deleted);
}
