"""What must hold when a commit or a discard ends, judged from snapshots of the tree alone."""

import os
import re
from dataclasses import dataclass, field

from edits import differences, snapshot


class Broken(Exception):
    """The arguments are the rule, and how it was broken."""


def require(condition, rule, detail):
    if not condition:
        raise Broken(rule, detail)


def is_within(path, top):
    return f"{path}/".startswith(f"{top}/")


def overlap(paths, others):
    return any(is_within(a, b) or is_within(b, a) for a in paths for b in others)


def is_draft(path):
    return "/.cordon-" in f"/{path}"


def visible(tree):
    return {path: entry for path, entry in tree.items() if not is_draft(path)}


def tokens_in(entries):
    return {token for entry in entries if entry for token in entry.tokens}


def contents(entry):
    return entry and entry[:2]


def kind(entry):
    return entry and entry.kind


@dataclass
class Job:
    """What one confined command did, by its own account."""

    name: str
    id: str = ""
    found: dict = field(default_factory=dict)  # each path, before the command first changed it
    left: dict = field(default_factory=dict)
    touched: set = field(default_factory=set)  # the paths that it named
    disturbed: set = field(default_factory=set)  # those that others have named since its launch
    said: str = ""
    was_killed: bool = False

    def changes(self):
        return differences(self.found, self.left)

    def written(self):
        return tokens_in(self.left.values()) - tokens_in(self.found.values())

    def is_undisturbed(self):
        return not overlap(self.touched, self.disturbed)

    def applied(self, path, entry):
        """What a commit makes of `entry`. A mode that the command left alone is not its to set."""
        found, left = self.changes().get(path, (None, None))
        if found == left:
            return entry
        if entry and kind(entry) == kind(found) == kind(left) and found.mode == left.mode:
            return left._replace(mode=entry.mode)
        return left

    def may_replace(self, path, entry):
        """Only what the command found, or what it would leave anyway."""
        found, left = self.changes()[path]
        if entry in (found, left):
            return True
        if contents(entry) != contents(found):
            return False
        return found.mode == left.mode if kind(found) == kind(left) else kind(found) == "folder"

    def has_yielded_mode(self, path, entry):
        """Where both sides may have set a mode, the outside's stays, and cordon says so."""
        is_said = f"{path} was changed outside during the run, so it keeps its mode" in self.said
        is_contested = overlap([path], self.disturbed)
        return is_said and is_contested and contents(entry) == contents(self.left[path])

    def applied_to(self, tree):
        entries = {path: self.applied(path, tree.get(path)) for path in {*tree, *self.changes()}}
        return {path: entry for path, entry in entries.items() if entry}


class Commit:
    """From a job's first attempt to commit until it is committed or discarded."""

    def __init__(self, job, tree):
        self.job = job
        self.before = visible(tree)
        self.owed = tokens_in(self.before.values())
        self.retired = set()  # tokens that another program read and then destroyed
        self.meddled = set()
        self.effects = {}  # from a path to what another program last found and left there
        self.carried = set()  # what other programs moved after the commit had placed it

    def note(self, paths, changed):
        """Another program named these paths, and changed those."""
        old, new = (tokens_in(pair[side] for pair in changed.values()) for side in (0, 1))
        self.owed |= new - old
        self.retired |= old - new
        self.meddled |= set(paths)
        self.effects |= visible(changed)
        placed = {
            was for path, (was, _) in changed.items() if was and was == self.job.left.get(path)
        }
        self.carried |= {now for _, now in changed.values() if now in placed}

    def unit(self, path):
        """A folder that the command made or removed comes and goes as a whole."""
        changes = self.job.changes().items()
        tops = [top for top, (a, b) in changes if kind(a) != kind(b) and is_within(path, top)]
        return min(tops, default=path, key=len)

    def check(self, tree, is_committed, staged):
        """`staged` are the tokens in the job's folder, or None once the job is discarded."""
        # After a kill, nothing leads to a folder that another program has moved.
        is_lost = self.job.was_killed and f"called .cordon-{self.job.id}-*" in self.job.said
        for path in tree:
            is_own = f".cordon-{self.job.id}" in path
            is_named = is_lost and any(is_within(path, top) for top in self.meddled)
            require(not is_own or is_named, "no draft is left", f"{path}: {tree[path]}")
        self.check_tokens(tree, is_committed, staged)
        tree = visible(tree)
        kept = {path: entry for path, entry in tree.items() if self.is_kept(path)}
        for path in kept:
            name = next(part for part in path.split("/") if not is_plain(part))
            is_said = name.rpartition(".")[2] in self.job.said or self.job.was_killed
            require(is_said, "a kept file is announced", path)
        for path in sorted({*self.before, *tree, *self.job.changes(), *self.effects} - {*kept}):
            if path in self.effects:
                self.check_effect(path, tree.get(path), is_committed, kept)
            elif not any(is_within(path, top) for top in self.meddled):
                self.check_unmeddled(path, tree.get(path), is_committed)

    def is_kept(self, path):
        is_new = not any(path in known for known in (self.before, self.effects, self.job.changes()))
        return is_new and not all(map(is_plain, path.split("/")))

    def check_tokens(self, tree, is_committed, staged):
        job = self.job
        present = tokens_in(visible(tree).values())
        spent = [
            found
            for path, (found, _) in job.changes().items()
            if is_committed or overlap([self.unit(path)], self.meddled)
        ]
        replaced = tokens_in(spent) - tokens_in(job.left.values())
        lost = self.owed - self.retired - replaced - present - (staged or set())
        require(not lost, "no token is lost", " ".join(sorted(lost)))
        if staged is not None:
            lost = job.written() - self.retired - present - (set() if is_committed else staged)
            rule = "exit 0 means applied" if is_committed else "refused changes stay staged"
            require(not lost, rule, " ".join(sorted(lost)))

    def check_unmeddled(self, path, entry, is_committed):
        job, before = self.job, self.before.get(path)
        detail = f"{path} was {before}, and is {entry}"
        if path not in job.changes():
            require(entry == before, "only the command's changes are applied", detail)
        elif is_committed:
            is_applied = entry == job.applied(path, before)
            if not is_applied and entry == before and job.has_yielded_mode(path, entry):
                return
            require(is_applied, "exit 0 means applied", detail)
            rule = "only what the command found is replaced" if before else "removed names stay so"
            require(job.may_replace(path, before), rule, f"{detail}; it found {job.found[path]}")
        elif entry != before:
            is_built_on = overlap([self.unit(path)], self.meddled)
            is_applied = entry == job.applied(path, before)
            require(is_built_on and is_applied, "all or nothing", detail)

    def check_effect(self, path, entry, is_committed, kept):
        now = self.effects[path][1]
        if entry == now or now in kept.values() or now in self.carried:
            return
        if now and now.tokens and self.retired.issuperset(now.tokens):
            return  # it was kept under another name, and replaced there
        is_explained = self.is_merged(path, entry) if is_committed else self.is_undone(path, entry)
        require(is_explained, "outside changes survive", f"{path} was left as {now}; is {entry}")

    def is_merged(self, path, entry):
        """The command's change went on top of the outside one, and took nothing from it."""
        job, now = self.job, self.effects[path][1]
        if path not in job.changes():
            return False
        found, left = job.changes()[path]
        if now and contents(found) == contents(left) and now.mode == found.mode:
            return entry == now._replace(mode=left.mode)
        return job.may_replace(path, now) and entry == job.applied(path, now)

    def is_undone(self, path, entry):
        """An original came back, to where the outside had only met the command's version."""
        job, (was, now), before = self.job, self.effects[path], self.before.get(path)
        if not now and path not in self.meddled and entry in map(self.before.get, job.changes()):
            return True  # inside a folder that was moved here
        if not now and path in job.changes() and entry == before and before.tokens:
            if (self.retired | tokens_in([was])).isdisjoint(before.tokens):
                return True  # the outside made and removed another file while it was away
        if path not in job.changes() or not was or contents(was) != contents(job.left[path]):
            return False
        if not now:
            return entry == before
        return before and contents(now) == contents(was) and entry == before._replace(mode=now.mode)


def is_plain(name):
    """Whether the model itself uses this name."""
    return re.fullmatch(r"ws|away|solo|[fd]\d~?", name)


def staged_tokens(job_folder):
    store = f"{job_folder}/staged"
    layers = os.listdir(store) if os.path.isdir(store) else []
    return tokens_in(snapshot(*(f"{store}/{layer}/upper" for layer in layers)).values())
