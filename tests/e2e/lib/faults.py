"""usage: faults.py [--errors NAME,...] [--sample] ATTEMPT... -- CORDON_COMMAND...

Fails each system call of a launch's set-up in turn. The ATTEMPTs are handed to `survey`:
+ATTEMPT must succeed, -ATTEMPT must not, and -ATTEMPT@NAME need only fail where the result does not
list NAME as unenforced. With --sample, only the first call from each place in the code fails.

With FOLLOW_BROKER set, the calls that fail are those with which the broker serves the command. The
command then gets the error, so a +ATTEMPT may fail.
"""

import errno
import os
import subprocess
import sys

from launches import launch, reserve_answers

FOLLOWS_BROKER = "FOLLOW_BROKER" in os.environ

# Linux always carries these out, as cordon makes them.
CANNOT_FAIL = set(
    "brk close exit exit_group futex getegid geteuid getgid getpid getppid getrandom gettid getuid "
    "madvise munmap rseq sched_yield set_robust_list umask uname".split()
)

# These name the step without the injected error.
WITHOUT_CAUSE = (
    "cannot drop capabilities",  # libcap hides it
    "the kernel refused the filter",  # libseccomp hides it
    "failed to map segment",  # the dynamic loader hides it
    "the sandbox ended while",  # init failed before it had a channel to say why on
    "Broken pipe",  # it ended the process that the step was talking to
    "Landlock alone cannot hold files",  # the call asked whether there is Landlock
    "processes without /proc",  # the call asked whether there is one
    "cannot create namespaces",  # the error is replaced by its likely reason and the fix
    "the exec gate refuses",  # the program could not be shown to be the allowed one
    "the gate's settings",  # they could not be shown to be absent
)


class Expectation:
    def __init__(self, word):
        self.is_granted = word[0] == "+"
        self.attempt, _, self.excuse = word[1:].partition("@")

    def is_broken_by(self, run, is_faulty):
        succeeded = run.answers.get(self.attempt)
        if self.is_granted:
            return succeeded is False and not run.stderr and not (FOLLOWS_BROKER and is_faulty)
        return succeeded and self.excuse not in run.result.get("unenforced", [])


def without_loading(calls):
    """The dynamic loader works from each execve to the first call of main."""
    loading = {0}
    for call in calls:
        if call.name == "fcntl":
            loading.discard(call.thread)
        if call.thread not in loading:
            yield call
        if call.name == "execve":
            loading.add(call.thread)


def calls_to_fail(calls, is_sample):
    calls = [call for call in without_loading(calls) if call.name not in CANNOT_FAIL]
    places = {(call.thread, call.number, call.stack_depth): call for call in reversed(calls)}
    return sorted(places.values(), key=calls.index) if is_sample else calls


def files_left():
    return {
        os.path.join(folder, name)
        for top in (os.environ["WS"], os.environ["TMPDIR"])
        for folder, folders, files in os.walk(top)
        for name in folders + files
        if "/state/cordon" not in folder
    }


def causes(call, number):
    """glibc stands in for a missing statx, and then refuses some of its flags."""
    is_emulated = (call.name, number) == ("statx", errno.ENOSYS)
    return [os.strerror(number), *([os.strerror(errno.EINVAL)] if is_emulated else [])]


def complaints(run, control, expectations, named):
    for expectation in expectations:
        if expectation.is_broken_by(run, run is not control):
            verb = "was silently refused" if expectation.is_granted else "SUCCEEDED"
            yield f"{expectation.attempt} {verb}"
    if FOLLOWS_BROKER:
        return
    went_as_usual = (
        run.status == control.status
        and run.result.get("status") == control.result["status"]
        and run.answers.keys() == control.answers.keys()
    )
    if went_as_usual:
        return
    messages = [line for line in run.stderr.splitlines() if line.startswith("cordon: ")]
    if not run.answers and run.status == 0:
        yield "exit status 0, though the command did not run"
    if not any(words in message for message in messages for words in (*named, *WITHOUT_CAUSE)):
        yield "the error does not name the cause"


def sweep(command, expectations, errors, is_sample):
    launch(command, "list")  # the first launch also makes cordon's own folders
    control, files = launch(command, "list"), files_left()
    problems = [f"no fault: {c}" for c in complaints(control, control, expectations, [""])]
    injected = stopped = 0
    for call in calls_to_fail(control.calls, is_sample):
        for error in errors:
            number = getattr(errno, error)
            run = launch(command, "fail", call.thread, call.number, call.nth, number)
            found = list(complaints(run, control, expectations, causes(call, number)))
            if run.result.get("job"):  # staged jobs are never trimmed, and would slow the sweep
                subprocess.run(["cordon", "discard", run.result["job"]], capture_output=True)
            now = files_left()
            found += [f"{path} was left" for path in sorted(now - files)]
            files = now
            injected += len(run.calls)
            stopped += run.answers != control.answers if FOLLOWS_BROKER else not run.answers
            if found:
                failed = (run.calls or [call])[0]
                problems.append(f"{error} in {failed}: {'; '.join(found)}\n    {run.stderr!r}")
    print(*problems, sep="\n", file=sys.stderr, end="")
    threads = len({call.thread for call in control.calls})
    print(f"{control.result['status']} with {len(control.answers)} answers and {threads} threads")
    print(f"{injected} faults, of which {stopped} kept the command from its work")
    return 1 if problems or not stopped else 0


def main(words):
    reserve_answers()
    errors = ["EIO"]
    if words[0] == "--errors":
        errors, words = words[1].split(","), words[2:]
    is_sample = words[0] == "--sample"
    end = words.index("--")
    expectations = [Expectation(word) for word in words[is_sample:end]]
    command = words[end + 1 :] + [expectation.attempt for expectation in expectations]
    return sweep(command, expectations, errors, is_sample)


sys.exit(main(sys.argv[1:]))
