"""Jobs timed from inside, so without the launch, beside the kernel's price for any such sandbox."""

import subprocess
from pathlib import Path

from ..harness import Bench, Trial, interleaved_medians, print_table

ROUNDS = 31
SOURCE = Path(__file__).with_suffix(".c").read_text()
COMPILE = "cc -O2 -D_GNU_SOURCE overhead.c -o"
JOBS = {
    "compile and link": ["sh", "-c", "; ".join([f"{COMPILE} out"] * 3)],
    "1-byte read and write": ["./overhead", "bytes"],
    "open, stat, read, close": ["./overhead", "files"],
}


def self_timed(bench: Bench, wrapper: list[str], job: list[str]) -> Trial:
    argv = [*wrapper, "./overhead", "time", *job]
    return lambda: float(subprocess.check_output(argv, env=bench.environment))


def run(bench: Bench) -> None:
    bench.write("overhead.c", SOURCE)
    subprocess.run([*COMPILE.split(), "overhead"], env=bench.environment, check=True)
    wrappers: dict[str, list[str]] = {
        "unconfined": [],
        "× under cordon": [bench.cordon, "run", "--write", ".", "--"],
        "× under an empty filter": ["./overhead", "filter"],
        "× with one Landlock rule too": ["./overhead", "landlock"],
    }
    rows = [["", "unconfined ms", *list(wrappers)[1:]]]
    for name, job in JOBS.items():
        trials = {label: self_timed(bench, wrapper, job) for label, wrapper in wrappers.items()}
        plain, *others = interleaved_medians(trials, ROUNDS).values()
        rows.append([name, f"{plain * 1000:.0f}", *(f"{other / plain:.2f}" for other in others)])
    print_table(rows)
