#include "monitor/tools/access.h"

#include "base/fd.h"
#include "policy/grant/judge.h"

void access_prepare(Tool *tool)
{
    tool->folders = private_folders_of(tool->grant, tool->scratch);
    tool->rules = tool->grant->tool_view;
    tool->confined = tool->grant->allowed.mode != MODE_OFF;
}

static Subject spell(const Tool *tool, const char *verb)
{
    const Places *places = &tool->grant->places;
    const char *written = tool->request.path;
    const char *spelled = path_within(written, "~") ? places_expand(places, written)
                                                    : path_join(places->cwd, written);
    /* Commands print paths as they see them, under `workspace_at`. */
    if (*written == '/' && !path_within(written, places->workspace))
        spelled = grant_on_host(tool->grant, written);
    const char *private = private_folders_locate(tool->folders, tool->grant, written);
    return (Subject){verb, written, private ? private : spelled};
}

/* A link that a command made to /tmp or the home means the session's. */
static Resolved resolve_as_command(const Tool *tool, const char *path)
{
    enum { MOST_LINKS = 40 };
    Resolved found = resolve(path);
    for (size_t known = 0; found.links.count > known && known < MOST_LINKS;) {
        if (private_folders_find(tool->folders, found.real) ||
            path_within(found.real, resolve(tool->grant->places.state).real) ||
            !(path = private_folders_locate(tool->folders, tool->grant, found.real)))
            break;
        Links links = found.links;
        known = links.count;
        found = resolve(path);
        EACH (link, found.links)
            PUSH(links, *link);
        found.links = links;
    }
    return found;
}

Subject access_locate(const Tool *tool, const char *verb)
{
    Subject subject = spell(tool, verb);
    subject.found = resolve_as_command(tool, subject.spelled);
    return subject;
}

Subject access_locate_name(const Tool *tool, const char *verb)
{
    Subject subject = spell(tool, verb);
    const char *name = path_name(subject.spelled);
    if (!*name || text_equal(name, ".") || text_equal(name, ".."))
        return access_locate(tool, verb);
    struct stat info;
    subject.found = resolve_as_command(tool, path_parent(subject.spelled));
    subject.found.real = path_join(subject.found.real, name);
    subject.found.type = lstat(subject.found.real, &info) == 0 ? info.st_mode & S_IFMT : 0;
    return subject;
}

unsigned access_ops(const Tool *tool, const char *real)
{
    return tool->confined && !private_folders_find(tool->folders, real)
               ? rules_ops_at(tool->rules, real)
               : OPS_ALL;
}

bool access_hides(const Tool *tool, const char *real, bool is_folder)
{
    return tool->confined && !private_folders_find(tool->folders, real) &&
           grant_hides_from_tools(tool->grant, real, is_folder);
}

/* Else "elsewhere/../project/file" would tell whether `elsewhere` exists. */
static const char *detour(const Tool *tool, const char *spelled)
{
    for (const char *up = spelled; (up = strstr(up, "/..")); up++) {
        if (up[3] && up[3] != '/')
            continue;
        const char *real = resolve(text_copy(spelled, (size_t)(up - spelled) + 1)).real;
        bool is_known = access_ops(tool, real) || rules_ops_below(tool->rules, real) ||
                        path_within(tool->grant->places.cwd, real);
        if (!is_known || access_hides(tool, real, true))
            return "it passes through a folder outside the grant";
    }
    return NULL;
}

/* Globs hold for the names on the way as well as for the real path. */
static const char *refusal_on_way(const Tool *tool, const Subject *subject, Operation op)
{
    const char *reason = detour(tool, subject->spelled);
    if (!reason)
        reason =
            grant_glob_refusal(tool->grant, op, path_normalise(subject->spelled), op == OP_LIST);
    EACH (link, subject->found.links)
        reason = reason ? reason : grant_glob_refusal(tool->grant, op, link->path, true);
    return reason;
}

/* What is at the path plays no part until the grant is known to reach it. */
static const char *refusal(const Tool *tool, const Subject *subject, Operation op)
{
    const Resolved *found = &subject->found;
    const char *reason = refusal_on_way(tool, subject, op);
    if (reason)
        return reason;
    if (private_folders_find(tool->folders,
                             op == OP_DELETE ? path_parent(found->real) : found->real))
        return NULL;
    Answer answer = grant_judge(tool->grant, BY_FILE_TOOL, op, found->real, op == OP_LIST);
    if ((answer.allowed || answer.needs_folder) && S_ISDIR(found->type))
        answer = grant_judge(tool->grant, BY_FILE_TOOL, op, found->real, true);
    return answer.allowed ? NULL : answer.reason;
}

static bool conclude(const Subject *subject, const char *refused)
{
    if (refused)
        return fail_with(EXIT_REFUSED, "refused to %s %s: %s", subject->verb, subject->written,
                         refused);
    return !subject->found.problem || subject_fail(subject, subject->found.problem);
}

bool access_check(const Tool *tool, const Subject *subject, Operation op)
{
    return conclude(subject, tool->confined ? refusal(tool, subject, op) : NULL);
}

bool access_check_walk(Tool *tool, const Subject *subject)
{
    const char *real = subject->found.real;
    bool leads_to_grant =
        !(access_ops(tool, real) & OP_LIST) && path_within(real, tool->grant->places.workspace) &&
        rules_ops_below(tool->rules, real) & OPS_READING && !access_hides(tool, real, true);
    if (!leads_to_grant)
        return access_check(tool, subject, OP_LIST);
    PUSH(tool->notes, text_format("only the granted paths in %s are covered", subject->written));
    return conclude(subject, refusal_on_way(tool, subject, OP_LIST));
}

bool subject_fail(const Subject *subject, const char *reason)
{
    return fail("cannot %s %s: %s", subject->verb, subject->written, reason);
}

bool subject_fail_errno(const Subject *subject)
{
    if (errno == ELOOP)
        return conclude(subject, "a link took the place of a checked path");
    return subject_fail(subject, errno == ENOENT ? "it does not exist" : strerror(errno));
}

const char *file_type_name(mode_t mode)
{
    return S_ISREG(mode)    ? "file"
           : S_ISDIR(mode)  ? "folder"
           : S_ISLNK(mode)  ? "link"
           : S_ISFIFO(mode) ? "fifo"
           : S_ISSOCK(mode) ? "socket"
                            : "device";
}

bool subject_is_file(const Subject *subject, mode_t mode)
{
    if (!mode)
        return subject_fail(subject, "it does not exist");
    return S_ISREG(mode) ||
           subject_fail(subject, text_format("it is a %s, not a file", file_type_name(mode)));
}

int subject_open(const Subject *subject, int folder, const char *path, int flags, struct stat *info)
{
    AUTO_FD fd = open_without_links(folder, path, flags | O_NONBLOCK | O_NOCTTY, 0);
    if (fd < 0 || fstat(fd, info) < 0) {
        subject_fail_errno(subject);
        return -1;
    }
    return subject_is_file(subject, info->st_mode) ? fd_take(&fd) : -1;
}
