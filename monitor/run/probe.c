#include "monitor/run/probe.h"

#include <stdio.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "monitor/run/carry_out.h"
#include "monitor/run/decide.h"

Options probe_options(const char *ceiling, const char *workspace, const char *script)
{
    Options options = options_default();
    options.request.workspace = workspace;
    options.request.no_skill = true;
    PUSH(options.request.ceilings, ceiling);
    PUSH(options.request.command, "/bin/sh");
    PUSH(options.request.command, "-c");
    PUSH(options.request.command, script);
    return options;
}

static _Noreturn void launch_and_answer(const Options *options, int answer)
{
    Run *run = run_new(options, OUTPUT_PASS);
    AUTO_FD nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    run->purpose = RUN_PROBE;
    if (run_decide(run))
        run_carry_out(run);
    Probe probe = {run->outcome.exit_status == 0, run->symptom};
    Diagnosis diagnosis = run->no_namespaces;
    if (run->has_started || !diagnosis.cause)
        diagnosis =
            (Diagnosis){run->outcome.error ? run->outcome.error : "the test command failed", ""};
    snprintf(probe.cause, sizeof probe.cause, "%s", diagnosis.cause);
    snprintf(probe.fix, sizeof probe.fix, "%s", diagnosis.fix);
    _exit(!write_all(answer, &probe, sizeof probe));
}

Probe probe_launch(const Options *options)
{
    Probe probe = {.cause = "cannot start a process to try it in"};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return probe;
    AUTO_FD answer = ends[0];
    AUTO_BUFFER heard = {0};
    pid_t child = fork();
    if (child == 0)
        launch_and_answer(options, ends[1]);
    close(ends[1]);
    if (read_up_to(answer, sizeof probe, &heard) && heard.length == sizeof probe)
        memcpy(&probe, heard.data, sizeof probe);
    if (child > 0)
        waitpid(child, NULL, 0);
    return probe;
}

Probe probe_isolation(const char *isolation, const char *script)
{
    Options options = probe_options("default", "/usr", script);
    return policy_set(&options.request.flags, key_named("isolation"), isolation)
               ? probe_launch(&options)
               : (Probe){.cause = "there is no such isolation"};
}
