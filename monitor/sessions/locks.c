#include "monitor/sessions/locks.h"

#include "base/fd.h"
#include "monitor/staging/baseline.h"

enum { WRITER = 0, FIRST_PATH = 1, TO_THE_END = 0, MOST_PATHS = 512 };

static bool set(const Session *session, short type, uint64_t start, uint64_t length)
{
    struct flock lock = {type, SEEK_SET, (off_t)start, (off_t)length};
    return fcntl(session->busy, F_OFD_SETLK, &lock) == 0;
}

static bool is_locked(const Session *session, uint64_t byte)
{
    struct flock lock = {F_WRLCK, SEEK_SET, (off_t)byte, 1};
    return fcntl(session->busy, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static uint64_t byte_of(const char *path)
{
    return FIRST_PATH + (baseline_key(path) >> 2);
}

bool locks_take_all(const Session *session)
{
    return set(session, F_RDLCK, 0, TO_THE_END);
}

/* A lock that stays only makes other commands more careful. */
void locks_narrow(const Session *session, const Grant *grant, const Masks *masks)
{
    VEC(uint64_t) bytes = {0};
    if (masks->rules.count + masks->pins.count > MOST_PATHS)
        return;
    EACH (rule, masks->rules)
        PUSH(bytes, byte_of(rule->text));
    EACH (pin, masks->pins)
        PUSH(bytes, byte_of(*pin));
    EACH (rule, grant->view)
        EACH (layer, session->layers)
            if (path_within(rule->text, *layer))
                PUSH(bytes, byte_of(rule->text));
    SORT(bytes, numbers_compare);
    uint64_t next = FIRST_PATH;
    EACH (byte, bytes) {
        if (*byte > next)
            set(session, F_UNLCK, next, *byte - next);
        next = *byte + 1;
    }
    set(session, F_UNLCK, next, TO_THE_END);
}

void locks_drop_writing(const Session *session)
{
    set(session, F_UNLCK, WRITER, 1);
}

void locks_release(const Session *session)
{
    set(session, F_UNLCK, 0, TO_THE_END);
}

bool locks_have_writer(const Session *session)
{
    return is_locked(session, WRITER);
}

bool locks_have_mount(const Session *session, const char *path)
{
    return is_locked(session, byte_of(path));
}
