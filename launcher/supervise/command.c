#include "launcher/supervise/command.h"

#include <sys/syscall.h>

#include "base/fd.h"
#include "launcher/confine/channel.h"

/* Ignored signals and the mask would survive exec. */
static void reset_signals(const InitOptions *options)
{
    sigset_t none;
    sigemptyset(&none);
    /* All zeros is the default action. libc would refuse the two numbers that it reserves. */
    static const struct sigaction by_default;
    for (int number = 1; number < NSIG; number++)
        if (number != SIGHUP || !options->ignores_hangup)
            syscall(SYS_rt_sigaction, number, &by_default, NULL, NSIG / 8);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

_Noreturn void command_become(Sandbox *sandbox, const InitOptions *options)
{
    char **words = strings_terminated(sandbox->program.words);
    char **environment = strings_terminated(sandbox->environment);
    if (!options->shares_terminal)
        setpgid(0, 0);
    if (options->owns_terminal && signal(SIGTTOU, SIG_IGN) != SIG_ERR)
        tcsetpgrp(STDIN_FILENO, getpid());
    reset_signals(options);
    if (confine_command(sandbox)) {
        execve(sandbox->program.path, words, environment);
        fail_with(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_REFUSED, "cannot execute %s: %s%s",
                  sandbox->program.path, strerror(errno),
                  errno == ENOENT ? " (it, its loader or its interpreter is not in the sandbox)"
                                  : "");
    }
    channel_tell_error(sandbox->channel, MESSAGE_FAILED);
    _exit(error_exit_status());
}
