/* A commit that is cancelled from the interrupt handler. Cancelling lasts, so each runs in a child.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/interrupt.h"
#include "base/tree.h"
#include "monitor/staging/commit.h"
#include "monitor/staging/commit_lock.h"
#include "tests/unit/support.h"

static Job job;

/* Stages NEW for the files a and b, which hold OLD. */
static Journal stage_two_files(void)
{
    AUTO_JSON *record = json_document();
    assert_true(job_create(&job, record));
    Journal journal = {&job, .workspace = tree_path(".")};
    for (const char *name = "a"; name; name = *name == 'a' ? "b" : NULL) {
        Change change = {tree_path(name), .source = path_join("0/upper", name), .size = 3};
        tree_file(name, "OLD");
        tree_file(
            text_format("../home/.local/state/cordon/jobs/%s/staged/%s", job.id, change.source),
            "NEW");
        assert_true(stamp_path(change.path, &change.before));
        change.after = change.before.mode;
        PUSH(journal.changes, change);
    }
    journal.store = openat(job.folder, JOB_STAGED, O_RDONLY | O_CLOEXEC);
    assert_true(journal_write_list(&journal));
    return journal;
}

static void cancel(void *)
{
    commit_cancel();
}

static void cancel_on_signal(int)
{
    commit_cancel();
}

static void interrupt(void)
{
    interrupt_handle(cancel, NULL, 0);
    interrupt_note(SIGINT);
}

/* The kernel sends the signal from within the first rename in the tree. */
static void cancel_after_first_swap(void)
{
    sigaction(SIGIO, &(struct sigaction){.sa_handler = cancel_on_signal}, NULL);
    fcntl(open(".", O_RDONLY | O_CLOEXEC), F_NOTIFY, DN_RENAME);
}

static void expect_files(const char *contents)
{
    Strings names;
    assert_true(tree_names(AT_FDCWD, ".", &names));
    assert_int_equal(names.count, 2);
    EACH (name, names)
        expect_text(*name, read_small_file(AT_FDCWD, *name), contents);
}

static void expect_cancelled(Journal *journal, void (*arrange)(void))
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        arrange();
        _exit(commit_apply(journal) || !strstr(error_message(), "interrupted"));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    expect_files("OLD");
}

static void expect_still_staged(Journal *journal)
{
    journal->changes = (Changes){0};
    assert_true(journal_read_list(journal) && commit_apply(journal));
    expect_files("NEW");
    job_close(&job);
}

static void a_commit_that_waits_for_its_turn_can_be_cancelled(void **)
{
    Journal journal = stage_two_files();
    int turn = commit_lock_take(journal.changes);
    assert_true(turn >= 0);
    expect_cancelled(&journal, interrupt);
    fd_close(&turn);
    expect_still_staged(&journal);
}

static void a_commit_that_is_half_swapped_is_rolled_back(void **)
{
    Journal journal = stage_two_files();
    expect_cancelled(&journal, cancel_after_first_swap);
    expect_still_staged(&journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_commit_that_waits_for_its_turn_can_be_cancelled),
        tree_test(a_commit_that_is_half_swapped_is_rolled_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
