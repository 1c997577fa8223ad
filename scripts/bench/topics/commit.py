"""A commit of many changes at two sizes, beside the binary that BASELINE names, if any."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from ..harness import Bench, BenchError, Trial, interleaved_medians, print_table, tool

SIZES = [5_000, 50_000]
ROUNDS = 5
FOLDERS_PER_PACKAGE = 25
# In each folder. The command edits `m*`, deletes `d*` and creates `c*`.
MODIFIED, CREATED, DELETED = 10, 6, 4
CHANGES_PER_FOLDER = MODIFIED + CREATED + DELETED
COMMAND = f"""
import glob, os
for folder in glob.glob("*/*"):
    for name in [f"m{{n}}" for n in range({MODIFIED})] + [f"c{{n}}" for n in range({CREATED})]:
        with open(f"{{folder}}/{{name}}", "a") as file:
            file.write("new\\n")
    for n in range({DELETED}):
        os.unlink(f"{{folder}}/d{{n}}")
"""

# Read on import, while the user may still be one who can reach it.
BASELINE = Path(os.environ["BASELINE"]).read_bytes() if os.environ.get("BASELINE") else None


def make_tree(root: Path, changes: int) -> None:
    names = [f"m{n}" for n in range(MODIFIED)] + [f"d{n}" for n in range(DELETED)]
    for number in range(changes // CHANGES_PER_FOLDER):
        package, module = divmod(number, FOLDERS_PER_PACKAGE)
        folder = root / f"package{package}" / f"module{module}"
        folder.mkdir(parents=True)
        for name in names:
            (folder / name).write_text("old\n" * 50)


def stage(bench: Bench, cordon: str, root: Path, changes: int) -> str:
    options = ["--json", "--workspace", str(root), "--write", ".", "--write-mode", "staged"]
    command = [cordon, "run", *options, tool("python3"), "-c", COMMAND]
    ended = subprocess.run(command, env=bench.environment, capture_output=True, check=False)
    if ended.returncode != 0 or len((result := json.loads(ended.stdout))["changes"]) != changes:
        raise BenchError(f"{cordon} did not stage {changes} changes: {ended.stderr.decode()}")
    return str(result["job"])


def commit_trial(bench: Bench, cordon: str, changes: int) -> Trial:
    """Each binary commits what it staged itself, in a new tree that is already on disk."""
    root = bench.workspace / "tree"

    def trial() -> float:
        make_tree(root, changes)
        job = stage(bench, cordon, root, changes)
        os.sync()
        seconds = bench.timed(tool("sh"), "-c", 'exec "$@" 2>&1', "-", cordon, "commit", job)()
        files = [path for path in root.rglob("*") if path.is_file()]
        wanted = changes // CHANGES_PER_FOLDER * (MODIFIED + CREATED)
        if len(files) != wanted or not all(path.read_text().endswith("new\n") for path in files):
            raise BenchError(f"{cordon} did not commit the changes")
        shutil.rmtree(root)
        return seconds

    return trial


def run(bench: Bench) -> None:
    binaries = {"cordon": bench.cordon}
    if BASELINE:
        copy = bench.home / "baseline"
        copy.write_bytes(BASELINE)
        copy.chmod(0o755)
        binaries["baseline"] = str(copy)
    small, large = (
        interleaved_medians(
            {name: commit_trial(bench, path, size) for name, path in binaries.items()}, ROUNDS, 0
        )
        for size in SIZES
    )
    rows = [("median ms", *(f"{size:,} changes" for size in SIZES), "growth")]
    for name in binaries:
        times = [f"{seconds[name] * 1000:.0f}" for seconds in (small, large)]
        rows.append((name, *times, f"{large[name] / small[name]:.1f}×"))
    if BASELINE:
        ratios = [f"{seconds['cordon'] / seconds['baseline']:.2f}" for seconds in (small, large)]
        rows.append(("× baseline", *ratios, ""))
    print_table(rows)
