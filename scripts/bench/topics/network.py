"""The relay beside socat, many connections at once, and what a host list adds to a launch."""

import resource
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ..harness import Bench, BenchError, Trial, interleaved_medians, print_table, print_times, tool

ROUNDS = 7
LAUNCH_ROUNDS = 300
MIB = 1 << 20
TOTAL_MIB = 1024
CONNECTIONS = 1000

# Each client times itself, so that no launch is counted.
STREAM = f"""
import socket, sys, time
way, block, start = sys.argv[2].encode(), bytearray({MIB}), time.perf_counter()
s = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
s.sendall(way)
count = 0
if way == b"u":
    for _ in range({TOTAL_MIB}): s.sendall(block)
    s.shutdown(socket.SHUT_WR)
    count = int(s.makefile().read())
while length := s.recv_into(block): count += length
assert count == {TOTAL_MIB * MIB}, count
print(time.perf_counter() - start)
"""
CROWD = f"""
import contextlib, resource, socket, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
crowd, echoed, start = [], 0, time.perf_counter()
for number in range({CONNECTIONS}):
    with contextlib.suppress(OSError):
        s = socket.create_connection(("bench.localhost", int(sys.argv[1])), 20)
        s.sendall(b"e%04d" % number)
        crowd.append((s, b"%04d" % number))
for s, sent in crowd:
    with contextlib.suppress(OSError):
        echoed += s.recv(4) == sent
print(echoed, time.perf_counter() - start)
"""


def serve_stream(listener: socket.socket) -> None:
    block = bytearray(MIB)
    while True:
        with listener.accept()[0] as client:
            if client.recv(1) == b"u":
                client.sendall(b"%d" % sum(iter(lambda: client.recv_into(block), 0)))
                continue
            for _ in range(TOTAL_MIB):
                client.sendall(block)


def serve_crowd(listener: socket.socket) -> None:
    """Answers nobody until all have arrived, so that they are open at once."""
    crowd = [listener.accept()[0] for _ in range(CONNECTIONS)]
    for client in crowd:
        with client:
            client.sendall(client.recv(5, socket.MSG_WAITALL)[1:])


@contextmanager
def server(serve: Callable[[socket.socket], None]) -> Iterator[int]:
    def until_closed() -> None:
        with suppress(OSError):
            serve(listener)

    with socket.create_server(("127.0.0.1", 0), backlog=CONNECTIONS) as listener:
        threading.Thread(target=until_closed, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def run_client(bench: Bench, prefix: Sequence[str], code: str, *arguments: str) -> list[float]:
    argv = [*prefix, sys.executable, "-I", "-c", code, *arguments]
    done = subprocess.run(argv, env=bench.environment, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise BenchError(f"exit status {done.returncode} from a client")
    return [float(word) for word in done.stdout.split()]


def through_cordon(bench: Bench, port: int, way: str) -> Trial:
    cordon = [bench.cordon, "run", "--net", f"127.0.0.1:{port}"]
    return lambda: run_client(bench, cordon, STREAM, str(port), way)[0]


def through_socat(bench: Bench, port: int, way: str, *options: str) -> Trial:
    """The same two hops over loopback as through cordon."""
    ends = ["TCP4-LISTEN:0,bind=127.0.0.1", f"TCP4:127.0.0.1:{port}"]
    argv = [tool("socat"), "-d", "-d", "-t", "20", *options, *ends]

    def trial() -> float:
        with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as socat:
            try:
                listening = next(line for line in socat.stderr or [] if "listening on" in line)
                return run_client(bench, [], STREAM, listening.split(":")[-1].strip(), way)[0]
            finally:
                socat.kill()

    return trial


def compare_throughput(bench: Bench) -> None:
    rows = [("", "median MiB/s", "× socat")]
    with server(serve_stream) as port:
        for way in "upload", "download":
            trials = {
                "socat": through_socat(bench, port, way[0]),
                "socat -b 262144": through_socat(bench, port, way[0], "-b", "262144"),
                "cordon": through_cordon(bench, port, way[0]),
            }
            seconds = interleaved_medians(trials, ROUNDS)
            rows += [
                (f"{way}, {name}", f"{TOTAL_MIB / took:.0f}", f"{seconds['socat'] / took:.2f}")
                for name, took in seconds.items()
            ]
    print_table(rows)


def count_losses(bench: Bench) -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most[1], most[1]))
    with server(serve_crowd) as port:
        cordon = [bench.cordon, "run", "--net", f"bench.localhost:{port}"]
        echoed, seconds = run_client(bench, cordon, CROWD, str(port))
    resource.setrlimit(resource.RLIMIT_NOFILE, most)
    figures = f"{CONNECTIONS - echoed:.0f}", f"{seconds * 1000:.0f}"
    print_table([("", "lost", "ms"), (f"{CONNECTIONS} connections at once", *figures)])


def compare_launches(bench: Bench) -> None:
    lists = {"no list": "", "two names": "--net=a.test --net=b.test", '"*"': "--net=*"}
    trials = {
        name: bench.timed(bench.cordon, "run", *options.split(), tool("true"))
        for name, options in lists.items()
    }
    print_times(interleaved_medians(trials, LAUNCH_ROUNDS, warm_up=10), baseline="no list")


def run(bench: Bench) -> None:
    compare_throughput(bench)
    print()
    count_losses(bench)
    print()
    compare_launches(bench)
