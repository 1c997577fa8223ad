"""The relay and the loopback with Landlock alone, beside the same with namespaces."""

from ..harness import Bench, Trial, interleaved_medians, print_table
from .network import STREAM, TOTAL_MIB, run_client, serve_stream, server

ROUNDS = 5
TIMES = 2000
ISOLATIONS = "namespaces", "landlock"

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


def run(bench: Bench) -> None:
    compare_throughput(bench)
    print()
    compare_calls(bench)
