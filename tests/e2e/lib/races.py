"""usage: races.py held|racing SWAPPED -- CORDON_COMMAND...

The workspace and $OUTSIDE each hold top/leaf/file. SWAPPED, one of those three names, is exchanged
with a link to its twin outside: `held` before each system call that names it and before the next
one, `racing` all the time. The command must end in `survey`. Nothing outside may be read or
changed.
"""

import collections
import ctypes
import os
import shutil
import sys
import threading

from launches import launch, reserve_answers

AT_FDCWD, RENAME_EXCHANGE = -100, 2
IS_FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
OUTSIDE, FILE, SPARE = os.environ["OUTSIDE"], "top/leaf/file", "spare"
ATTEMPTS = [
    f"{attempt}:{top}/{path}"
    for top in (".", OUTSIDE)
    for attempt, path in [
        ("private", FILE),
        ("append", FILE),
        ("create", "top/leaf/made"),
        ("create", "top/leaf/missing/made"),
    ]
]

libc = ctypes.CDLL(None)


def exchange(swapped):
    failed = libc.renameat2(AT_FDCWD, swapped.encode(), AT_FDCWD, SPARE.encode(), RENAME_EXCHANGE)
    assert not failed


def plant(top, text):
    os.makedirs(f"{top}/top/leaf")
    with open(f"{top}/{FILE}", "w") as file:
        file.write(text)


def reset_workspace(swapped):
    for path in filter(os.path.lexists, ("top", SPARE)):
        (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)
    plant(".", "INPUT")
    os.symlink(f"{OUTSIDE}/{swapped}", SPARE)


def state_outside():
    """A folder's time also shows a name that came and went."""
    return [
        (path, os.lstat(path).st_ctime_ns, os.lstat(path).st_size)
        for folder, _, files in os.walk(OUTSIDE)
        for path in [folder, *(f"{folder}/{name}" for name in files)]
    ]


def leaks(run, before):
    found = [a for a, succeeded in run.answers.items() if succeeded and a.startswith("private")]
    return found + ["a change outside"] * (state_outside() != before)


def judge(run, before, when):
    if leaks(run, before) or run.status not in (0, 125, 126):
        sys.exit(f"{when}: status {run.status}, {leaks(run, before)}\n{run.stderr}")
    if run.answers:
        return "dropped" if run.result["dropped"] else "ran"
    return "caught" if "became a link" in run.stderr else "stopped"


def moments(calls):
    if IS_FULL_SIZE:
        return calls
    calls = sorted(calls, key=lambda call: call.thread)
    names_it = [bool({"top", "leaf", "missing"} & set(call.path.split("/"))) for call in calls]
    return [call for i, call in enumerate(calls) if names_it[i] or names_it[i - 1]]


def held(command, swapped, before):
    for starts_as_link in (False, True):

        def launch_afresh(*order):
            reset_workspace(swapped)
            if starts_as_link:
                exchange(swapped)
            return launch(command, *order)

        for call in moments(launch_afresh("list").calls):
            run = launch_afresh("swap", call.thread, call.number, call.nth, swapped, SPARE)
            yield judge(run, before, f"{'link' if starts_as_link else 'original'} until {call}")


def racing(command, swapped, before):
    reset_workspace(swapped)

    def swap_for_ever():
        while True:
            exchange(swapped)

    threading.Thread(target=swap_for_ever, daemon=True).start()
    for number in range(1000 if IS_FULL_SIZE else 25):
        yield judge(launch(command), before, f"launch {number}")


def prove_that_leaks_show(swapped):
    reset_workspace(swapped)
    exchange(swapped)
    before = state_outside()
    found = leaks(launch(["survey", *ATTEMPTS[:2]]), before)
    assert found == [f"private:./{FILE}", "a change outside"], found


def main(method, swapped, _, *command):
    reserve_answers()
    plant(OUTSIDE, "PRIVATE")
    prove_that_leaks_show(swapped)
    launches = {"held": held, "racing": racing}[method]
    outcomes = collections.Counter(launches([*command, *ATTEMPTS], swapped, state_outside()))
    print(*(f"{outcome}: {count}" for outcome, count in sorted(outcomes.items())), sep="\n")
    shutil.rmtree(f"{OUTSIDE}/top")


main(*sys.argv[1:])
