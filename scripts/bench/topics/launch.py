"""A skill that does nothing, from spawn to exit, beside bubblewrap with the same folders."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from ..harness import Bench, Trial, interleaved_medians, print_table, tool

ROUNDS = {1: 500, 100: 100, 1000: 10}  # by the number of folders to read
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


def bubblewrap(readable: Iterable[Path], writable: Iterable[Path]) -> list[str]:
    argv = [tool("bwrap"), "--unshare-all", "--die-with-parent"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in [*map(Path, SYSTEM_FOLDERS), *(Path("/etc", name) for name in ETC_ENTRIES)]:
        if path.is_symlink():
            argv += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            argv += ["--ro-bind", str(path), str(path)]
    for option, paths in ("--ro-bind", readable), ("--bind", writable):
        for path in paths:
            argv += [option, str(path), str(path)]
    return argv


def launchers(bench: Bench, name: str, readable: list[Path]) -> dict[str, Trial]:
    """A skill that declares these folders and ./out, under cordon and under bubblewrap."""
    declared = ", ".join(f"./{path.relative_to(bench.workspace)}" for path in readable)
    skill = bench.write(f"skills/{name}/SKILL.md", SKILL.format(declared)).parent
    program = shutil.copy(tool("true"), skill / "nothing")
    ceiling = bench.write(bench.home / "ceiling.yml", "fs_read: [.]\nfs_write: [./out]\n")
    out = bench.workspace / "out"
    for folder in [*readable, out]:
        folder.mkdir(parents=True, exist_ok=True)
    return {
        "no sandbox": bench.timed(program),
        "cordon": bench.timed(bench.cordon, "run", "--strict", "--ceiling", ceiling, program),
        "bubblewrap": bench.timed(*bubblewrap([skill, *readable], [out]), program),
    }


def run(bench: Bench) -> None:
    rows = [("granted folders", "no sandbox ms", "cordon ms", "bubblewrap ms", "× bubblewrap")]
    for count, rounds in ROUNDS.items():
        folders = [bench.workspace / f"data/{number}" for number in range(count)]
        median = interleaved_medians(launchers(bench, str(count), folders), rounds, warm_up=5)
        bare, ours, theirs = (f"{seconds * 1000:.2f}" for seconds in median.values())
        ratio = median["cordon"] / median["bubblewrap"]
        rows.append((f"{count} + 1", bare, ours, theirs, f"{ratio:.2f}"))
    print_table(rows)
