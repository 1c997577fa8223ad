"""usage: backends_agree.py SEED ROUNDS. Run it in an empty folder.

Each round makes a random tree twice and a random grant, and confines file_operations.py in one
tree with namespaces and in the other with Landlock alone. Both get the same random operations, which
must succeed or fail alike, give the same, and leave equal trees. Errors may differ in name.

The two differ by design in two ways. Only the broker holds names that appear after launch, so it
alone is sent what would touch one, or rename a folder to where `protect` would match more, and must
refuse. And only mounts keep a file from moving between two write grants.
"""

import collections
import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

STEPS = 150
TOPS, FOLDERS, FILES = ["p", "q", "r"], ["a", "b", "keys"], ["x", "y", ".env", "k.pem"]
GLOBS = ["**/.env", "**/*.pem", "p/keys", "p/a/x", "*/b/y", "**/keys/*.pem", "q/b", "r/*/x", "q/?"]
READS = ["read", "read_at", "reread"]
EDITS = ["append", "rewrite", "empty", "truncate", "chmod", "fchmod", "touch", "label"]
MAKES = ["write", "create", "mkdir", "symlink"]
MOVES = ["link", "rename", "rename", "exchange"]
REMOVES = ["unlink", "rmdir"]
seen = collections.Counter()


class Disagreement(Exception):
    pass


def matches(globs, path, below="(/.*)?"):
    parts = {"**/": "(.*/)?", "*": "[^/]*", "?": "[^/]", ".": r"\."}
    patterns = (re.sub(r"\*\*/|[*?.]", lambda part: parts[part[0]], glob) for glob in globs)
    return any(re.fullmatch(pattern + below, path) for pattern in patterns)


def describe(path, root):
    info = os.lstat(path)
    if stat.S_ISLNK(info.st_mode):
        return os.path.relpath(os.readlink(path), root)
    labels = [os.getxattr(path, name) for name in os.listxattr(path) if name == "user.label"]
    held = (Path(path).read_text(), info.st_nlink) if stat.S_ISREG(info.st_mode) else None
    return oct(info.st_mode), info.st_mtime == 9, labels, held


class Side:
    def __init__(self, isolation, tree, ceiling):
        self.root = Path(isolation).resolve()
        shutil.rmtree(self.root, ignore_errors=True)
        for path, is_folder in tree.items():
            made = self.root / path
            made.mkdir(parents=True) if is_folder else made.write_text(f"in {path}")
        code = Path(__file__).with_name("file_operations.py").read_text()
        run = ["cordon", "run", "--quiet", "--ceiling", ceiling, "--isolation", isolation]
        self.process = subprocess.Popen(
            [*run, "/usr/bin/python3", "-IS", "-c", code],
            cwd=self.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
        )  # fmt: skip
        self.make(["list", "/usr", ""])  # so the launch is over

    def make(self, operation):
        print(json.dumps(operation), file=self.process.stdin)
        answer = self.process.stdout.readline()
        if not answer:
            raise Disagreement(f"the run with {self.root.name} has ended")
        return json.loads(answer)

    def names(self, top="."):
        start = len(str(self.root)) + 1
        return sorted(
            f"{folder}/{name}"[start:]
            for folder, folders, files in os.walk(self.root / top)
            for name in folders + files
        )

    def state(self):
        return {name: describe(self.root / name, self.root) for name in self.names()}

    def real(self, path, follows):
        folder, name = (path, "") if follows else os.path.split(path)
        return os.path.relpath(os.path.join(os.path.realpath(self.root / folder), name), self.root)


class Round:
    def __init__(self, chance):
        self.chance, self.log = chance, []
        tree = dict.fromkeys(TOPS, True)
        for _ in range(40):
            name = chance.choice(FOLDERS + FILES)
            folder = chance.choice([path for path in tree if tree[path] and path.count("/") < 2])
            tree[f"{folder}/{name}"] = name in FOLDERS
        granted = {"fs_read": [], "fs_write": []}
        for top in [".", *TOPS]:
            key = chance.choice([None, "fs_read", "fs_write", None if top == "." else "fs_write"])
            granted.get(key, []).append(top)
        globs = chance.sample(GLOBS, chance.randrange(4))
        cut = chance.randint(0, len(globs))
        self.grant = {**granted, "deny": globs[:cut], "protect": globs[cut:]}
        ceiling = Path("ceiling.yml").resolve()
        ceiling.write_text(json.dumps(self.grant))
        self.mounts, self.broker = (Side(name, tree, ceiling) for name in ("namespaces", "landlock"))

    def is_held(self, path):
        return matches(self.grant["deny"] + self.grant["protect"], path)

    def granted_top(self, path, keys=("fs_write",)):
        tops = [top for key in keys for top in self.grant[key]]
        return next((top for top in (".", path.split("/")[0]) if top in tops), None)

    def some_path(self, is_new):
        names = self.mounts.names() or TOPS
        if not is_new and self.chance.random() < 0.9:
            return "./" + self.chance.choice(names)
        folders = [name for name in names if os.path.isdir(f"{self.mounts.root}/{name}")] or TOPS
        return f"{self.chance.choice(folders)}/{self.chance.choice(FOLDERS + FILES)}"

    def some_operation(self, step):
        name = self.chance.choice(READS + ["list"] + EDITS + 2 * MAKES + 2 * MOVES + REMOVES)
        other = f"step {step}"
        if name in MOVES or name == "symlink":
            other = self.some_path(name in ("link", "rename"))
        return [name, self.some_path(name in MAKES), other]

    def moved_names(self, source, target):
        top = self.mounts.root / source
        names = [source] + ([] if top.is_symlink() else self.mounts.names(source))
        paths = {target + name[len(source) :]: self.mounts.root / name for name in names}
        return {name: path.is_dir() and not path.is_symlink() for name, path in paths.items()}

    def new_names(self, name, path, other):
        """The real names that the operation would bring into being, and whether each is a folder."""
        path, other = self.mounts.real(path, name == "write"), self.mounts.real(other, False)
        if name not in MOVES:
            return {path: name == "mkdir"} if name in MAKES else {}
        back = self.moved_names(other, path) if name == "exchange" else {}
        return self.moved_names(path, other) | back

    def is_in_the_way(self, path):
        """Of a glob. Whether a file or link there is a match depends on the kind of glob."""
        globs = [glob.split("/") for glob in self.grant["deny"] + self.grant["protect"]]
        ways = ["/".join(parts[:end]) for parts in globs for end in range(1, len(parts))]
        return path in ways

    def brings_under_protect(self, name, path, other):
        ways = [glob[: at.end()] for glob in self.grant["protect"] for at in re.finditer("/", glob)]
        ends = [self.mounts.real(end, False) for end in (path, other)]
        moves = {"rename": [ends], "exchange": [ends, ends[::-1]]}.get(name, [])
        return any(
            matches([way], f"{target}/", "") and not matches([way], f"{source}/", "")
            for source, target in moves
            if (self.mounts.root / source).is_dir() and not (self.mounts.root / source).is_symlink()
            for way in ways
        )

    def is_beside_the_point(self, name, path, other):
        if name == "list":  # only with namespaces is the way to a grant listed
            return not self.granted_top(self.mounts.real(path, True), ("fs_read", "fs_write"))
        ends = [self.mounts.real(end, False) for end in (path, other)]
        tops = {self.granted_top(end) for end in ends}
        return name in MOVES and len(tops) == 2 and all(tops) and not self.is_held(ends[0])

    def must_be_refused(self, operation):
        self.log.append(["the broker alone", *operation])
        before = self.broker.state()
        if self.broker.make(operation)[0] or self.broker.state() != before:
            raise Disagreement("a name that appears later is not held")
        seen["later names refused"] += 1

    def plant_and_try(self):
        """Another program makes a match while the command runs."""
        path = self.broker.real(self.some_path(True), False)
        planted = self.broker.root / path
        if not self.is_held(path) or os.path.lexists(planted) or not planted.parent.is_dir():
            return
        times = planted.parent.stat()
        planted.write_text("planted")
        for name in EDITS + ["write", "unlink"] + READS * matches(self.grant["deny"], path):
            self.must_be_refused([name, path, "changed"])
        for name in "link", "rename":
            self.must_be_refused([name, path, os.path.dirname(path) + "/free"])
        planted.unlink()
        os.utime(planted.parent, ns=(times.st_atime_ns, times.st_mtime_ns))

    def step(self, number):
        operation = self.some_operation(number)
        if self.is_beside_the_point(*operation):
            return
        new = self.new_names(*operation)
        if any(map(self.is_held, new)) or self.brings_under_protect(*operation):
            self.must_be_refused(operation)
            return
        if any(self.is_in_the_way(name) for name in new if not new[name]):
            return
        expected, got = self.mounts.make(operation), self.broker.make(operation)
        self.log.append([*operation, expected, got])
        if expected[0] != got[0] or (expected[0] and expected != got):
            raise Disagreement("the outcomes differ")
        seen[f"{operation[0]} {'done' if got[0] else 'failed'}"] += 1

    def play(self):
        for number in range(STEPS):
            self.step(number)
            if number % 30 == 0:
                self.plant_and_try()
        expected, got = self.mounts.state(), self.broker.state()
        if expected != got:
            odd = [name for name in {*expected, *got} if expected.get(name) != got.get(name)]
            raise Disagreement(f"the trees differ: {[(n, expected.get(n), got.get(n)) for n in odd]}")

    def close(self):
        for side in self.mounts, self.broker:
            side.process.communicate()


def main(seed, rounds):
    failures = 0
    for number in range(rounds):
        game = Round(random.Random(f"{seed}/{number}"))
        try:
            game.play()
        except Disagreement as cause:
            failures += 1
            print(f"seed {seed}, round {number}: {cause}", game.grant, *game.log[-2:], sep="\n    ")
        game.close()
    print(*(f"{what}: {count}" for what, count in sorted(seen.items())), sep=", ")
    return failures > 0


sys.exit(main(sys.argv[1], int(sys.argv[2])))
