"""usage: advice.py FOLDER SEED ROUNDS

Makes random home folders with credentials in them, traces a few attempts in each, and follows the
advice: as flags, or as lines of a SKILL.md and a ceiling. Every attempt must then work, unless
cordon said that it has no advice for it and its folder really is unsafe. No credential file that
was not opened may be readable.
"""

import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

STORES = [".ssh/id_work", ".aws/config", ".cargo/credentials.toml", ".claude/.credentials.json",
          ".config/gh/hosts.yml", ".docker/config.json", ".m2/settings.xml", ".npmrc", ".netrc"]
NAMED = [".env", "id_ed25519", ".git-credentials"]
NAMES = ["a", "b c", "lib", "v1.2", "é", "it's"]


@dataclass
class Attempt:
    operation: str
    path: Path
    code: str
    folder: Path | None = None  # that a grant would have to cover


class Tree:
    def __init__(self, top: Path, dice: random.Random) -> None:
        self.top, self.dice, self.home = top, dice, top / "home"
        self.workspace = self.home / "ws"
        self.secrets = [self.home / name for name in dice.sample(STORES, 5)]
        self.folders = [self.workspace, top / "outside", *(path.parent for path in self.secrets)]
        for _ in range(8):
            self.folders.append(dice.choice(self.folders) / dice.choice(NAMES))
        self.folders = sorted(set(self.folders))
        away = [path for path in self.folders if not path.is_relative_to(self.workspace)]
        self.secrets += [dice.choice(away) / name for name in dice.sample(NAMED, 2)]
        self.files = [folder / f"{number}.txt" for folder in self.folders
                      for number in range(dice.choice([1, 2, 12]))]
        for path in self.files + self.secrets:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("SECRET\n" if path in self.secrets else "plain\n")

    def attempts(self) -> list[Attempt]:
        # What is made directly in the home folder lands in the private one.
        folder = self.dice.choice([path for path in self.folders if path != self.home])
        files = [path for path in self.files if path.parent == folder]
        new = folder / self.dice.choice(["new", "new.log"])
        secret = self.dice.choice(self.secrets)
        wide = self.dice.choice([folder, folder, Path("/"), self.top])

        def made(operation: str, path: Path, code: str, needs: Path | None = None) -> Attempt:
            return Attempt(operation, path, code.format(shlex.quote(str(path))), needs)

        return self.dice.choice([
            [made("read", path, ": <{}") for path in files],
            [made("read", secret, ": <{}")],
            [made("edit", files[0], ": >>{}")],
            [made("create", new, ": >{}", folder)],
            [made("create", folder / "made", "mkdir -p {}")],
            [made("list", wide, "ls {} >/dev/null", wide)],
        ])

    def is_unsafe(self, folder: Path | None) -> bool:
        if folder is None:
            return False
        whole = [self.home / name for name in (".ssh", ".aws", ".config/gh")]
        return any(path.is_relative_to(folder) for path in self.secrets) or any(
            folder.is_relative_to(store) for store in whole)

    def run(self, code: str, flags: list[str], as_skill: bool) -> subprocess.CompletedProcess[str]:
        script = self.workspace / "skill/run.sh"
        if as_skill:
            script.write_text(code)
        command = [str(script)] if as_skill else ["bash", "-c", code]
        return subprocess.run(["cordon", "run", *flags, "--", *command], cwd=self.workspace,
                              env={"HOME": str(self.home), "PATH": os.environ["PATH"]},
                              capture_output=True, text=True, check=False)


def follow(tree: Tree, said: str, as_lines: bool) -> list[str]:
    if not as_lines:
        return [word for line in re.findall(r"pass: (.*)", said) for word in shlex.split(line)]
    front = "".join(re.findall(r"^cordon:   (.*\n)", said, re.MULTILINE))
    (tree.workspace / "skill/SKILL.md").write_text(f"---\nname: skill\n{front}---\n")
    keys = "".join(re.findall(r"`extends: default`, set (.*\n)", said))
    (tree.top / "ceiling.yml").write_text(f"extends: default\n{keys}")
    return ["--ceiling", str(tree.top / "ceiling.yml")]


def play(top: Path, dice: random.Random, tally: Counter[str]) -> None:
    tree = Tree(top, dice)
    as_skill = dice.random() < 0.5
    if as_skill:
        (tree.workspace / "skill").mkdir()
        (tree.workspace / "skill/SKILL.md").write_text("---\nname: skill\n---\n")
    attempts = [each for _ in range(3) for each in tree.attempts()]
    code = "".join(f"{each.code} && echo {number}\n" for number, each in enumerate(attempts))
    before = tree.run(code + "true\n", ["--trace"], as_skill)
    flags = follow(tree, before.stderr, as_skill and dice.random() < 0.7)
    peek = f"cat {shlex.join(map(str, tree.secrets))} | wc -l >&2\n"
    opened = {each.path for each in attempts} & set(tree.secrets)
    after = tree.run(code + "echo ran\n" + peek, ["--strict", *flags], as_skill)
    story = f"{code}\n{before.stderr}\n{after.stdout}\n{after.stderr}"
    assert "ran" in after.stdout.split(), story
    assert int(after.stderr.split()[-1]) == len(opened), f"credentials are readable\n{story}"
    for number, each in enumerate(attempts):
        if str(number) in after.stdout.split():
            tally["mended"] += str(number) not in before.stdout.split()
        else:
            assert tree.is_unsafe(each.folder) and "no advice" in before.stderr, f"{each}\n{story}"
            tally["withheld"] += 1


def main(folder: Path, seed: int, rounds: int) -> None:
    tally: Counter[str] = Counter()
    for number in range(seed, seed + rounds):
        print(f"SEED={number}")
        play(folder / str(number), random.Random(number), tally)
    print(dict(tally))
    assert tally["mended"] > rounds and tally["withheld"], "the trees tested too little"


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
