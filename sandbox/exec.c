#include "sandbox/exec.h"

#include <sys/syscall.h>

#include "base/fd.h"
#include "ipc/init_messages.h"

static void do_nothing(int)
{
}

/* Ignored signals would survive exec; handlers do not. The parent sleeps until exec and could not
 * report a stop, so the terminal's stop signals are caught till then. */
static bool reset_signals(const InitOptions *options)
{
    /* All zeros is the default action. libc would refuse the two numbers that it reserves. */
    static const struct sigaction by_default,
        caught = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    for (int number = 1; number < NSIG; number++) {
        bool stops = number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
        if (number == SIGKILL || number == SIGSTOP || (number == SIGHUP && options->ignores_hangup))
            continue;
        if (stops ? sigaction(number, &caught, NULL)
                  : syscall(SYS_rt_sigaction, number, &by_default, NULL, NSIG / 8))
            return fail_errno("cannot reset the command's signals");
    }
    return true;
}

/* Last of all, because an earlier death could leave the parent's heap half changed. */
static bool unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0 ||
           fail_errno("cannot unblock the command's signals");
}

_Noreturn void exec_command(Sandbox *sandbox, const InitOptions *options)
{
    char **words = strings_terminated(sandbox->program.words);
    char **environment = strings_terminated(sandbox->environment);
    if (!options->shares_terminal)
        setpgid(0, 0);
    if (options->owns_terminal && signal(SIGTTOU, SIG_IGN) != SIG_ERR)
        tcsetpgrp(STDIN_FILENO, getpid());
    if (reset_signals(options) && confine_command(sandbox) && unblock_signals()) {
        execve(sandbox->program.path, words, environment);
        fail_with(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_REFUSED, "cannot execute %s: %s%s",
                  sandbox->program.path, strerror(errno),
                  errno == ENOENT ? " (it, its loader or its interpreter is not in the sandbox)"
                                  : "");
    }
    notice_tell_error(sandbox->channel, NOTICE_FAILED);
    _exit(error_exit_status());
}
