#include "monitor/writes/originals.h"

#include <sys/mman.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/warning.h"
#include "monitor/writes/held_file.h"
#include "monitor/writes/lost_writes.h"
#include "policy/grant/judge.h"

enum { MOST_FILES = 32, MOST_BYTES = 16 << 20 };

/* From the last, because an output usually follows its inputs. */
Originals originals_take(const Grant *grant)
{
    Originals originals = {0};
    off_t room = MOST_BYTES;
    for (size_t i = grant->asked.fs.count; i-- && originals.count < MOST_FILES;) {
        const Entry *rule = &grant->asked.fs.at[i];
        struct stat info;
        if (!rule->is_argument || !S_ISREG(rule->type) ||
            !grant_judge(grant, BY_COMMAND, OP_EDIT, rule->text, false).allowed)
            continue;
        AUTO_FD file = contents_open(AT_FDCWD, rule->text, S_IFREG);
        if (file < 0 || fstat(file, &info) < 0 || !info.st_size || info.st_size > room)
            continue;
        AUTO_FD copy = memfd_create("original", MFD_CLOEXEC);
        if (copy < 0 || !contents_copy(file, copy) || lseek(copy, 0, SEEK_SET) < 0)
            continue;
        room -= info.st_size;
        PUSH(originals, (Original){rule->text, fd_take(&copy)});
    }
    return originals;
}

void originals_keep_changed(Originals originals, const Grant *grant, const Changes *staged)
{
    EACH (original, originals) {
        AUTO_FD now = open_without_links(AT_FDCWD, original->path, O_PATH, 0);
        bool is_staged = false;
        EACH (change, *staged)
            is_staged |= text_equal(change->path, original->path);
        if (!is_staged && held_file_same_contents(original->copy, now))
            continue;
        const char *kept = lost_writes_keep(original->copy, path_name(original->path));
        warning("%s was changed, perhaps from that empty input; what it held is %s%s",
                places_shorten(&grant->places, original->path),
                kept ? "kept as " : "lost: ", kept ? kept : error_message());
    }
}
