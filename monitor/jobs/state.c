#include "monitor/jobs/state.h"

#include <errno.h>
#include <sys/file.h>

#include "base/fd.h"
#include "policy/paths/resolve.h"

const char *state_path(const char *name)
{
    Places places = {0};
    places_find_own(&places);
    return path_join(places.state, name);
}

int state_open(const char *name, bool create)
{
    const char *top = state_path("."), *path = path_join(top, name);
    struct stat info;
    if (create && !make_folders(AT_FDCWD, path, 0700)) {
        fail_errno("cannot create %s (XDG_STATE_HOME moves it)", path);
        return -1;
    }
    AUTO_FD folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || stat(top, &info) < 0)
        fail_errno("cannot open %s", path);
    else if (info.st_uid != geteuid())
        errno = EPERM,
        fail("%s belongs to another user; set XDG_STATE_HOME to a folder of your own", top);
    else if (create && info.st_mode & 077 && chmod(top, 0700) < 0)
        fail_errno("cannot make %s private", top);
    else
        return fd_take(&folder);
    return -1;
}

int state_lock(const char *name)
{
    AUTO_FD folder = state_open(name, true);
    if (folder >= 0 && TEMP_FAILURE_RETRY(flock(folder, LOCK_EX)) == 0)
        return fd_take(&folder);
    if (folder >= 0)
        fail_errno("cannot lock %s", state_path(name));
    return -1;
}

cJSON *state_read(int folder, const char *name, const char *shown_as)
{
    return state_read_version(folder, name, shown_as, JSON_FORMAT_VERSION);
}

cJSON *state_read_version(int folder, const char *name, const char *shown_as, int newest)
{
    AUTO_FD file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    AUTO_BUFFER text = {0};
    if (file < 0 || !read_up_to(file, 1 << 30, &text)) {
        fail_errno("cannot read %s", shown_as);
        return NULL;
    }
    cJSON *json =
        strlen(text.data) == text.length ? cJSON_ParseWithOpts(text.data, NULL, true) : NULL;
    double version = json_get_number(json, "version", 0);
    if (version >= 1 && version <= newest && version == (int)version)
        return json;
    cJSON_Delete(json);
    errno = version > newest ? EPROTO : EBADMSG;
    fail("%s %s", shown_as,
         errno == EPROTO ? "was written by a newer cordon; upgrade to use it" : "is damaged");
    return NULL;
}

bool state_is_id(const char *text)
{
    return *text && strlen(text) <= 32 && text[strspn(text, "0123456789abcdef")] == '\0';
}
