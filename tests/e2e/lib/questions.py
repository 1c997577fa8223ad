"""usage: questions.py SEED ROUNDS [OPTION...]

Makes random trees, links, ceilings and declarations below the current folder, and compares what
`cordon explain --can` says with a real confined attempt. Prints each disagreement, then the totals.
"""
import collections
import json
import os
import random
import shutil
import subprocess
import sys

OPERATIONS = ["list", "read", "create", "edit", "delete", "execute"]
# Sets of operations that the kernel can hold in direct mode.
HOLDABLE = [["list"], ["list", "read"], ["list", "read", "edit"], ["list", "read", "execute"],
            ["list", "read", "create", "edit"], OPERATIONS[:-1]]
NAMES = ["a", "b", "c d", "e.txt", ".f"]
QUESTIONS = 20
# A folder on the way to a grant can be listed too, but shows nothing else: so each holds a marker.
MARKER = "marker"
ATTEMPTS = f"""
while IFS=: read -r operation path; do
    case $operation in
    list) [[ $(ls -A "$path/") == *{MARKER}* ]] ;;
    read) read -r line <"$path" && [[ $line == '#!/bin/sh' ]] ;;
    create) (set -o noclobber && : >"$path") ;;
    edit) [[ -f $path ]] && : >>"$path" ;;
    delete) unlink "$path" ;;
    execute) [[ $(env "$path") == ran ]] ;;
    esac 2>/dev/null </dev/null && echo yes || echo no
done
"""


class World:
    def __init__(self, rng, top):
        self.rng, self.top, self.workspace = rng, top, f"{top}/ws"
        self.folders, self.files, self.links = [], [], []
        self.grow(self.workspace, 2)
        self.grow(f"{top}/beside", 1)
        for number in range(5):
            self.link(f"{rng.choice(self.folders)}/link{number}")

    def grow(self, folder, depth):
        os.makedirs(folder)
        open(f"{folder}/{MARKER}", "w").close()
        self.folders.append(folder)
        for number, name in enumerate(self.rng.sample(NAMES, 3)):
            path = f"{folder}/{name}"
            if number and depth and self.rng.random() < 0.7:
                self.grow(path, depth - 1)
                continue
            with open(path, "w") as file:
                file.write("#!/bin/sh\necho ran\n")
            os.chmod(path, 0o755)
            self.files.append(path)

    def link(self, path):
        target = self.rng.choice(self.folders * 2 + self.files + self.links + [path, path + "x"])
        is_relative = self.rng.random() < 0.5
        os.symlink(os.path.relpath(target, os.path.dirname(path)) if is_relative else target, path)
        self.links.append(path)

    def disguise(self, path):
        """The same object, often by way of a link."""
        ways = [link + path[len(real):] for link in self.links
                if (path + "/").startswith((real := os.path.realpath(link)) + "/")]
        return self.rng.choice(ways + [path])

    def spell(self, path):
        return "./" + os.path.relpath(path, self.workspace) if self.rng.random() < 0.6 else path

    def paths(self, most):
        pool = self.folders * 3 + [self.workspace] * 8 + self.files + self.links
        return [self.spell(self.disguise(self.rng.choice(pool)))
                for _ in range(self.rng.randint(1, most))]

    def policy(self):
        rng = self.rng
        policy = {"fs_read": self.paths(4), "fs_write": self.paths(3)}
        if rng.random() < 0.3:
            policy["fs"] = [{"path": path, "allow": rng.choice(HOLDABLE)} for path in self.paths(2)]
        for key in "deny", "protect":
            if rng.random() < 0.25:
                policy[key] = [rng.choice(["", "*/", "**/"]) + rng.choice(NAMES + ["link1"])]
        return policy

    def question(self, number):
        operation = self.rng.choice(OPERATIONS)
        path = self.rng.choice(self.folders if operation in ("list", "create") else self.files)
        path = self.disguise(path) + (f"/new{number}" if operation == "create" else "")
        if self.rng.random() < 0.15:  # by way of ".."
            detour = self.rng.choice(self.folders)
            return f"{operation}:{detour}/{os.path.relpath(path, detour)}"
        return f"{operation}:{self.spell(path)}"

    def questions(self):
        """Deletions come last, once for each file, so that no attempt spoils another."""
        asked = [self.question(number) for number in range(QUESTIONS)]
        deletions = {os.path.realpath(os.path.join(self.workspace, question[7:])): question
                     for question in asked if question.startswith("delete:")}
        return [each for each in asked if not each.startswith("delete:")] + [*deletions.values()]


def play(seed, options, totals):
    world = World(random.Random(seed), os.path.abspath(seed))
    policies = {"ceiling": world.policy(), "declare": world.policy()}
    for option, policy in policies.items():
        with open(f"{world.top}/{option}.json", "w") as file:
            json.dump(policy, file)
        options = [*options, f"--{option}", file.name]

    def cordon(*words, **more):
        return subprocess.run(["cordon", words[0], *options, *words[1:]], cwd=world.workspace,
                              capture_output=True, text=True, **more)

    questions = world.questions()
    answers = [cordon("explain", "--can", question) for question in questions]
    run = cordon("run", "bash", "-c", ATTEMPTS, input="\n".join(questions) + "\n")
    if run.returncode == 125:  # a grant that this host cannot hold
        totals["refused"] += 1
        questions = []
    elif len(run.stdout.split()) != len(questions):
        sys.exit(f"{seed}: the attempts ended early: {run.stderr}")
    for question, answer, outcome in zip(questions, answers, run.stdout.split()):
        totals[outcome] += 1
        if answer.returncode != ["yes", "no"].index(outcome):
            totals["wrong"] += 1
            links = {link: os.readlink(link) for link in world.links if os.path.islink(link)}
            print(f"{seed}: {question}: the kernel said {outcome}, and --can {answer.stdout}"
                  f"    {policies}\n    {links}")
    shutil.rmtree(world.top)


def main(seed, rounds, *options):
    totals = collections.Counter()
    for number in range(int(rounds)):
        play(f"{seed}-{number}", options, totals)
    print(dict(totals))
    # Agreement means little unless both answers are common.
    return totals["wrong"] > 0 or min(totals["yes"], totals["no"]) < 2 * int(rounds)


sys.exit(main(*sys.argv[1:]))
