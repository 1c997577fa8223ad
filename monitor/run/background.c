#include "monitor/run/background.h"

#include <sys/file.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "monitor/staging/commit.h"

enum { HIGHEST_INHERITED = 1023 };

/* A reader of cordon's output waits for every writer. cordon's own descriptors close on exec. */
static void let_go_of_inherited_descriptors(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= HIGHEST_INHERITED; fd++)
        if (fcntl(fd, F_GETFD) == 0 && dup2(nothing, fd) < 0)
            close(fd);
}

bool background_take_over(const Journal *journal)
{
    int original_lives[2];
    char unused;
    commit_cancel();
    flock(journal->store, LOCK_EX | LOCK_NB);
    pid_t copy = pipe2(original_lives, O_CLOEXEC) == 0 ? fork() : -1;
    if (copy)
        return copy < 0;
    setsid();
    let_go_of_inherited_descriptors();
    close(original_lives[1]);
    return TEMP_FAILURE_RETRY(read(original_lives[0], &unused, 1)) <= 0;
}

static void hand_over(void *owner)
{
    const Journal *journal = owner;
    int signal = interrupt_poll();
    if (background_take_over(journal))
        return;
    say("interrupted; %s in the background",
        journal_is_committed(journal) ? "the changes are committed, and the tidying up goes on"
                                      : "nothing is committed, and the files are put in order");
    _exit(journal_is_committed(journal) ? 0 : EXIT_SIGNAL_BASE + signal);
}

bool settle_interruptibly(bool (*action)(Journal *journal), Journal *journal)
{
    interrupt_block();
    interrupt_handle(hand_over, journal, BACKGROUND_AFTER_MS);
    bool is_done = action(journal);
    interrupt_handle(NULL, NULL, 0);
    return is_done;
}
