/* The input is a program, three bytes a step, that builds a real tree and an overlay's upper folder
 * over it, changes the real tree from outside, and may damage the journal. The changes are then
 * collected, and committed or discarded. All of it happens in a scratch folder. */
#include <stdio.h>
#include <sys/xattr.h>

#include "base/contents.h"
#include "base/replace.h"
#include "base/tree.h"
#include "monitor/staging/collect.h"
#include "monitor/staging/commit.h"
#include "policy/grant/decide.h"
#include "tests/fuzz/targets.h"

enum { STEP_SIZE = 3, MOST_STEPS = 40 };
typedef enum { IN_REAL, IN_UPPER, DURING_RUN, AFTER_RUN, IN_JOURNAL, TIMES } Time;

typedef struct {
    const unsigned char *program;
    size_t steps;
    const char *real, *upper;
    Strings tokens; /* that were written from outside */
    bool was_disturbed, was_damaged;
} Trial;

static char scratch[] = "/dev/shm/cordon-fuzz-XXXXXX";

static void remove_scratch(void)
{
    tree_remove(AT_FDCWD, scratch);
}

static void ignore_line(const char *)
{
}

static void set_up_once(void)
{
    if (!text_ends(scratch, "XXXXXX"))
        return;
    require(mkdtemp(scratch) && atexit(remove_scratch) == 0 &&
                setenv("XDG_STATE_HOME", scratch, 1) == 0 &&
                setenv("XDG_CONFIG_HOME", scratch, 1) == 0,
            "a scratch folder can be made");
    say_through(ignore_line);
}

/* Up to three levels of three names. */
static const char *path_from(const char *root, unsigned bits)
{
    do
        root = text_format("%s/%c", root, 'a' + (bits & 3) % 3);
    while ((bits >>= 2) & 3 && (bits &= 15));
    return root;
}

static void make_entry(Trial *trial, Time time, const unsigned char *step)
{
    const char *path = path_from(time == IN_UPPER ? trial->upper : trial->real, step[1]);
    const char *name = path_name(path), *text = text_format("%u", step[2] >> 6);
    AUTO_FD folder = open_parent_without_links(path);
    bool is_outside = time == DURING_RUN || time == AFTER_RUN;
    if (is_outside)
        text = text_format("<outside %td>", step - trial->program);
    mode_t mode = step[2] & 8 ? 0755 : 0700;
    AUTO_FD file =
        (step[2] & 7) > 2
            ? -1
            : openat(folder, name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK, mode);
    if (file >= 0 && write_all(file, text, strlen(text)) && is_outside)
        PUSH(trial->tokens, text);
    if ((step[2] & 7) == 3 || (step[2] & 7) == 4)
        mkdirat(folder, name, mode);
    if ((step[2] & 7) == 5)
        (void)!symlinkat(step[2] & 8 ? scratch : text, folder, name);
    if ((step[2] & 7) == 6 && time == IN_UPPER)
        mknodat(folder, name, S_IFCHR, 0);
    if ((step[2] & 7) == 7 && time == IN_UPPER && mkdirat(folder, name, mode) == 0)
        setxattr(path, "user.overlay.opaque", "y", 1, 0);
    if ((step[2] & 7) >= 6 && is_outside) {
        const char *other = path_from(trial->real, step[2] >> 3);
        AUTO_FD destination = open_parent_without_links(other);
        renameat2(folder, name, destination, path_name(other),
                  step[2] & 1 ? RENAME_EXCHANGE : RENAME_NOREPLACE);
    }
    trial->was_disturbed |= is_outside;
}

static void damage(Trial *trial, const Journal *journal, const unsigned char *step)
{
    AUTO_FD list = openat(journal->store, "changes.json", O_RDWR);
    off_t size = lseek(list, 0, SEEK_END);
    Journal copy = *journal;
    trial->was_damaged = true;
    if (step[2] & 1)
        journal_advance(&copy, (Phase)(step[1] % (PHASE_EMPTY + 1)));
    else if (size > 0)
        (void)!pwrite(list, &"0123456789 \"/.ab"[step[2] >> 4], 1,
                      (step[1] * 8 + (step[2] >> 1 & 7)) % size);
}

static void play(Trial *trial, Time time, const Journal *journal)
{
    for (const unsigned char *step = trial->program;
         step < trial->program + trial->steps * STEP_SIZE; step += STEP_SIZE) {
        if (*step % TIMES == time && time == IN_JOURNAL)
            damage(trial, journal, step);
        else if (*step % TIMES == time)
            make_entry(trial, time, step);
    }
}

static mode_t mode_of(const char *path)
{
    Stamp stamp = {0};
    return path && stamp_path(path, &stamp) ? stamp.mode : 0;
}

/* What an overlay of the two would show, a line for each name. Either may be NULL. */
static void describe(const char *real, const char *upper, const char *name, Buffer *out)
{
    const char *shown = mode_of(upper) ? upper : real;
    mode_t mode = mode_of(shown);
    AUTO_FD fd = mode ? contents_open(AT_FDCWD, shown, mode) : -1;
    Strings names = {0}, lower = {0};
    if (!mode || S_ISCHR(mode))
        return;
    require(!text_starts(path_name(name), DRAFT_PREFIX), "no draft is left");
    buffer_format(out, "\n%s %o ", name, mode);
    contents_read(fd, mode, SIZE_MAX, out);
    bool is_opaque = upper && getxattr(upper, "user.overlay.opaque", NULL, 0) > 0;
    real = S_ISDIR(mode) && S_ISDIR(mode_of(real)) && !is_opaque ? real : NULL;
    upper = S_ISDIR(mode_of(upper)) ? upper : NULL;
    if (upper)
        tree_names(AT_FDCWD, upper, &names);
    if (real)
        tree_names(AT_FDCWD, real, &lower);
    EACH (entry, lower)
        PUSH(names, *entry);
    paths_sort(&names);
    EACH (entry, names)
        describe(real ? path_join(real, *entry) : NULL, upper ? path_join(upper, *entry) : NULL,
                 path_join(name, *entry), out);
}

static const char *tree_shown(const char *real, const char *upper)
{
    Buffer out = {0};
    describe(real, upper, ".", &out);
    return buffer_keep(&out);
}

static void stage_changes(Trial *trial, Journal *journal, const char **wanted)
{
    Request request = {.workspace = trial->real, .flags = policy_empty("flags")};
    Strings layers = {&trial->real, 1, 0};
    Stage stage;
    play(trial, IN_REAL, NULL);
    const Grant *grant =
        policy_set(&request.flags, key_named("fs_write"), ".") ? grant_decide(&request) : NULL;
    require(grant, "%s", error_message());
    stage_open(&stage, layers);
    require(loop_open() && stage_begin(&stage, grant, journal->store, -1), "%s", error_message());
    play(trial, IN_UPPER, NULL);
    *wanted = tree_shown(trial->real, trial->upper);
    play(trial, DURING_RUN, NULL);
    require(collect_changes(&stage, grant, journal->store, &journal->changes) &&
                journal_write_list(journal),
            "%s", error_message());
    play(trial, AFTER_RUN, NULL);
    play(trial, IN_JOURNAL, journal);
}

/* Returns whether it succeeded. A damaged list could name any path, and is then left alone. */
static bool settle(const Trial *trial, const char *id, bool (*action)(Journal *journal))
{
    Job job;
    Journal journal = {.store = -1};
    bool is_done =
        job_open(id, &job) && journal_open(&job, &journal) && journal_read_list(&journal);
    EACH (change, journal.changes)
        is_done &= path_within(change->path, trial->real);
    is_done = is_done && action(&journal);
    fd_close(&journal.store);
    job_close(&job);
    return is_done;
}

static void check(const Trial *trial, const char *id, const char *wanted, bool commits)
{
    const char *before = tree_shown(trial->real, NULL);
    bool is_done = settle(trial, id, commits ? commit_apply : commit_discard);
    const char *after = tree_shown(trial->real, NULL);
    if (trial->was_damaged)
        return;
    EACH (token, trial->tokens)
        require(strstr(after, *token), "%s survives", *token);
    if (!commits || !is_done)
        require(text_equal(before, after), "all or nothing:%s\nbecame%s", before, after);
    if (!commits || !trial->was_disturbed)
        require(is_done, "%s", error_message());
    if (commits && !trial->was_disturbed)
        require(text_equal(wanted, after), "the commit makes%s\nand not%s", wanted, after);
}

void fuzz_commit(const char *bytes, size_t length)
{
    set_up_once();
    size_t steps = length / STEP_SIZE;
    Trial trial = {(const unsigned char *)bytes, steps < MOST_STEPS ? steps : MOST_STEPS,
                   path_join(scratch, "real")};
    AUTO_JSON *record = json_document();
    Job job;
    const char *wanted;
    require(job_create(&job, record), "%s", error_message());
    Journal journal = {&job, .workspace = trial.real};
    trial.upper = journal_path(&journal, JOB_STAGED "/0/upper");
    require(make_folders(AT_FDCWD, trial.upper, 0700) && mkdir(trial.real, 0700) == 0,
            "there is room");
    journal.store = openat(job.folder, JOB_STAGED, O_RDONLY | O_CLOEXEC);
    stage_changes(&trial, &journal, &wanted);
    fd_close(&journal.store);
    job_close(&job);
    check(&trial, job.id, wanted, length % STEP_SIZE != 1);
    require(tree_remove(AT_FDCWD, trial.real) &&
                tree_remove(AT_FDCWD, path_normalise(journal_path(&journal, ""))),
            "the scratch folder can be emptied");
}
