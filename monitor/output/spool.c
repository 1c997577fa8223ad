#include "monitor/output/spool.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/utf8.h"
#include "policy/keys/amounts.h"

/* The character at the limit may have begun in an earlier write; then it is finished. */
static size_t part_that_fits(const Spool *spool, const char *bytes, size_t length)
{
    size_t room = spool->size < spool->limit ? (size_t)(spool->limit - spool->size) : 0;
    size_t whole = utf8_whole_length(bytes, room), remains = utf8_leading_remains(bytes, length);
    return whole > remains ? whole : remains;
}

/* 0 if the file system does not say. */
static int64_t free_bytes(const Spool *spool)
{
    struct statvfs disk;
    return fstatvfs(spool->fd, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : 0;
}

void spool_leave_room(Spool *spool, int64_t most)
{
    spool->room_to_leave = MIN(most, free_bytes(spool) / 2);
}

void spool_check(Spool *spool)
{
    int error = spool->sink.error;
    if (error && !spool->problem)
        spool->problem = text_format("%s is incomplete: %s", spool->name,
                                     error == ETIMEDOUT ? "its reader stalled" : strerror(error));
}

void spool_write(Spool *spool, const char *bytes, size_t length)
{
    if (spool->problem || length == 0)
        return;
    bool overflows = (int64_t)length > spool->limit - spool->size;
    size_t part = overflows ? part_that_fits(spool, bytes, length) : length;
    if (spool->room_to_leave && free_bytes(spool) - (int64_t)part < spool->room_to_leave)
        sink_close(&spool->sink, ENOSPC);
    spool->size += (int64_t)part;
    sink_write(&spool->sink, bytes, part);
    spool_check(spool);
    if (overflows && !spool->problem) {
        const char *limit = size_show(spool->limit);
        const char *marker =
            text_format("\n[cordon: the spool is cut at its limit of %s]\n", limit);
        sink_write(&spool->sink, marker, strlen(marker));
        spool->problem = text_format("%s is cut at its limit of %s; --spool-limit raises that",
                                     spool->name, limit);
    }
}
