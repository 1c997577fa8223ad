#include "monitor/tools/access.h"

#include "base/fd.h"
#include "policy/keys/kinds.h"

/* The view knows how much of the skill's folder is readable; its baseline is only for commands. */
static void add_skill(const Grant *grant, Entries *rules)
{
    const char *folder = grant->skill.folder;
    Entry whole = {.text = folder, .spelled = folder, .type = S_IFDIR};
    whole.ops = rules_ops_at(grant->view, folder) & OPS_READING;
    PUSH(*rules, whole);
    EACH (rule, grant->view)
        if (path_within(rule->text, folder))
            PUSH(*rules, *rule);
}

void access_prepare(Tool *tool)
{
    Entries rules = list_concat(tool->grant->granted.fs, (Entries){0});
    if (tool->grant->skill.folder)
        add_skill(tool->grant, &rules);
    tool->rules = rules_normalise(rules);
    tool->confined = tool->grant->allowed.mode != MODE_OFF;
}

static Subject spell(const Tool *tool, const char *verb)
{
    const Places *places = &tool->grant->places;
    const char *written = tool->request.path,
               *inside = grant_inside(tool->grant, places->workspace);
    const char *spelled = path_within(written, "~") ? places_expand(places, written)
                                                    : path_join(places->cwd, written);
    /* Commands print paths as they see them, under `workspace_at`. */
    if (*written == '/' && path_within(written, inside) && !path_within(written, places->workspace))
        spelled = text_format("%s/%s", places->workspace, path_relative(written, inside));
    return (Subject){verb, written, spelled};
}

Subject access_locate(const Tool *tool, const char *verb)
{
    Subject subject = spell(tool, verb);
    subject.found = resolve(subject.spelled);
    return subject;
}

Subject access_locate_name(const Tool *tool, const char *verb)
{
    Subject subject = spell(tool, verb);
    const char *name = path_name(subject.spelled);
    if (!*name || text_equal(name, ".") || text_equal(name, ".."))
        return access_locate(tool, verb);
    struct stat info;
    subject.found = resolve(path_parent(subject.spelled));
    subject.found.real = path_join(subject.found.real, name);
    subject.found.type = lstat(subject.found.real, &info) == 0 ? info.st_mode & S_IFMT : 0;
    return subject;
}

unsigned access_ops(const Tool *tool, const char *real)
{
    return tool->confined ? rules_ops_at(tool->rules, real) : OPS_ALL;
}

/* A command gets a /proc of its own. The host's holds other processes' arguments and variables. */
static bool is_host_process_data(const char *real)
{
    return path_within(real, "/proc");
}

bool access_hides(const Tool *tool, const char *real, bool is_folder)
{
    if (!tool->confined)
        return false;
    const Guard *guard = grant_guard_over(tool->grant, real);
    return (guard && guard->is_hidden) || is_host_process_data(real) ||
           globs_judge(&tool->grant->globs, real, is_folder, NULL) == VERDICT_DENIED;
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

static const char *barred_name(const Tool *tool, const char *path, bool is_folder, Operation op)
{
    const char *glob;
    Verdict verdict = globs_judge(&tool->grant->globs, path, is_folder, &glob);
    if (verdict == VERDICT_DENIED)
        return text_format("it matches deny: %s", glob);
    if (verdict == VERDICT_PROTECTED && op & OPS_WRITING)
        return text_format("it matches protect: %s", glob);
    return NULL;
}

/* Globs hold for the names on the way as well as for the real path. */
static const char *barred_way(const Tool *tool, const Subject *subject, Operation op)
{
    const char *reason = detour(tool, subject->spelled);
    if (!reason)
        reason = barred_name(tool, path_normalise(subject->spelled), op == OP_LIST, op);
    EACH (link, subject->found.links)
        reason = reason ? reason : barred_name(tool, link->path, true, op);
    if (!reason && is_host_process_data(subject->found.real))
        return "the host's /proc is never granted";
    return reason;
}

/* A file or link named .git would lead git away from the protected .git/hooks. */
static bool redirects_glob(const Globs *globs, const char *real)
{
    EACH (link, globs->links)
        if (text_equal(link->path, real))
            return true;
    GlobState *state = arena_alloc(globs_state_size(globs) * sizeof *state);
    Strings names = path_components(real);
    globs_start(globs, state);
    for (size_t depth = 0; depth < names.count; depth++)
        globs_step(globs, state, depth, names.at[depth], true, state);
    return globs_pass_through(globs, state, names.count);
}

/* What is at the path plays no part until the grant is known to reach it. */
static const char *refusal(const Tool *tool, const Subject *subject, Operation op)
{
    const Resolved *found = &subject->found;
    const char *reason = barred_way(tool, subject, op);
    if (reason)
        return reason;
    Answer answer = grant_judge(tool->grant, tool->rules, op, found->real, op == OP_LIST);
    if (answer.allowed && S_ISDIR(found->type))
        answer = grant_judge(tool->grant, tool->rules, op, found->real, true);
    if (!answer.allowed)
        return answer.reason;
    if (op & OPS_WRITING && !S_ISDIR(found->type) &&
        redirects_glob(&tool->grant->globs, found->real))
        return "a deny or protect glob passes through this name";
    return NULL;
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
    return conclude(subject, barred_way(tool, subject, OP_LIST));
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
