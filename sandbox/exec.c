#include "sandbox/exec.h"

#include <sys/syscall.h>

#include "base/fd.h"
#include "sandbox/setup.h"

/* Ignored signals and the mask would survive exec. */
static bool reset_signals(const CommandSpec *command)
{
    /* All zeros is the default action. libc would refuse the two numbers that it reserves. */
    static const struct sigaction by_default;
    for (int number = 1; number < NSIG; number++) {
        if (number == SIGKILL || number == SIGSTOP || (number == SIGHUP && command->ignores_hangup))
            continue;
        if (syscall(SYS_rt_sigaction, number, &by_default, NULL, NSIG / 8) < 0)
            return fail_errno("cannot reset the command's signals");
    }
    return true;
}

static bool unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0 ||
           fail_errno("cannot unblock the command's signals");
}

void exec_report_failure(const Confinement *state)
{
    notice_send(
        state->channel,
        &(Notice){NOTICE_FAILED, error_exit_status(), state->symptom, .text = error_message()}, -1);
}

_Noreturn void exec_command(Confinement *state)
{
    const CommandSpec *command = state->command;
    if (!state->spec->shares_terminal)
        setpgid(0, 0);
    if (state->spec->owns_terminal)
        tcsetpgrp(STDIN_FILENO, getpid());
    if (reset_signals(command) && setup_command(state) && unblock_signals()) {
        execve(command->path, strings_terminated(command->words),
               strings_terminated(command->environment));
        fail_with(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_REFUSED, "cannot execute %s: %s%s",
                  command->path, strerror(errno),
                  errno == ENOENT ? " (it, its loader or its interpreter is not in the sandbox)"
                                  : "");
    }
    exec_report_failure(state);
    _exit(error_exit_status());
}
