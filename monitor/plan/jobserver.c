#include "monitor/plan/jobserver.h"

#include <limits.h>

#include "base/fd.h"
#include "ipc/standby.h"
#include "policy/keys/lists.h"

/* make names the descriptors also in recipes for which it has closed them. cordon's own, which
 * could have taken the numbers, are all close-on-exec. */
static bool is_inherited_end(long fd, int wrong_mode, struct stat *info)
{
    return fd > STDERR_FILENO && fd <= INT_MAX && fcntl((int)fd, F_GETFD) == 0 &&
           (fcntl((int)fd, F_GETFL) & O_ACCMODE) != wrong_mode && fstat((int)fd, info) == 0 &&
           S_ISFIFO(info->st_mode);
}

static bool find_pipe(const char *value, int ends[2])
{
    char *rest;
    struct stat in, out;
    long reading = strtol(value, &rest, 10),
         writing = *rest == ',' ? strtol(rest + 1, NULL, 10) : -1;
    ends[0] = (int)reading;
    ends[1] = (int)writing;
    return is_inherited_end(reading, O_WRONLY, &in) && is_inherited_end(writing, O_RDONLY, &out) &&
           in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

/* Since make 4.4. Its path is not in the sandbox, and every client also takes descriptors. */
static bool open_fifo(const char *path, int ends[2])
{
    struct stat info;
    if (lstat(path, &info) < 0 || !S_ISFIFO(info.st_mode) || info.st_uid != geteuid())
        return false;
    AUTO_FD reading = open(path, O_RDWR | O_NOFOLLOW | O_NOCTTY);
    AUTO_FD writing = is_inherited_end(reading, O_WRONLY, &info) ? dup(reading) : -1;
    if (writing < 0)
        return false;
    standby_dismiss();
    ends[0] = fd_take(&reading);
    ends[1] = fd_take(&writing);
    return true;
}

static bool find_ends(const char *word, int ends[2])
{
    const char *value = strchr(word, '=') + 1;
    return text_starts(value, "fifo:") ? open_fifo(value + strlen("fifo:"), ends)
                                       : find_pipe(value, ends);
}

static void keep(Descriptors *all, const int ends[2])
{
    Descriptors kept = {0};
    EACH (fd, *all)
        if (*fd != ends[0] && *fd != ends[1])
            PUSH(kept, *fd);
    PUSH(kept, ends[0]);
    PUSH(kept, ends[1]);
    *all = kept;
}

void jobserver_share(const Grant *grant, Descriptors *kept, Strings *variables)
{
    const char *flags = getenv("MAKEFLAGS"), *named = NULL, *jobs = "-j";
    if (!flags || !grant->confined)
        return;
    Strings words = text_split(flags, " ");
    for (size_t i = 0; i < words.count && !text_equal(words.at[i], "--"); i++) {
        const char *word = words.at[i];
        if (text_starts(word, "--jobserver-auth=") || text_starts(word, "--jobserver-fds="))
            named = word;
        else if (text_starts(word, "-j") && !word[2 + strspn(word + 2, "0123456789")])
            jobs = word;
    }
    int ends[2];
    if (!named || !find_ends(named, ends))
        return;
    keep(kept, ends);
    const char *own = text_format("%.*s=%d,%d", (int)strcspn(named, "="), named, ends[0], ends[1]);
    const char *at = strstr(flags, named);
    /* The rest holds the variables of make's command line, and so takes a grant. */
    if (list_covers(key_named("env"), grant->granted.env, &(Entry){.text = "MAKEFLAGS"}))
        PUSH(*variables,
             text_format("MAKEFLAGS=%.*s%s%s", (int)(at - flags), flags, own, at + strlen(named)));
    else
        PUSH(*variables, text_format("MAKEFLAGS= %s %s", jobs, own));
}
