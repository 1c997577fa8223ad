"""usage: stress.py LAUNCHES AT_ONCE SEED

Launches cordon in many ways at once, with timeouts and SIGKILL at random moments, and then looks
for what is left. This process adopts all orphans, so none can go unseen, and it signals only its
own unreaped children. The seed fixes each launch and its kill, but not the scheduler.
"""

import collections
import ctypes
import json
import os
import random
import select
import signal
import subprocess
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 30
JOBS = os.path.expanduser("~/.local/state/cordon/jobs")
SCRIBBLE = 'mkdir "$TMPDIR/made" && echo text >"$TMPDIR/made/file" && echo text >>out/file'
LINGER = SCRIBBLE + "; setsid sleep 900 & sleep 900"
WAYS = [
    *[["--isolation", "namespaces"]] * 8,
    *[["--isolation", "landlock"]] * 8,
    ["--pids", "64", "--memory", "256m"],
    ["--net", "granted.test"],
    ["--write-mode", "ephemeral"],
    ["--write-mode", "staged"],
]

problems = []


class Launch:
    def __init__(self, chance, usual_seconds, witness):
        verb, lingers = chance.choice(["run", "run", "start"]), chance.random() < 0.5
        self.is_doomed, delay = chance.random() < 0.5, chance.random() ** 2 * 2 * usual_seconds
        timeout = chance.uniform(0.001, 0.1)
        # With no timeout, only the kill can end it: what outlives that is still there at the end.
        has_timeout = lingers and not (self.is_doomed and verb == "run")
        self.expected = {"timeout" if has_timeout else "exited"}
        self.expected |= {"lost"} if verb == "start" else set()
        self.words = ["cordon", verb, "--json", "--write", "out", *chance.choice(WAYS)]
        if chance.random() < 0.2:
            self.words += ["--write", f"missing-{chance.getrandbits(64)}/inner"]
        self.words += ["--wait", "none"] * (verb == "start")
        self.words += ["--timeout", f"{timeout:.3f}"] * has_timeout
        self.words += ["sh", "-c", LINGER if lingers else SCRIBBLE]
        self.output = os.memfd_create("output")
        streams = [(os.POSIX_SPAWN_DUP2, self.output, 1), (os.POSIX_SPAWN_DUP2, witness, 2)]
        self.began = time.monotonic()
        self.kill_at = self.began + delay if self.is_doomed else None
        self.pid = os.posix_spawnp("cordon", self.words, os.environ, file_actions=streams)

    def kill_if_due(self):
        if self.kill_at and self.kill_at <= time.monotonic():
            os.kill(self.pid, signal.SIGKILL)
            self.kill_at = None

    def conclude(self, status):
        with open(self.output) as output:
            output.seek(0)
            text = output.read()
        if self.is_doomed and status == signal.SIGKILL:
            return "SIGKILL"
        result = json.loads(text) if text.endswith("}\n") else {"status": "no result"}
        is_right = result["status"] in self.expected and result["exit_code"] == status >> 8
        if not is_right or (result["status"] == "exited" and status):
            problems.append(f"{self.words}: wait status {status}, {result.get('error') or text}")
        return result["status"]


def children(pid=os.getpid()):
    with open(f"/proc/{pid}/task/{pid}/children") as pids:
        return [int(pid) for pid in pids.read().split()]


def command_line(pid):
    with open(f"/proc/{pid}/cmdline") as words:
        return words.read()


def kill_a_jobs_supervisor(chance, running):
    """Its newborn children look the same, but have none of their own."""
    adopted = [pid for pid in children() if pid not in running and children(pid)]
    supervisors = [pid for pid in adopted if command_line(pid).startswith("cordon\0start\0")]
    if supervisors:
        os.kill(chance.choice(supervisors), signal.SIGKILL)


def reap():
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            yield ended
    except ChildProcessError:
        return


def drain(pipe, seconds):
    """Returns whether every writer has let go."""
    while select.select([pipe], [], [], seconds)[0]:
        if not os.read(pipe, 1 << 16):
            return True
    return False


def storm(count, at_once, seed, witness):
    running, outcomes, usual_seconds, started = {}, collections.Counter(), 0.02, 0
    progress = time.monotonic()
    while (running or started < count) and time.monotonic() - progress < PATIENCE_SECONDS:
        if started < count and len(running) < at_once:
            chance = random.Random(f"{seed} {started}")
            launch = Launch(chance, usual_seconds, witness[1])
            running[launch.pid], started = launch, started + 1
            if chance.random() < 0.1:
                kill_a_jobs_supervisor(chance, running)
        else:
            time.sleep(0.001)
        drain(witness[0], 0)
        for launch in running.values():
            launch.kill_if_due()
        for pid, status in reap():
            if launch := running.pop(pid, None):
                outcome, progress = launch.conclude(status), time.monotonic()
                outcomes[outcome] += 1
                if outcome == "exited":
                    usual_seconds += (progress - launch.began - usual_seconds) / 10
    problems.extend(f"{launch.words} hangs" for launch in running.values())
    return outcomes


def check_processes():
    deadline = time.monotonic() + PATIENCE_SECONDS
    while children() and time.monotonic() < deadline:
        list(reap())
        time.sleep(0.01)
    while pids := children():
        problems.append(f"process {pids[0]} is left: {command_line(pids[0])!r}")
        os.kill(pids[0], signal.SIGKILL)
        os.waitpid(pids[0], 0)


def cordon(*words):
    ended = subprocess.run(["cordon", *words], capture_output=True, text=True, check=False)
    if ended.returncode or (ended.stderr and words[0] != "discard"):
        problems.append(f"cordon {words}: status {ended.returncode}, {ended.stderr}")
    return ended.stdout


def check_jobs():
    for job in json.loads(cordon("jobs", "--json"))["jobs"]:
        record = json.loads(cordon("logs", "--json", job["job"]) or "{}")
        if record.get("status") not in ("exited", "timeout", "lost") or not job["command"]:
            problems.append(f"a job is damaged: {job}")
        if job["staged"]:
            cordon("discard", job["job"])
    cordon("prune")


def check_files():
    expected = {JOBS: [], os.environ["TMPDIR"]: [], "out": ["file"], ".": ["data", "out"]}
    for folder, names in expected.items():
        if sorted(os.listdir(folder)) != names:
            problems.append(f"{folder} holds {os.listdir(folder)}")
    with open("/proc/self/mountinfo") as mounts:
        problems.extend(f"a mount is left: {line}" for line in mounts if os.environ["BOX"] in line)


def main(count, at_once, seed):
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    witness = os.pipe()  # every launch's stderr
    outcomes = storm(count, at_once, seed, witness)
    os.close(witness[1])
    check_processes()
    if not drain(witness[0], 0):
        problems.append("a descriptor is still held")
    check_jobs()
    check_files()
    print(*(f"{outcome}: {count}" for outcome, count in sorted(outcomes.items())), sep="\n")
    sys.exit("\n".join([f"with seed {seed}:", *problems[:50]]) if problems else 0)


main(*map(int, sys.argv[1:]))
