#include "launcher/supervise/spool.h"

#include <errno.h>

#include "base/fd.h"
#include "base/utf8.h"
#include "policy/kinds.h"

/* The character at the limit may have begun in an earlier write; then it is finished. */
static size_t part_that_fits(const Spool *spool, const char *bytes, size_t length)
{
    size_t room = spool->size < spool->limit ? (size_t)(spool->limit - spool->size) : 0;
    size_t whole = utf8_whole_length(bytes, room), remains = utf8_leading_remains(bytes, length);
    return whole > remains ? whole : remains;
}

void spool_write(Spool *spool, const char *bytes, size_t length)
{
    if (spool->problem || length == 0)
        return;
    bool overflows = (int64_t)length > spool->limit - spool->size;
    size_t part = overflows ? part_that_fits(spool, bytes, length) : length;
    spool->size += (int64_t)part;
    if (!write_all(spool->fd, bytes, part)) {
        spool->problem = text_format("%s is incomplete: %s", spool->name, strerror(errno));
    } else if (overflows) {
        const char *limit = size_show(spool->limit);
        const char *marker =
            text_format("\n[cordon: the spool is cut at its limit of %s]\n", limit);
        write_all(spool->fd, marker, strlen(marker));
        spool->problem = text_format("%s is cut at its limit of %s; --spool-limit raises that",
                                     spool->name, limit);
    }
}
