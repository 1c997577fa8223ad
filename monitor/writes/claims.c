#include "monitor/writes/claims.h"

#include <time.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/stamp.h"
#include "base/text.h"

enum { TURN_BYTE, FIRST_NAME_BYTE };
enum { PATIENCE_MS = 900, LONGEST_PAUSE_NS = 999983 };

/* One that may not be listed cannot be locked either, but can still be written. */
int claims_open(const char *path)
{
    int folder = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    return folder >= 0 || errno != EACCES
               ? folder
               : open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
}

static void set_lock(int folder, short type, off_t start, off_t length)
{
    fcntl(folder, F_OFD_SETLK, &(struct flock){type, SEEK_SET, start, length});
}

static bool is_locked(int folder, off_t byte)
{
    struct flock lock = {F_WRLCK, SEEK_SET, byte, 1};
    return fcntl(folder, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static off_t first_byte_of(const char *name)
{
    return FIRST_NAME_BYTE + CLAIMS * (off_t)text_hash(name);
}

void name_claim(int folder, const char *name, Claim claim)
{
    set_lock(folder, F_RDLCK, first_byte_of(name), claim + 1);
}

void name_release(int folder, const char *name)
{
    set_lock(folder, F_UNLCK, first_byte_of(name), CLAIMS);
}

bool name_is_claimed(int folder, const char *name, Claim claim)
{
    return is_locked(folder, first_byte_of(name) + claim);
}

/* Two that ask at once both step back, for different times. Any program could hold that byte for
 * good, so after one long wait this process waits no more. */
void folder_take_turn(int folder)
{
    static bool has_given_up;
    int64_t deadline = clock_ms() + PATIENCE_MS;
    for (;;) {
        set_lock(folder, F_RDLCK, TURN_BYTE, 1);
        if (has_given_up || !is_locked(folder, TURN_BYTE))
            return;
        folder_end_turn(folder);
        nanosleep(&(struct timespec){.tv_nsec = stamp_now() % LONGEST_PAUSE_NS}, NULL);
        has_given_up = clock_ms() > deadline;
    }
}

void folder_end_turn(int folder)
{
    int cause = errno;
    set_lock(folder, F_UNLCK, TURN_BYTE, 1);
    errno = cause;
}
