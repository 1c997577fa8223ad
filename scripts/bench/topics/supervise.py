"""Spooling 1 GiB beside tee, and what a supervisor costs while its command is idle."""

import random
import string
import subprocess
import sysconfig
import time
from collections.abc import Sequence
from pathlib import Path

from ..harness import Bench, BenchError, Trial, interleaved_medians, print_table

ROUNDS = 5
MIB = 1 << 20
SAMPLE_BYTES = 8 * MIB
TOTAL_BYTES = 1024 * MIB
IDLE_SECONDS = 2
TOKEN_PREFIXES = ["ghp_", "sk-", "AKIA", "xoxb-", "glpat-", "npm_", "eyJ", "", "", ""]


def sample_text() -> bytes:
    """Real text, since zeros or one repeated line would flatter the search for secrets."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    text = b"".join(path.read_bytes() for path in sources)
    return (text * (SAMPLE_BYTES // len(text) + 1))[:SAMPLE_BYTES]


def make_secrets() -> dict[str, str]:
    chance, alphabet = random.Random(1), string.ascii_letters + string.digits
    return {
        f"TOKEN{number}": prefix + "".join(chance.choices(alphabet, k=32))
        for number, prefix in enumerate(TOKEN_PREFIXES)
    }


def spooling(bench: Bench, *command: str) -> Trial:
    timed, spool = bench.timed(*command), bench.workspace / "spool"

    def trial() -> float:
        seconds = timed()
        if spool.stat().st_size != TOTAL_BYTES:
            raise BenchError(f"the spool holds {spool.stat().st_size} bytes, not {TOTAL_BYTES}")
        spool.unlink()
        return seconds

    return trial


def compare_throughput(bench: Bench, secrets: dict[str, str]) -> None:
    (bench.workspace / "sample").write_bytes(sample_text())
    producer = ["cat", *["sample"] * (TOTAL_BYTES // SAMPLE_BYTES)]
    env = ["/usr/bin/env", *(f"{name}={value}" for name, value in secrets.items())]
    cordon = [*env, bench.cordon, "run", "--spool", "spool"]
    flags = [f"--secret={name}" for name in secrets]
    trials = {
        "tee": spooling(bench, *env, "sh", "-c", '"$@" | tee spool', "sh", *producer),
        "cordon --spool": spooling(bench, *cordon, *producer),
        "with ten secrets": spooling(bench, *cordon, *flags, *producer),
    }
    seconds = interleaved_medians(trials, ROUNDS)
    rows = [
        (name, f"{TOTAL_BYTES / MIB / value:.0f}", f"{seconds['tee'] / value:.2f}")
        for name, value in seconds.items()
    ]
    print_table([("", "median MiB/s", "× tee"), *rows])


def status_number(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.split(":")[0].endswith(field))


def idle_cost(bench: Bench, secrets: dict[str, str], options: Sequence[str]) -> tuple[str, ...]:
    """Peak memory after a burst of output, and context switches during the silence that follows."""
    script = "cat sample sample; echo >&2; exec cat"
    with subprocess.Popen(
        [bench.cordon, "run", *options, "sh", "-c", script],
        env=bench.environment | secrets,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        if process.stderr is None or process.stderr.readline() != b"\n":
            raise BenchError(f"cordon run {' '.join(options)} did not start")
        time.sleep(0.2)
        init = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        both = process.pid, init
        before = sum(status_number(pid, "ctxt_switches") for pid in both)
        time.sleep(IDLE_SECONDS)
        wake_ups = sum(status_number(pid, "ctxt_switches") for pid in both) - before
        peaks = [f"{status_number(pid, 'VmHWM') / 1024:.2f}" for pid in both]
    return (*peaks, f"{wake_ups / IDLE_SECONDS:.1f}")


def run(bench: Bench) -> None:
    secrets = make_secrets()
    compare_throughput(bench, secrets)
    cases = {
        "--timeout": ["--timeout=1h"],
        "--spool, ten secrets": ["--spool=spool", *(f"--secret={name}" for name in secrets)],
        "--memory": ["--memory=1g"],
    }
    rows = [(name, *idle_cost(bench, secrets, options)) for name, options in cases.items()]
    print()
    print_table([("", "supervisor peak MiB", "PID 1 peak MiB", "idle wake-ups/s"), *rows])
