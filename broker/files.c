#include "broker/files.h"

#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "broker/acts.h"
#include "broker/held.h"
#include "broker/interruptions.h"
#include "broker/private.h"
#include "broker/scripts.h"
#include "broker/system_files.h"
#include "broker/terminals.h"

typedef enum {
    LOOK,
    READLINK,
    ACCESS,
    EXECUTE,
    OPEN,
    TRUNCATE,
    MKDIR,
    MKNOD,
    SYMLINK,
    REMOVE,
    RENAME,
    LINK
} Purpose;

/* Arguments count from 1 here, so that 0 means none. */
typedef struct {
    int number;
    Purpose kind;
    struct {
        int folder, path;
    } operands[2];
    int flags, implied_flags;
} Row;

/* With `handlers`, the calls of profiles/syscalls/landlock_only_files.list. */
static const Row rows[] = {
    {SYS_openat, OPEN, {{1, 2}}, 3},
    {SYS_newfstatat, LOOK, {{1, 2}}, 4},
    {SYS_statx, LOOK, {{1, 2}}, 3},
    {SYS_readlinkat, READLINK, {{1, 2}}, 0, AT_SYMLINK_NOFOLLOW},
    {SYS_faccessat, ACCESS, {{1, 2}}},
    {SYS_faccessat2, ACCESS, {{1, 2}}, 4},
    {SYS_chdir, LOOK, {{0, 1}}},
    {SYS_statfs, LOOK, {{0, 1}}},
    {SYS_getxattr, LOOK, {{0, 1}}},
    {SYS_lgetxattr, LOOK, {{0, 1}}, 0, AT_SYMLINK_NOFOLLOW},
    {SYS_listxattr, LOOK, {{0, 1}}},
    {SYS_llistxattr, LOOK, {{0, 1}}, 0, AT_SYMLINK_NOFOLLOW},
    {SYS_inotify_add_watch, LOOK, {{0, 2}}},
    {SYS_execve, EXECUTE, {{0, 1}}},
    {SYS_execveat, EXECUTE, {{1, 2}}, 5},
    {SYS_truncate, TRUNCATE, {{0, 1}}},
    {SYS_mkdirat, MKDIR, {{1, 2}}},
    {SYS_mknodat, MKNOD, {{1, 2}}},
    {SYS_symlinkat, SYMLINK, {{2, 3}}},
    {SYS_unlinkat, REMOVE, {{1, 2}}, 3},
    {SYS_renameat, RENAME, {{1, 2}, {3, 4}}},
    {SYS_renameat2, RENAME, {{1, 2}, {3, 4}}, 5},
    {SYS_linkat, LINK, {{1, 2}, {3, 4}}, 5},
#ifdef SYS_open
    {SYS_open, OPEN, {{0, 1}}, 2},
    {SYS_creat, OPEN, {{0, 1}}, 0, O_WRONLY | O_CREAT | O_TRUNC},
    {SYS_stat, LOOK, {{0, 1}}},
    {SYS_lstat, LOOK, {{0, 1}}, 0, AT_SYMLINK_NOFOLLOW},
    {SYS_readlink, READLINK, {{0, 1}}, 0, AT_SYMLINK_NOFOLLOW},
    {SYS_access, ACCESS, {{0, 1}}},
    {SYS_mkdir, MKDIR, {{0, 1}}},
    {SYS_mknod, MKNOD, {{0, 1}}},
    {SYS_symlink, SYMLINK, {{0, 2}}},
    {SYS_unlink, REMOVE, {{0, 1}}},
    {SYS_rmdir, REMOVE, {{0, 1}}, 0, AT_REMOVEDIR},
    {SYS_rename, RENAME, {{0, 1}, {0, 2}}},
    {SYS_link, LINK, {{0, 1}, {0, 2}}},
#endif
};

static int (*const acts[])(const Act *act) = {
    [TRUNCATE] = act_truncate, [MKDIR] = act_mkdir,   [MKNOD] = act_mknod, [SYMLINK] = act_symlink,
    [REMOVE] = act_remove,     [RENAME] = act_rename, [LINK] = act_link,
};

typedef struct {
    const Row *row; /* NULL for a call that takes no path */
    Act act;
    size_t count; /* of paths */
    char texts[2][PATH_MAX];
    int unread; /* the errno, if they could not be read */
    bool opens, changes;
    bool uses;         /* it changes something, or may give the caller a folder to start from */
    bool must_be_made; /* the command's rules would not be right */
} Trapped;

static BrokeredFiles plan;
static Trapped current;
static bool has_moved_any;

bool files_begin(const SandboxSpec *sandbox)
{
    Wire wire = WIRE_READING((Buffer *)&sandbox->brokered_files);
    wire_brokered_files(&wire, &plan);
    if (!wire_is_done(&wire))
        return fail("the sandbox's specification is damaged");
    terminals_begin();
    system_files_begin(&plan);
    return held_begin(sandbox, &plan) && private_begin(&plan, sandbox->cwd);
}

static uint64_t argument(const Call *call, int position, int otherwise)
{
    return position ? call->arguments[position - 1] : (uint64_t)otherwise;
}

static Ending ending_of(const Trapped *trapped, size_t operand)
{
    int flags = trapped->act.flags;
    switch (trapped->row->kind) {
    case LOOK:
    case READLINK:
    case ACCESS:
    case EXECUTE:
    case TRUNCATE:
        return flags & AT_SYMLINK_NOFOLLOW ? END_UNFOLLOWED : END_FOLLOWED;
    case OPEN:
        return flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL) ? END_UNFOLLOWED
                                                                         : END_FOLLOWED;
    case LINK:
        return operand ? END_ENTRY : flags & AT_SYMLINK_FOLLOW ? END_FOLLOWED : END_UNFOLLOWED;
    default:
        return END_ENTRY;
    }
}

static bool read_paths(Trapped *trapped)
{
    const Call *call = trapped->act.call;
    for (size_t i = 0; i < trapped->count; i++) {
        if (!call_peek_text(call, argument(call, trapped->row->operands[i].path, 0),
                            trapped->texts[i], PATH_MAX))
            return false;
        bool may_be_empty = (trapped->row->kind == LINK || trapped->row->kind == EXECUTE) && !i &&
                            trapped->act.flags & AT_EMPTY_PATH;
        if (!*trapped->texts[i] && !may_be_empty)
            return errno = ENOENT, false;
    }
    return true;
}

/* What a call that is going to continue asks about, if that may be held back. This is for the errno
 * alone: monitor/plan/brokered_files.c keeps denied programs out of the rules. */
static unsigned asked_op(const Trapped *trapped)
{
    int mode = trapped->row->kind == ACCESS ? (int)*trapped->act.values : 0;
    if (mode & W_OK && plan.anchors.count)
        return OP_EDIT;
    return (mode || trapped->row->kind == EXECUTE) && plan.judges_reads ? OP_READ : 0;
}

static bool only_reads(const Trapped *trapped)
{
    return !trapped->changes && !(trapped->row->kind == ACCESS && *trapped->act.values & W_OK);
}

static bool may_look_missing(const Trapped *trapped)
{
    return !trapped->changes && system_file_may_look_missing(*trapped->texts);
}

static bool may_tell_real_name(const Trapped *trapped)
{
    return trapped->row->kind == READLINK && text_starts(*trapped->texts, "/proc/") &&
           private_links_matter(false);
}

static bool needs_lookup(const Trapped *trapped)
{
    return trapped->must_be_made || (trapped->changes && plan.roots.count) || asked_op(trapped) ||
           (trapped->row->kind == EXECUTE && has_moved_any) || may_look_missing(trapped) ||
           may_tell_real_name(trapped) ||
           (trapped->opens && terminals_may_be_named(*trapped->texts)) ||
           private_may_be_entered(trapped->texts[0]) ||
           private_may_be_entered(trapped->texts[trapped->count - 1]);
}

static int start_of(const Trapped *trapped, size_t operand)
{
    return (int)argument(trapped->act.call, trapped->row->operands[operand].folder, AT_FDCWD);
}

static bool meets_link(const Trapped *trapped)
{
    for (size_t i = 0; i < trapped->count; i++)
        if (lookup_meets_link(trapped->act.call, start_of(trapped, i), trapped->texts[i],
                              ending_of(trapped, i)))
            return true;
    return false;
}

static bool look_up(Trapped *trapped)
{
    const Call *call = trapped->act.call;
    for (size_t i = 0; i < trapped->count; i++)
        if (!(trapped->changes ? lookup_as_caller
                               : lookup_existing)(call, start_of(trapped, i), trapped->texts[i],
                                                  ending_of(trapped, i), &trapped->act.at[i]))
            return false;
    return true;
}

static int open_found(Trapped *trapped)
{
    Act *act = &trapped->act;
    int result = act_open(act, (mode_t)act->values[trapped->row->flags != 0]);
    if (result != -EEXIST || act->flags & O_EXCL)
        return result;
    found_close(act->at); /* another program has made it since it was looked up */
    return look_up(trapped) ? act_open(act, (mode_t)act->values[trapped->row->flags != 0]) : -errno;
}

static int repeat_if_moved(const Trapped *trapped)
{
    const Act *act = &trapped->act;
    Rewrite rewrite = rewrite_begin(act->call);
    bool is_script = trapped->row->number == SYS_execve && has_moved_any &&
                     scripts_rewrite(act->call, act->at, *trapped->texts, 0, &rewrite);
    for (size_t i = 0; i < trapped->count && !is_script; i++) {
        const char *real = act->at[i].is_moved ? found_spelling(&act->at[i]) : NULL;
        if (real)
            rewrite_argument(&rewrite, trapped->row->operands[i].path - 1, real, strlen(real) + 1);
    }
    return rewrite.moved ? rewrite_call(act->call, &rewrite) : CALL_CONTINUES;
}

/* cp refuses a file whose stat is not that of what it has opened. */
static int turn_to_made_up(const Trapped *trapped, const char *path)
{
    const Act *act = &trapped->act;
    if (!trapped->opens) {
        Rewrite rewrite = rewrite_begin(act->call);
        rewrite_argument(&rewrite, trapped->row->operands->path - 1, path, strlen(path) + 1);
        return rewrite_call(act->call, &rewrite);
    }
    AUTO_FD file = open(path, O_RDONLY | O_CLOEXEC | (act->flags & O_DIRECTORY));
    return file < 0 ? -errno : call_answer_with_descriptor(act->call, file, act->flags & O_CLOEXEC);
}

static int settle(Trapped *trapped)
{
    const Found *first = trapped->act.at, *last = first + trapped->count - 1;
    if (trapped->unread)
        return trapped->must_be_made ? -trapped->unread : CALL_CONTINUES;
    const char *made_up =
        only_reads(trapped)
            ? system_file_made_up(trapped->act.call, start_of(trapped, 0), *trapped->texts)
            : NULL;
    if (made_up)
        return turn_to_made_up(trapped, made_up);
    if (!needs_lookup(trapped) && !(private_links_matter(trapped->uses) && meets_link(trapped)))
        return CALL_CONTINUES;
    bool is_found = look_up(trapped), is_moved = first->is_moved || last->is_moved;
    has_moved_any |= is_moved;
    if (is_moved && trapped->uses)
        private_note_use();
    if (!is_found)
        return trapped->must_be_made || is_moved ? -errno : CALL_CONTINUES;
    if (may_look_missing(trapped) && system_file_looks_missing(first))
        return -ENOENT;
    if (!call_is_waiting(trapped->act.call))
        return -ESRCH;
    if (may_tell_real_name(trapped) && !is_moved)
        return private_tell_link(trapped->act.call, first->file, trapped->act.values[0],
                                 (int)trapped->act.values[1]);
    bool is_held = trapped->changes && (held_root(first->path) || held_root(last->path));
    if (trapped->opens && (is_held || trapped->must_be_made || terminals_include(first)))
        return open_found(trapped);
    if (is_held)
        return acts[trapped->row->kind](&trapped->act);
    if (asked_op(trapped) &&
        (errno = held_refusal(asked_op(trapped), first->path, S_ISDIR(first->info.st_mode))))
        return -errno;
    return repeat_if_moved(trapped);
}

static const Row *row_of(int number)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if (rows[i].number == number)
            return &rows[i];
    return NULL;
}

bool files_glance(const Call *call, int number)
{
    const Row *row = current.row = row_of(number);
    if (!row)
        return false;
    int flags = (int)argument(call, row->flags, row->implied_flags);
    current.count = row->operands[1].path ? 2 : 1;
    current.act = (Act){call,
                        {NOTHING_FOUND, NOTHING_FOUND},
                        call->arguments + row->operands[current.count - 1].path,
                        flags};
    current.opens = row->kind == OPEN && !(flags & O_PATH);
    current.changes =
        row->kind > OPEN || (current.opens && flags & (O_ACCMODE | O_CREAT | O_TRUNC));
    current.uses = current.changes || number == SYS_chdir ||
                   (row->kind == OPEN && flags & (O_DIRECTORY | O_PATH));
    current.must_be_made = current.opens && plan.judges_reads && (flags & O_ACCMODE) != O_WRONLY;
    if (row->kind == SYMLINK && call_peek_text(call, *call->arguments, *current.texts, PATH_MAX))
        private_note_link(*current.texts);
    current.unread = read_paths(&current) ? 0 : errno;
    return !current.unread && !needs_lookup(&current) &&
           !system_file_may_be_made_up(*current.texts) && !private_links_matter(current.uses);
}

/* TIOCGPTPEER. */
static int open_peer(const Call *call)
{
    const char *path = terminals_peer(call);
    AUTO_FOUND(peer);
    if (!path || !lookup_existing(call, AT_FDCWD, path, END_FOLLOWED, &peer) ||
        !terminals_include(&peer))
        return CALL_CONTINUES;
    return act_open(&(Act){call, {peer}, .flags = (int)call->arguments[2]}, 0);
}

/* What the broker does for a process would escape rules that the process takes on later. */
static int refuse_landlock(const Call *)
{
    return plan.roots.count || plan.judges_reads ? -EOPNOTSUPP : CALL_CONTINUES;
}

/* The broker could not serve an undumpable process, such as gpg-agent would be. */
static int stay_dumpable(const Call *)
{
    return 0;
}

static const struct {
    int number;
    int (*handle)(const Call *call);
} handlers[] = {
    {SYS_getcwd, private_tell_cwd},
    {SYS_ioctl, open_peer},
    {SYS_prctl, stay_dumpable},
    {SYS_rt_sigaction, interruptions_note_handler},
    {SYS_landlock_create_ruleset, refuse_landlock},
    {SYS_landlock_restrict_self, refuse_landlock},
};

int files_handle(const Call *call, int number)
{
    if (current.row) {
        int result = settle(&current);
        found_close(&current.act.at[0]);
        found_close(&current.act.at[1]);
        return result;
    }
    for (size_t i = 0; i < COUNT(handlers); i++)
        if (handlers[i].number == number)
            return handlers[i].handle(call);
    return -ENOSYS;
}
