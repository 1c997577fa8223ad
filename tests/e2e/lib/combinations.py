"""usage: combinations.py SEED | combinations.py FACTOR=VALUE...

Has combination.py play rows until every pair of settings has been in one, or plays just the row that is
given. The caller, root or not, is the last factor: each pass of the tests covers all the other pairs.
"""
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from pairs import all_pairs, complete, cover, pairs_in

SWITCH = ["off", "on"]
FACTORS = {
    "isolation": ["namespaces", "landlock"],
    "nesting": ["none", "outer", "inner"],  # an outer cordon runs this one, or this one an inner
    "writes": ["direct", "staged", "atomic", "ephemeral"],
    **dict.fromkeys("session rootfs hosts secret proxy listen trace globs job terminal limits".split(), SWITCH),
}


def settings(text):
    return frozenset(tuple(word.split("=")) for word in text.split())


# Nothing else may be refused, and these only with a cause that holds the text.
MAY_BE_REFUSED = {settings(combination): text for combination, text in [
    ("isolation=landlock writes=staged", "stage writes"),
    ("isolation=landlock writes=atomic", "stage writes"),
    ("isolation=landlock writes=ephemeral", "stage writes"),
    ("isolation=landlock session=on", "needs namespaces"),
    ("isolation=landlock rootfs=on", "rootfs"),
    ("session=on writes=atomic", "atomic"),
    *[("isolation=namespaces nesting=outer", "/proc")] * (os.getuid() == 0),
]}
# These run, but can leave a feature with nothing to do, so their rows prove nothing of its other pairs.
IDLE = [settings(combination) for combination in [
    "hosts=off secret=on",
    "hosts=off proxy=on",
    "nesting=outer session=on listen=on",
    "nesting=inner isolation=landlock globs=on",
]]
REFUSED = 3  # combination.py's exit status

played, ran, failures = [], [], []


def in_outer_cordon(box):
    readable = [f"--read={os.environ[name]}" for name in ("ROOT", "BUILD", "NET")]
    return ["cordon", "run", "--quiet", "--syscalls=nested", "--host-net", "--env=NET", "--write", box,
            *readable, "--"]


def play(row):
    """Returns whether the row was refused."""
    words = [f"{name}={dict(row)[name]}" for name in FACTORS]
    box = tempfile.mkdtemp(dir=os.environ["BOX"])
    command = [sys.executable, "-B", Path(__file__).with_name("combination.py"), box, *words]
    outer = in_outer_cordon(box) if ("nesting", "outer") in row else []
    ended = subprocess.run(outer + command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    is_excused = any(part <= row and text in ended.stdout for part, text in MAY_BE_REFUSED.items())
    played.append(row)
    if ended.returncode == 0:
        ran.append(row)
    elif ended.returncode != REFUSED or not is_excused:
        failures.append(f"{' '.join(words)}\n{ended.stdout}")
    return ended.returncode == REFUSED


def sweep(chance):
    def row_for(part):
        others = [other for other in [*MAY_BE_REFUSED, *IDLE] if not other <= part]
        return complete(FACTORS, part, others, chance) or complete(FACTORS, part, [], chance)

    refused = [part for part in MAY_BE_REFUSED if play(row_for(part))]
    for row in cover(FACTORS, refused + IDLE, chance):
        play(row)
    for part in IDLE + sorted(all_pairs(FACTORS), key=sorted):
        if not any(part <= row for row in played):
            play(row_for(part))
    report(refused + IDLE, chance)


def report(avoided, chance):
    """Counts from what happened, not from what was planned."""
    pairs = all_pairs(FACTORS)
    tried = set().union(*map(pairs_in, played))
    worked = set().union(*(pairs_in(row) for row in ran if not any(part <= row for part in IDLE)))
    lacking = [sorted(pair) for pair in pairs - worked
               if pair not in tried or complete(FACTORS, pair, avoided, chance)]
    if lacking and not failures:
        failures.append(f"not covered: {lacking}")
    print(f"{len(ran)} of {len(played)} rows ran; {len(tried)} of {len(pairs)} pairs tried, "
          f"{len(worked)} at work")


if "=" in sys.argv[1]:
    defaults = {name: values[0] for name, values in FACTORS.items()}
    print("refused" if play(frozenset((defaults | dict(settings(" ".join(sys.argv[1:])))).items())) else "ran")
else:
    sweep(random.Random(sys.argv[1]))
sys.exit("\n".join(failures) or 0)
