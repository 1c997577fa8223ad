#include "monitor/staging/commit_lock.h"

#include "base/fd.h"
#include "monitor/jobs/state.h"
#include "monitor/staging/cancel.h"

#define LOCK "commit.lock"
enum { LEVELS = 10, BITS_PER_LEVEL = 6 };

static const char *common_folder(Changes changes)
{
    const char *folder = changes.count ? changes.at->path : "/";
    EACH (change, changes)
        while (!path_within(change->path, folder))
            folder = path_parent(folder);
    return folder;
}

/* A path stands for a range of bytes that lies within its parent's, so two locks overlap if one
 * path holds the other, and otherwise only by chance. */
static struct flock range_of(const char *path)
{
    Strings names = path_components(path);
    struct flock range = {.l_type = F_WRLCK, .l_len = (off_t)1 << LEVELS * BITS_PER_LEVEL};
    for (size_t i = 0; i < names.count && i < LEVELS; i++) {
        range.l_len >>= BITS_PER_LEVEL;
        range.l_start += (off_t)(text_hash(names.at[i]) >> (32 - BITS_PER_LEVEL)) * range.l_len;
    }
    return range;
}

int commit_lock_take(Changes changes)
{
    struct flock range = range_of(common_folder(changes));
    AUTO_FD state = state_open(".", true);
    if (state < 0)
        return -1;
    AUTO_FD lock = openat(state, LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (lock < 0 || fcntl(lock, F_OFD_SETLK, &range) < 0) {
        bool is_taken = lock >= 0 && (errno == EAGAIN || errno == EACCES);
        if (!(is_taken ? commit_may_wait() : fail_errno("cannot lock %s", state_path(LOCK))))
            return -1;
    }
    return fd_take(&lock);
}
