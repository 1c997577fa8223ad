"""usage: commit_model.py SEED ROUNDS [FIRST]

Plays other programs against staged and atomic runs, and judges each by commit_rules.py. A round
has a tree and a generator of its own, so SEED 1 FIRST repeats that round alone. The command may
write the folder `ws` and the file `solo`; `away` is beyond its reach.
"""

import collections
import contextlib
import itertools
import json
import os
import random
import signal
import string
import sys
import tempfile

import edits
from commit_rules import Broken, Commit, Job, is_draft, is_within, overlap, require
from commit_rules import staged_tokens, tokens_in, visible
from edits import Entry, differences
from stepping import Process

REFUSED, FAILED, KILLED = 126, 125, -signal.SIGKILL
ROOTS = ("ws", "away", "solo")
NAMES = ("f1", "f2", "f3", "d1", "d2")
MODES = {"file": ("600", "640", "644", "755"), "folder": ("700", "750", "755")}
MOST_SHOWN = 10

# A verb, its weight, and what each of its paths must be.
FILE, ANY, FREE = {"file"}, {"file", "folder", "link"}, {None}
EDITS = [
    ("append", 4, [FILE]),
    ("overwrite", 2, [FILE]),
    ("patch", 1, [FILE]),
    ("save", 3, [FILE]),
    ("touch", 1, [FILE]),
    ("chmod", 3, [{"file", "folder"}]),
    ("create", 3, [FREE]),
    ("folder", 1, [FREE]),
    ("link", 1, [FREE]),
    ("delete", 3, [ANY]),
    ("retype", 1, [ANY]),
    ("move", 3, [ANY, FREE]),
    ("move", 1, [{"folder"}, FREE]),
    ("move", 1, [FILE, FILE]),
]
OUTSIDE_EDITS = [*EDITS, ("swap", 2, [ANY, ANY]), ("hold", 2, [FILE])]
IN_PLACE = {"append", "overwrite", "patch", "touch", "chmod", "hold"}
WITHOUT_TOKEN = {"touch", "delete", "move", "swap", "hold"}

# How likely something is to happen just before each system call, in relation to the others.
CALL_WEIGHTS = {"renameat2": 12, "renameat": 4, "unlinkat": 3, "fchmodat": 4, "chmod": 4}
CALL_WEIGHTS |= dict.fromkeys(["mkdirat", "fchmod", "fsync", "fdatasync", "fcntl", "flock"], 1)
CALL_WEIGHTS |= dict.fromkeys(["newfstatat", "statx", "openat", "openat2", "getdents64"], 0.3)


class Round:
    def __init__(self, seed, tally):
        self.random = random.Random(seed)
        self.tally = tally
        self.story = []
        self.numbers = itertools.count()
        self.job_names = itertools.cycle(string.ascii_uppercase)
        self.jobs = []  # launched, and neither committed nor discarded
        self.commits = []  # begun, and not over
        self.held = []  # (descriptor, path) of files that another program has open for writing
        self.keeps_clear = self.chance(0.3)  # of all that the commands touch
        self.known = {}

    def chance(self, probability):
        return self.random.random() < probability

    def token(self, writer):
        return f"{writer}{next(self.numbers):03}"

    def plant(self):
        for path in ("ws", "ws/d1", "ws/d1/d2", "ws/d2", "away", "away/d1"):
            os.mkdir(path)
            for name in self.random.sample(NAMES[:3], 2):
                edits.create(f"{path}/{name}", self.token("t"))
        edits.create("solo", self.token("t"))
        self.known = edits.snapshot(*ROOTS)
        self.story.append("files: " + " ".join(p for p, e in self.known.items() if e.tokens))

    def look(self):
        tree = edits.snapshot(*ROOTS)
        changed = differences(self.known, tree)
        require(self.commits or not changed, "only a commit changes the tree", changed)
        self.known = tree
        return tree

    def choose_edit(self, table, tree, writer, is_allowed, favourites):
        kinds = {path: entry.kind for path, entry in visible(tree).items()}
        for top in [path for path, kind in kinds.items() if kind == "folder"]:
            for name in NAMES:
                kinds.setdefault(f"{top}/{name}", None)
        del kinds["ws"], kinds["away"]
        for _ in range(100):
            verb, _, wanted = self.random.choices(table, [row[1] for row in table])[0]
            may_take_solo = verb in IN_PLACE or (verb, writer) == ("save", "o")
            usable = [p for p in sorted(kinds) if is_allowed(p) and (p != "solo" or may_take_solo)]
            choices = [[path for path in usable if kinds[path] in some] for some in wanted]
            paths = [self.choose_path(some, favourites) for some in choices]
            if None in paths or overlap(paths[:1], paths[1:]):
                continue
            if verb == "chmod":
                return verb, paths, [self.random.choice(MODES[kinds[paths[0]]])]
            return verb, paths, [] if verb in WITHOUT_TOKEN else [self.token(writer)]
        return "touch", ["away"], []

    def choose_path(self, paths, favourites):
        near = [path for path in paths if any(is_within(other, path) for other in favourites)]
        return self.random.choice(near if near and self.chance(0.6) else paths or [None])

    def tell(self, who, verb, paths, words, error):
        failure = [f"({error})"] if error else []
        self.story.append(" ".join([f"{who}:", verb, *paths, *words, *failure]))

    @contextlib.contextmanager
    def as_another_program(self, paths):
        """Every job and commit under way learns what happens inside this block."""
        before = self.look()
        yield
        self.known = edits.snapshot(*ROOTS)
        changed = differences(before, self.known)
        for job in self.jobs:
            job.disturbed |= {*paths, *changed}
        for commit in self.commits:
            commit.note(paths, changed)

    def meddle(self, when):
        self.tally[f"edits {when.split(',')[0]}"] += 1
        if self.held and self.chance(0.4):
            return self.write_late(when)
        busy = sorted(path for job in self.jobs for path in job.touched)
        verb, paths, words = self.choose_edit(
            OUTSIDE_EDITS,
            self.look(),
            "o",
            lambda path: not (self.keeps_clear and overlap([path], busy)),
            busy,
        )
        with self.as_another_program(paths):
            error = self.hold(*paths) if verb == "hold" else edits.attempt(verb, paths, words)
            self.let_go_of_moved(verb, paths)
        return self.tell(f"outside, {when}", verb, paths, words, error)

    def hold(self, path):
        try:
            self.held.append((edits.open_file(path, os.O_WRONLY | os.O_APPEND), path))
        except BlockingIOError as error:
            return error.strerror
        return None

    def let_go_of_moved(self, verb, paths):
        """A write to a file that another program has replaced is lost without cordon's help."""
        for fd, path in self.held[:]:
            if verb not in IN_PLACE and overlap([path], paths):
                self.held.remove((fd, path))
                os.close(fd)

    def write_late(self, when):
        (fd, path), token = self.held.pop(0), self.token("o")
        with self.as_another_program([path]):
            os.write(fd, f"{token}\n".encode())
            os.close(fd)
        self.tell(f"outside, {when}", "write and close", [path], [token], None)
        is_there = token in tokens_in(self.known.values())
        require(is_there, "a write to an open file lands", f"{token} in {path}")

    def interlude(self, when, may_run):
        while self.chance(0.35):
            if may_run and self.chance(0.25):
                self.second_run()
            else:
                self.meddle(when)

    def second_run(self):
        self.tally["second runs"] += 1
        paths = set()
        with self.as_another_program(paths):
            paths |= self.play(self.new_job(), is_first=False).touched

    def new_job(self):
        job = Job(name=next(self.job_names))
        job.disturbed |= {path for _, path in self.held}
        for commit in self.commits:
            job.disturbed |= commit.job.touched
        self.jobs.append(job)
        return job

    def at_calls(self, when, rate, action, most):
        """An `on_call` that takes the action at random calls."""
        counts = collections.Counter()
        dice = random.Random(self.random.random())

        def on_call(process, name):
            counts[name] += 1
            while name in CALL_WEIGHTS and counts[None] < most:
                if dice.random() >= rate * CALL_WEIGHTS[name]:
                    break
                counts[None] += 1
                action(process, f"{when}, before {name} #{counts[name]}")

        return on_call

    def trouble(self):
        """An `on_call` for one attempt to commit or discard."""
        meddling = self.random.choice([0, 0.01, 0.03])
        killing = self.random.choice([0, 0, 0.015])
        meddle = self.at_calls("in a commit", meddling, lambda _, when: self.meddle(when), 3)
        kill = self.at_calls("killed", killing, self.kill, 1)
        return lambda process, name: (meddle(process, name), kill(process, name))

    def kill(self, process, when):
        self.story.append(when)
        self.tally["kills"] += 1
        process.kill()

    def launch(self, job, mode, is_first):
        """Returns the run, with its command's edits made and its stdin still open."""
        self.story.append(f"{job.name}: cordon run --write-mode {mode}")
        rate = self.random.choice([0, 0, 0.01])
        on_call = self.at_calls("in set-up", rate, lambda _, when: self.meddle(when), 2)
        earlier = job_ids()
        command = ["cordon", "run", "--write", "ws", "--write", "solo", "--write-mode", mode]
        command += ["--read", edits.__file__, sys.executable, "-ISB", edits.__file__]
        run = Process(command, on_call if is_first and (rate or mode == "atomic") else None)
        if not run.ask():
            self.ended(job, "run", run)
            is_excused = run.wait() == FAILED and "solo" in job.disturbed
            require(is_excused, "a run starts", run.said())
            return None
        run.on_call = lambda *_: None
        (job.id,) = job_ids() - earlier
        for _ in range(self.random.randint(1, 5)):
            self.command_edits(job, run)
            if is_first and self.chance(0.4):
                self.interlude("in a run", may_run=True)
        return run

    def command_edits(self, job, run):
        view = {path: entry for path, entry in (self.look() | job.left).items() if entry}
        busy = sorted(path for other in self.jobs for path in other.touched)
        avoided = ["away", *job.disturbed] if self.keeps_clear else ["away"]
        avoided += [path for path in view if is_draft(path)]
        edit = self.choose_edit(EDITS, view, job.name, lambda p: not overlap([p], avoided), busy)
        line = run.ask(json.dumps(edit))
        require(line, "the command survives", f"{edit}: {run.said()}")
        answer = json.loads(line)
        self.tell(job.name, *edit, answer["error"])
        job.touched |= set(edit[1])
        for path, pair in answer["changed"].items():
            found, job.left[path] = (e and Entry(e[0], tuple(e[1]), e[2]) for e in pair)
            job.found.setdefault(path, found)

    def ended(self, job, verb, process):
        status = process.wait()
        job.said += process.said()
        job.was_killed |= status == KILLED
        self.story.append(f"{job.name}: {verb} ends with {status}")
        self.story += [f"    {line}" for line in process.said().splitlines()]
        return status

    def stage(self, job, is_first):
        run = self.launch(job, "staged", is_first)
        if run:
            require(self.ended(job, "run", run) == 0, "a run ends well", run.said())
        return run

    def play(self, job, is_first):
        is_atomic = self.chance(0.4)
        run = self.launch(job, "atomic", is_first) if is_atomic else self.stage(job, is_first)
        if run and is_first and not is_atomic:
            self.interlude("before a commit", may_run=True)
        if run:
            self.commits.append(Commit(job, self.look()))
            self.settle(self.commits[-1], run if is_atomic else None, is_first)
            self.look()
            self.commits.pop()
        self.jobs.remove(job)
        return job

    def settle(self, commit, atomic_run, is_first):
        """Commits or discards until the job is over, and judges each attempt that ends."""
        job, verb, may_lack_list = commit.job, "commit", False
        for attempt in itertools.count():
            on_call = self.trouble() if is_first and attempt < 3 else None
            if is_run := atomic_run and attempt == 0:
                process, process.on_call = atomic_run, on_call
            else:
                self.story.append(f"{job.name}: cordon {verb}")
                process = Process(["cordon", verb, job.id], on_call)
            status, said = self.ended(job, verb, process), process.said()
            if status == KILLED:
                may_lack_list |= bool(is_run)
                Process(["cordon", "watch", job.id]).wait()
                self.interlude("after a kill", may_run=True)
                verb = self.random.choice([verb, verb, "discard"])
            elif status == FAILED and verb == "discard" and "committed" in said:
                require(job.was_killed, "a discard works", said)
                verb = "commit"
            elif status == FAILED and verb == "commit" and may_lack_list and "discard" in said:
                verb = "discard"
            else:
                self.judge(commit, verb, status, said)
                if status == 0:
                    return
                if is_first:
                    self.interlude("after a refusal", may_run=False)
                verb = "commit" if self.chance(0.25) else "discard"

    def judge(self, commit, verb, status, said):
        job = commit.job
        require(status == 0 or (verb, status) == ("commit", REFUSED), f"a {verb} ends well", said)
        staged = staged_tokens(f"{jobs_folder()}/{job.id}") if verb == "commit" else None
        commit.check(self.look(), (verb, status) == ("commit", 0), staged)
        require(status == 0 or not job.is_undisturbed(), "an undisturbed job commits", said)
        fate = {"commit": "committed", "discard": "discarded"}[verb]
        self.tally["refused" if status else fate] += 1
        if (verb, status) == ("commit", 0) and job.disturbed:
            self.tally["committed beside other edits"] += 1

    def play_rivals(self):
        """One commit starts in the middle of another. They must end as if they took turns."""
        first, second = jobs = [self.new_job(), self.new_job()]
        for job in jobs:
            self.stage(job, is_first=False)
        before, rival = self.look(), []

        def start_rival(_, when):
            self.story.append(f"{second.name}: cordon commit, {when}")
            rival.append(Process(["cordon", "commit", second.id]))
            rival[0].advance([], 0.1)

        on_call = self.at_calls(f"in {first.name}'s commit", 0.03, start_rival, 1)
        statuses = [self.ended(first, "commit", Process(["cordon", "commit", first.id], on_call))]
        if not rival:
            start_rival(None, "afterwards")
        statuses.append(self.ended(second, "commit", rival[0]))
        least = 1 if overlap(first.touched, second.touched) else 2
        is_fair = statuses.count(0) >= least and {*statuses} <= {0, REFUSED}
        require(is_fair, "commits take turns", statuses)
        turns = list(zip(jobs, statuses))
        try:
            check_turns(before, turns)
        except Broken:
            check_turns(before, turns[::-1])
        self.tally["rival commits"] += 1

    def run(self):
        self.plant()
        if self.chance(0.12):
            return self.play_rivals()
        for _ in range(2):
            self.play(self.new_job(), is_first=True)
            while self.held:
                self.write_late("afterwards")
        return None

    def clean_up(self):
        for process in list(Process.unfinished):
            process.on_call = lambda *_: None
            process.kill()
            process.wait()
        for fd, _ in self.held:
            os.close(fd)


def check_turns(before, turns):
    between = turns[0][0].applied_to(before) if turns[0][1] == 0 else before
    trees = [before, between, edits.snapshot(*ROOTS)]
    for (job, status), old, new in zip(turns, trees, trees[1:]):
        Commit(job, old).check(new, status == 0, staged_tokens(f"{jobs_folder()}/{job.id}"))


def jobs_folder():
    return os.environ["XDG_STATE_HOME"] + "/cordon/jobs"


def job_ids():
    return set(os.listdir(jobs_folder()) if os.path.isdir(jobs_folder()) else [])


def main(seed, rounds, first="0"):
    tally, failures = collections.Counter(), 0
    os.environ["ASAN_OPTIONS"] = "detect_leaks=0:exitcode=99"  # the leak check needs ptrace itself
    for number in range(int(first), int(first) + int(rounds)):
        game = Round(f"{seed}/{number}", tally)
        with tempfile.TemporaryDirectory(dir=os.environ["BOX"]) as box:
            os.environ["XDG_STATE_HOME"] = f"{box}/state"
            os.mkdir(f"{box}/tree")
            os.chdir(f"{box}/tree")
            try:
                game.run()
            except Broken as broken:
                failures += 1
                print(f"seed {seed}, round {number}: broken: {': '.join(map(str, broken.args))}")
                if failures <= MOST_SHOWN:
                    print(*(f"    {line}" for line in game.story), sep="\n")
            finally:
                game.clean_up()
    print(*(f"{name}: {count}" for name, count in sorted(tally.items())), sep="\n")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
