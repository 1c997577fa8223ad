"""A skill that does nothing, from spawn to exit, beside bubblewrap with the same folders."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from ..harness import Bench, interleaved_medians, print_times, tool

ROUNDS = 300
SKILL = """---
name: nothing
description: Exits at once.
fs_read: [./data]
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


def run(bench: Bench) -> None:
    skill = bench.write("skills/nothing/SKILL.md", SKILL).parent
    program = shutil.copy(tool("true"), skill / "nothing")
    ceiling = bench.write(bench.home / "ceiling.yml", "fs_read: [.]\nfs_write: [./out]\n")
    data, out = bench.workspace / "data", bench.workspace / "out"
    data.mkdir()
    out.mkdir()
    trials = {
        "no sandbox": bench.timed(program),
        "cordon": bench.timed(bench.cordon, "run", "--strict", "--ceiling", ceiling, program),
        "bubblewrap": bench.timed(*bubblewrap([skill, data], [out]), program),
    }
    print_times(interleaved_medians(trials, ROUNDS, warm_up=10), baseline="bubblewrap")
