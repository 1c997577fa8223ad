"""Tracing, beside strace --seccomp-bpf stopping at the same system calls."""

import platform
from pathlib import Path

from ..harness import Bench, interleaved_medians, print_times, tool

ROUNDS = 9
FILES = 5000
SOURCES = 10
CALL_LIST = Path(__file__).resolve().parents[3] / "profiles/syscalls/trace.list"
MAKEFILE = """objects: $(patsubst %.c,%.o,$(wildcard *.c))
"""
HEADERS = ["stdio.h", "stdlib.h", "string.h", "unistd.h", "signal.h", "pthread.h"]
# strace also stops at fstat, which cordon tells from stat by its flags; only make calls it much.
WORKLOADS = {
    "one path, 20,000 times": "for ((i = 0; i < 20000; i++)); do test -e tree/0/0; done",
    f"{FILES:,} paths, once each": "find tree -type f -size +1",
    f"make, {SOURCES} C files": "make --silent --always-make -C source",
}


def traced_calls() -> list[str]:
    calls: list[str] = []
    for line in CALL_LIST.read_text().splitlines():
        words = line.removeprefix(f"on {platform.machine()} ").partition(" if ")[0].split()
        if words[:1] == ["notify"]:
            calls += [f"?{word.rstrip('?')}" for word in words[1:]]  # ? passes over an unknown one
    return [call for call in calls if call != "?rt_sigaction"]  # strace would stop for every signal


def fill_workspace(bench: Bench) -> None:
    for number in range(FILES):
        bench.write(f"tree/{number % 50}/{number}", "")
    includes = "".join(f"#include <{header}>\n" for header in HEADERS)
    for number in range(SOURCES):
        bench.write(f"source/{number}.c", f"{includes}int value{number};\n")
    bench.write("source/Makefile", MAKEFILE)


def run(bench: Bench) -> None:
    fill_workspace(bench)
    confined = ["--write", ".", "--quiet"]
    strace = [tool("strace"), "-f", "--seccomp-bpf", "-qq", "-o", "/dev/null"]
    prefixes = {
        "cordon run": [bench.cordon, "run", *confined],
        "cordon run --trace": [bench.cordon, "run", "--trace", *confined],
        "cordon learn": [bench.cordon, "learn", *confined],
        "strace": [*strace, "-e", "trace=" + ",".join(traced_calls())],
    }
    for title, code in WORKLOADS.items():
        print(f"  {title}")
        trials = {name: bench.timed(*argv, "bash", "-c", code) for name, argv in prefixes.items()}
        print_times(interleaved_medians(trials, ROUNDS), baseline="strace")
