"""With Landlock alone: the relay and the loopback beside namespaces, and compile jobs."""

import shutil
from pathlib import Path

from ..harness import Bench, Trial, interleaved_medians, print_table, print_times
from .network import STREAM, TOTAL_MIB, run_client, serve_stream, server

ROUNDS = 15
TIMES = 2000
ISOLATIONS = "namespaces", "landlock"
COMPILE_ROUNDS = 9
BASE = Path(__file__).resolve().parents[3] / "base"
MAKE = ("make", "--silent", "--always-make", "CPPFLAGS=-std=gnu2x -D_GNU_SOURCE -I.")
# The broker's cost is per path, so the job that does least besides reading headers suffers most.
COMPILE_JOBS = {"some of cordon's base/, -O2 -g": "CFLAGS=-O2 -g", "the same, -O0": "CFLAGS=-O0"}

# Each times one use of the command's own loopback.
LOOP = f"""
import socket, time
{{}}
start = time.perf_counter()
for _ in range({TIMES}): {{}}
print((time.perf_counter() - start) / {TIMES})
"""
USES = {
    "connect and accept": LOOP.format(
        "s = socket.create_server(('127.0.0.1', 0)); name = s.getsockname()",
        "c = socket.socket(); c.connect(name); s.accept()[0].close(); c.close()",
    ),
    "a UDP datagram": LOOP.format(
        "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(name := ('127.0.0.1', 7000))",
        "s.sendto(b'x', name); s.recvfrom(9)",
    ),
    "sendmsg and recvmsg": LOOP.format(
        "a, b = socket.socketpair()", "a.sendmsg([b'x']); b.recvmsg(9)"
    ),
}


def trials(bench: Bench, options: list[str], code: str, *arguments: str) -> dict[str, Trial]:
    def trial(isolation: str) -> Trial:
        cordon = [bench.cordon, "run", "--quiet", "--isolation", isolation, *options]
        return lambda: run_client(bench, cordon, code, *arguments)[0]

    return {isolation: trial(isolation) for isolation in ISOLATIONS}


def compare_throughput(bench: Bench) -> None:
    rows = [("median MiB/s", *ISOLATIONS, "ratio")]
    with server(serve_stream) as port:
        for way in "upload", "download":
            both = trials(bench, ["--net", f"127.0.0.1:{port}"], STREAM, str(port), way[0])
            usual, alone = (TOTAL_MIB / took for took in interleaved_medians(both, ROUNDS).values())
            rows.append((way, f"{usual:.0f}", f"{alone:.0f}", f"{alone / usual:.2f}"))
    print_table(rows)


def compare_calls(bench: Bench) -> None:
    rows = [("median µs", *ISOLATIONS)]
    for name, code in USES.items():
        usual, alone = interleaved_medians(trials(bench, [], code), 5).values()
        rows.append((name, f"{usual * 1e6:.1f}", f"{alone * 1e6:.1f}"))
    print_table(rows)


def compare_compile_jobs(bench: Bench) -> None:
    shutil.copytree(BASE, bench.workspace / "base")
    bench.write("Makefile", "objects: $(patsubst %.c,%.o,$(wildcard base/[p-t]*.c))\n")
    alone = (bench.cordon, "run", "--quiet", "--isolation", "landlock", "--write", ".")
    prefixes = {
        "unconfined": ("/usr/bin/env",),
        "Landlock alone": alone,
        "with protect": (*alone, "--protect", ".git/hooks"),
        "with deny": (*alone, "--deny", "**/.env"),
    }
    for title, flags in COMPILE_JOBS.items():
        print(f"  make, {title}")
        trials = {name: bench.timed(*argv, *MAKE, flags) for name, argv in prefixes.items()}
        print_times(interleaved_medians(trials, COMPILE_ROUNDS), baseline="unconfined")


def run(bench: Bench) -> None:
    compare_throughput(bench)
    print()
    compare_calls(bench)
    print()
    compare_compile_jobs(bench)
