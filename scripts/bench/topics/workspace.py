"""The glob walk beside find, and a staged run with one change, in trees of two sizes."""

import os
from pathlib import Path

from ..harness import Bench, Trial, interleaved_medians, print_table, tool

SIZES = [10_000, 100_000]
FILES_PER_FOLDER = 20
FOLDERS_PER_PACKAGE = 25
WALK_ROUNDS = 40
STAGED_ROUNDS = 100
# What the workspace profile denies.
FIND_TESTS = ["-name", ".env", "-o", "-name", ".env.*", "-o", "-name", "*.pem"]


def make_tree(root: Path, files: int) -> None:
    """Empty files, with one denied name in each package."""
    for number in range(files // FILES_PER_FOLDER):
        package, module = divmod(number, FOLDERS_PER_PACKAGE)
        folder = root / f"package{package}" / f"module{module}"
        folder.mkdir(parents=True)
        for file in range(FILES_PER_FOLDER):
            (folder / (f"source{file}.js" if module or file else ".env")).touch()


def walk_trials(bench: Bench, root: Path) -> dict[str, Trial]:
    cordon = [bench.cordon, "run", "--workspace", str(root)]
    return {
        "find": bench.timed(tool("find"), root, *FIND_TESTS),
        "run, no globs": bench.timed(*cordon, "--write", ".", "true"),
        "run, workspace profile": bench.timed(*cordon, "--ceiling", "workspace", "true"),
    }


def staged_trial(bench: Bench, root: Path) -> Trial:
    options = ["--json", "--workspace", str(root), "--write", ".", "--write-mode", "staged"]
    edit = ["sh", "-c", "echo more >>package0/module1/source1.js"]
    return bench.timed(bench.cordon, "run", *options, *edit)


def run(bench: Bench) -> None:
    roots = {f"{size:,} files": bench.workspace / str(size) for size in SIZES}
    for size, root in zip(SIZES, roots.values()):
        make_tree(root, size)
    os.sync()
    staged = interleaved_medians(
        {label: staged_trial(bench, root) for label, root in roots.items()}, STAGED_ROUNDS
    )
    columns = []
    for label, root in roots.items():
        seconds = interleaved_medians(walk_trials(bench, root), WALK_ROUNDS)
        seconds["the globs' share"] = seconds["run, workspace profile"] - seconds["run, no globs"]
        seconds["staged, one change"] = staged[label]
        columns.append(seconds)
    rows = [(name, *(f"{column[name] * 1000:.1f}" for column in columns)) for name in columns[0]]
    print_table([("median ms", *roots), *rows])
