#include "monitor/run/output_file.h"

#include "base/contents.h"
#include "base/fd.h"
#include "base/replace.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/sessions/member.h"

enum { FLAGS = O_WRONLY | O_CREAT | O_NOCTTY | O_NONBLOCK | O_CLOEXEC };

/* The command chooses what goes into the file, so the working tree may not choose the file. */
static const Link *redirection(const Resolved *resolved, const char *spelled, const char *workspace)
{
    if (text_equal(workspace, "/"))
        return NULL;
    const char *last = path_join(resolve(path_parent(spelled)).real, path_name(spelled));
    EACH (link, resolved->links)
        if (path_within(link->path, workspace) && text_equal(link->path, last))
            return link;
    return resolved_escape(resolved, workspace);
}

static bool open_named(const Options *options, const char *flag, const char *written,
                       OutputFile *file)
{
    Places places;
    struct stat info;
    if (!places_find(NULL, options->request.workspace, NULL, &places))
        return false;
    const char *spelled = places_expand(&places, written);
    if (fd_named(spelled) >= 0) {
        file->fd = fd_borrow(fd_named(spelled), O_WRONLY);
        return file->fd >= 0 || fail("--%s: %s is not open for writing", flag, written);
    }
    Resolved resolved = resolve(spelled);
    const Link *link = redirection(&resolved, spelled, places.workspace);
    if (link) {
        file->drop =
            (Drop){flag, written,
                   text_format("the link %s leads to %s; if that is meant, name the real path",
                               places_shorten(&places, link->path), resolved.real)};
        return true;
    }
    file->fd = open_without_links(AT_FDCWD, resolved.real, FLAGS | O_TRUNC, 0666);
    if (file->fd < 0 || fstat(file->fd, &info) < 0)
        return fail_errno("--%s: cannot open %s", flag, written);
    file->path = S_ISREG(info.st_mode) ? resolved.real : NULL;
    return true;
}

/* It is the caller's own, so a session does not stage it. */
bool output_file_open(const Options *options, const char *flag, const char *written,
                      OutputFile *file)
{
    *file = (OutputFile){.fd = -1};
    return !written ||
           (member_step_out() && open_named(options, flag, written, file) && member_step_in());
}

static bool take_name_back(OutputFile *file)
{
    const char *name = path_name(file->path);
    const char *aside = text_format("%.200s.kept-%s", name, random_name(6));
    AUTO_FD folder = open_or_make_folder(path_parent(file->path), 0777);
    AUTO_FD lost = open(text_format("/proc/self/fd/%d", file->fd), O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return false;
    if (rename_to_free_name(folder, name, aside))
        warning("something else took the place of %s during the run; it is kept beside it, as %s",
                file->path, aside);
    fd_close(&file->fd);
    file->fd = openat(folder, name, FLAGS | O_EXCL, 0666);
    return file->fd >= 0 && lost >= 0 && contents_copy(lost, file->fd) &&
           lseek(file->fd, 0, SEEK_SET) == 0;
}

static bool reclaim(OutputFile *file)
{
    Stamp held, named;
    if (stamp_at(file->fd, "", &held) && stamp_path(file->path, &named) &&
        stamp_same_object(&held, &named))
        return true;
    return take_name_back(file) ||
           fail_errno("%s was removed or replaced during the run, and cannot be made again",
                      file->path);
}

bool output_file_reclaim(OutputFile *file)
{
    return !file->path || (member_step_out() && reclaim(file) && member_step_in());
}

bool output_file_fill(const OutputFile *file, const char *text)
{
    return ((!file->path || ftruncate(file->fd, 0) == 0) &&
            write_all(file->fd, text, strlen(text))) ||
           fail_errno("cannot write the report");
}
