"""A skill that does nothing, from spawn to exit, beside bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from ..harness import Bench, Trial, interleaved_medians, print_table, tool

ROUNDS = {1: 300, 100: 50, 1000: 5}  # by the number of folders to read
SKILL = """---
name: nothing
description: Exits at once.
fs_read: [{}]
fs_write: [./out]
---
"""
# The least that real programs need; cordon's own baseline holds more of /etc.
SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib64"]
ETC_ENTRIES = ["alternatives", "ld.so.cache", "ssl/certs", "passwd", "group", "hosts"]


def bubblewrap(etc: Iterable[str], readable: Iterable[Path], writable: Path) -> list[str]:
    argv = [tool("bwrap"), "--unshare-all", "--die-with-parent"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in [*map(Path, SYSTEM_FOLDERS), *(Path("/etc", name) for name in etc), *readable]:
        if path.is_symlink():
            argv += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            argv += ["--ro-bind", str(path), str(path)]
    return [*argv, "--bind", str(writable), str(writable)]


def make_skill(bench: Bench, readable: list[Path]) -> Path:
    """The program of a skill that declares these folders and ./out."""
    declared = ", ".join(f"./{path.relative_to(bench.workspace)}" for path in readable)
    skill = bench.write(f"skills/{len(readable)}/SKILL.md", SKILL.format(declared)).parent
    for folder in [*readable, bench.workspace / "out"]:
        folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(tool("true"), skill / "nothing"))


def cordon(bench: Bench, *arguments: str | Path) -> Trial:
    ceiling = bench.write(bench.home / "ceiling.yml", "fs_read: [.]\nfs_write: [./out]\n")
    return bench.timed(bench.cordon, "run", "--ceiling", ceiling, *arguments)


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def busy_cores() -> Iterator[None]:
    """The spinners end by themselves if this process is killed."""
    spin = [tool("sh"), "-c", "while kill -0 $PPID; do :; done"]
    spinners = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


# How to set the machine up, and the rounds.
MACHINES: dict[str, tuple[Callable[[], AbstractContextManager[None]], int]] = {
    "one core": (one_core, 200),
    "all cores": (nullcontext, 200),
    "all cores busy": (busy_cores, 60),
}


def against_leanest(bench: Bench, machines: Iterable[str]) -> None:
    """That bubblewrap gets /usr, all of /etc and one folder."""
    program = make_skill(bench, [])
    trials = {
        "leanest bubblewrap": bench.timed(*bubblewrap(["."], [], bench.workspace), program),
        "cordon": cordon(bench, "--strict", program),
        "Landlock alone": cordon(bench, "--quiet", "--isolation", "landlock", program),
    }
    rows = [["as root" if os.getuid() == 0 else "unprivileged", *trials]]
    for machine in machines:
        arrange, rounds = MACHINES[machine]
        with arrange():
            medians = list(interleaved_medians(trials, rounds, warm_up=5).values())
        rows.append([machine, *(f"{m * 1000:.2f} ms, {m / medians[0]:.2f}×" for m in medians)])
    print_table(rows)


def against_same_folders(bench: Bench) -> None:
    rows = [("granted folders", "no sandbox ms", "cordon ms", "bubblewrap ms", "× bubblewrap")]
    for count, rounds in ROUNDS.items():
        folders = [bench.workspace / f"data/{number}" for number in range(count)]
        program = make_skill(bench, folders)
        rival = bubblewrap(ETC_ENTRIES, [program.parent, *folders], bench.workspace / "out")
        trials = {
            "no sandbox": bench.timed(program),
            "cordon": cordon(bench, "--strict", program),
            "bubblewrap": bench.timed(*rival, program),
        }
        median = interleaved_medians(trials, rounds)
        bare, ours, theirs = (f"{seconds * 1000:.2f}" for seconds in median.values())
        ratio = median["cordon"] / median["bubblewrap"]
        rows.append((f"{count} + 1", bare, ours, theirs, f"{ratio:.2f}"))
    print_table(rows)


def run_as_root(bench: Bench) -> None:
    against_leanest(bench, ["one core"])


def run(bench: Bench) -> None:
    against_leanest(bench, MACHINES)
    print()
    against_same_folders(bench)
