"""Ended TLS beside nginx as a reverse proxy, the relay beside the last release, and the launch.

BASELINE names the binary of the last release, where the unprivileged user can run it.
"""

import os
import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..harness import Bench, BenchError, Trial, interleaved_medians, print_table, print_times, tool
from .network import CONNECTIONS, TOTAL_MIB, serve_stream, server, through_cordon

ROUNDS = 5
LAUNCH_ROUNDS = 200
FILE_MIB = 256
KEY = "sk-live-4f9aZq81xKm7Lw2PdT6vB3nR8cY5hJ0g"

NGINX = """
daemon off; master_process off; pid {name}.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
    access_log off; keepalive_requests 1000000000; ssl_protocols TLSv1.3;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    ssl_certificate server.pem; ssl_certificate_key server.key;
    {upstream}
    server {{ listen 127.0.0.1:{port} ssl backlog=4096; {body} }}
}}
"""
ORIGIN = f"""
    if ($http_authorization != "Bearer {KEY}") {{ return 401; }}
    location = /small {{ return 200 "{'x' * 256}"; }}
    location = /large {{ root .; }}
"""
# It does the gateway's job but for the scrubbing, and with buffers that suit large responses.
PROXY = f"""
    location / {{
        proxy_pass https://origin; proxy_http_version 1.1; proxy_set_header Connection "";
        proxy_set_header Authorization "Bearer {KEY}";
        proxy_ssl_verify on; proxy_ssl_name localhost; proxy_ssl_protocols TLSv1.3;
        proxy_ssl_trusted_certificate server.pem;
        proxy_buffering off; proxy_buffer_size 128k; proxy_buffers 4 128k;
    }}
"""
# Asks on each connection only once all are open, and counts the requests that had the key.
CROWD = f"""
import contextlib, os, socket, ssl, sys, time
context, crowd, served, start = ssl.create_default_context(), [], 0, time.perf_counter()
request = b"GET /small HTTP/1.1\\r\\nHost: localhost\\r\\nAuthorization: Bearer %s\\r\\n\\r\\n"
for _ in range({CONNECTIONS}):
    with contextlib.suppress(OSError):
        plain = socket.create_connection(("127.0.0.1", int(sys.argv[1])), 20)
        crowd.append(context.wrap_socket(plain, server_hostname="localhost"))
for secure in crowd:
    with contextlib.suppress(OSError):
        secure.sendall(request % os.environb[b"KEY"])
for secure in crowd:
    with contextlib.suppress(OSError):
        served += secure.recv(12) == b"HTTP/1.1 200"
print(served, time.perf_counter() - start)
"""


class WithKey(Bench):
    @property
    def environment(self) -> dict[str, str]:
        return {**super().environment, "KEY": KEY}


def output_of(bench: Bench, *argv: str) -> str:
    environment = {**bench.environment, "SSL_CERT_FILE": str(bench.workspace / "server.pem")}
    done = subprocess.run(argv, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"exit status {done.returncode} from {argv[0]}: {done.stderr}")
    return done.stdout


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(bench: Bench, name: str, body: str, upstream: str = "") -> Iterator[int]:
    """One process, which is its one worker."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port: int = spare.getsockname()[1]
    text = NGINX.format(name=name, port=port, body=body, upstream=upstream)
    settings = bench.write(f"{name}.conf", text)
    argv = [tool("nginx"), "-e", "stderr", "-p", str(bench.workspace), "-c", str(settings)]
    with subprocess.Popen(argv) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise BenchError("nginx did not start")
                time.sleep(0.01)
            yield port
        finally:
            process.kill()


def hiding(bench: Bench, port: int) -> list[str]:
    return [bench.cordon, "run", f"--net=localhost:{port}", "--secret=KEY@localhost", "--"]


def mib_a_second(bench: Bench, prefix: Sequence[str], port: int) -> Trial:
    code = 'curl -fsS -o /dev/null -w %{speed_download} -H "Authorization: Bearer $KEY" "$0"'
    url = f"https://localhost:{port}/large"
    return lambda: float(output_of(bench, *prefix, "sh", "-c", code, url)) / (1 << 20)


def requests_a_second(bench: Bench, prefix: Sequence[str], port: int) -> Trial:
    code = f'{tool("wrk")} -t1 -c32 -d2s -H "Authorization: Bearer $KEY" "$0"'

    def trial() -> float:
        report = output_of(bench, *prefix, "sh", "-c", code, f"https://localhost:{port}/small")
        rate = re.search(r"Requests/sec: *([\d.]+)", report)
        if not rate or "Non-2xx" in report or "Socket errors" in report:
            raise BenchError(f"requests failed:\n{report}")
        return float(rate[1])

    return trial


def compare_with_nginx(bench: Bench, origin: int) -> None:
    upstream = f"upstream origin {{ server 127.0.0.1:{origin}; keepalive 64; "
    upstream += "keepalive_requests 1000000000; }"
    rows = [("ended TLS", "nginx", "cordon", "× nginx")]
    with nginx(bench, "proxy", PROXY, upstream) as proxy:
        for name, measure in ("MiB/s", mib_a_second), ("requests/s", requests_a_second):
            trials = {
                "nginx": measure(bench, [], proxy),
                "cordon": measure(bench, hiding(bench, origin), origin),
            }
            theirs, ours = interleaved_medians(trials, ROUNDS, warm_up=0).values()
            rows.append((f"median {name}", f"{theirs:.0f}", f"{ours:.0f}", f"{ours / theirs:.2f}"))
    print_table(rows)


def count_losses(bench: Bench, origin: int) -> None:
    report = output_of(bench, *hiding(bench, origin), sys.executable, "-Ic", CROWD, str(origin))
    served, seconds = map(float, report.split())
    figures = f"{CONNECTIONS - served:.0f}", f"{seconds * 1000:.0f}"
    print_table([("ended TLS", "lost", "ms"), (f"{CONNECTIONS} connections at once", *figures)])


def measure_ended_tls(bench: Bench) -> None:
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = "-addext subjectAltName=DNS:localhost -keyout server.key -out server.pem"
    output_of(bench, tool("openssl"), *request.split(), *files.split())
    block = os.urandom(1 << 20)
    with open("large", "wb") as large:
        large.writelines([block] * FILE_MIB)
        os.fsync(large.fileno())
    with nginx(bench, "origin", ORIGIN) as origin:
        compare_with_nginx(bench, origin)
        print()
        count_losses(bench, origin)
    os.remove("large")


def compare_with_release(bench: Bench) -> None:
    released = os.environ.get("BASELINE")
    if not released:
        print("  plain relay: not measured; name the last release's binary in BASELINE")
        return
    if not os.access(released, os.X_OK):
        raise BenchError(f"user {os.getuid()} cannot run BASELINE, {released}")
    rows = [("plain relay", "released", "cordon", "× released")]
    with server(serve_stream) as port:
        for way in "upload", "download":
            trials = {
                "released": through_cordon(replace(bench, cordon=released), port, way[0]),
                "cordon": through_cordon(bench, port, way[0]),
            }
            old, new = (TOTAL_MIB / took for took in interleaved_medians(trials, ROUNDS).values())
            rows.append((f"{way}, median MiB/s", f"{old:.0f}", f"{new:.0f}", f"{new / old:.2f}"))
    print_table(rows)


def compare_launches(bench: Bench) -> None:
    launches = {
        "plain": "",
        "a host list": "--net=a.test",
        "a hidden secret": "--net=a.test --secret=KEY@a.test",
    }
    trials = {
        name: bench.timed(bench.cordon, "run", *options.split(), tool("true"))
        for name, options in launches.items()
    }
    print_times(interleaved_medians(trials, LAUNCH_ROUNDS, warm_up=10), baseline="plain")


def run(bench: Bench) -> None:
    bench = WithKey(bench.cordon, bench.home, bench.workspace)
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
    measure_ended_tls(bench)
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)
    print()
    compare_with_release(bench)
    print()
    compare_launches(bench)
