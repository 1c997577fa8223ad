"""usage: testnet.py FOLDER. Two test hosts, joined by a veth pair and to nothing else.

Start it in new network and mount namespaces, with the capabilities to set them up. Those become the
near host, where cordon runs; the far host has the servers. FOLDER holds their keys, and gets a line
in `queries` for each name that is looked up and in `hits` for each connection.
"""
import collections
import contextlib
import ctypes
import hashlib
import os
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])
CLONE_NEWNET, MS_BIND = 0x40000000, 0x1000
TYPE_A, TYPE_AAAA, NXDOMAIN = 1, 28, 3

NEAR = ["203.0.113.1/24", "10.9.0.1/24", "2001:db8::1/64", "fd09::1/64"]
FAR = ["203.0.113.7/24", "203.0.113.8/24", "10.9.0.7/24", "2001:db8::7/64", "fd09::7/64"]
FAR_MAC = "02:00:00:00:00:07"
SILENT = "203.0.113.99"  # the far host drops what is sent there
NAMES = {
    "granted.test": ["203.0.113.7"],
    "other.test": ["203.0.113.8"],
    "six.test": ["2001:db8::7"],
    "both.test": ["2001:db8::7", "203.0.113.7"],
    "many.test": [f"{start}{n}" for start in ("2001:db8::", "203.0.113.") for n in range(20, 37)],
    "dead.test": [SILENT],
    "dead-first.test": [SILENT, "203.0.113.7"],
    "unrouted.test": ["198.51.100.7"],
    "unrouted-first.test": ["198.51.100.7", "203.0.113.7"],
    "intranet.test": ["10.9.0.7"],
    "nas.home.arpa": ["10.9.0.7"],
    "intranet-six.test": ["fd09::7"],
    "mapped.test": ["::ffff:10.9.0.7"],
    "dead-then-private.test": [SILENT, "10.9.0.7"],
    "loop.test": ["127.0.0.1"],
    "self.test": ["203.0.113.1"],
    "self-six.test": ["2001:db8::1"],
}
libc = ctypes.CDLL(None, use_errno=True)
asked = collections.Counter()


def call(function, *arguments):
    if function(*arguments) != 0:
        raise OSError(ctypes.get_errno(), function.__name__)


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def addresses_on(device, addresses):
    return [f"address add {each} dev {device} {'nodad' * (':' in each)}" for each in addresses]


def log(name, line):
    with open(FOLDER / name, "a") as file:
        print(line, file=file)


def in_thread(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def wait_for(name):
    while not (FOLDER / name).exists():
        time.sleep(0.01)


def resolve(name, kind):
    """A name below a known one shares its addresses. One that starts with `slow` is held back."""
    log("queries", name)
    asked[name, kind] += 1
    if name.startswith("slow"):
        wait_for(name.split(".")[0].split("-")[0])
    if name == "fickle.test":
        return NAMES["granted.test" if asked[name, kind] == 1 else "intranet.test"]
    return NAMES.get(name) or NAMES.get(name.partition(".")[2])


def answer_query(server, query, client):
    labels, end = [], 12
    while query[end]:
        labels.append(query[end + 1 : end + 1 + query[end]].decode())
        end += 1 + query[end]
    (kind,) = struct.unpack_from("!H", query, end + 1)
    found = resolve(".".join(labels), kind)
    family = socket.AF_INET6 if kind == TYPE_AAAA else socket.AF_INET
    packed = [socket.inet_pton(family, a) for a in found or [] if (":" in a) == (kind == TYPE_AAAA)]
    header = struct.pack("!5H", 0x8180 | (0 if found else NXDOMAIN), 1, len(packed), 0, 0)
    records = [struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(data)) + data for data in packed]
    server.sendto(query[:2] + header + query[12 : end + 5] + b"".join(records), client)


def serve_names(server):
    while True:
        in_thread(answer_query, server, *server.recvfrom(512))


def own_address(client):
    return client.getsockname()[0].removeprefix("::ffff:")


def http(client):
    """Answers with the address that was reached. An Authorization header is logged and repeated."""
    echo = ""
    with client.makefile("rb") as request:
        while line := request.readline().strip():
            if line.lower().startswith(b"authorization: bearer "):
                log("hits", value := line.decode().partition(" ")[2])
                echo = f"X-Echo: {value}\r\n"
    body = f"HELLO from {own_address(client)}\n"
    client.sendall(f"HTTP/1.0 200 OK\r\n{echo}Content-Length: {len(body)}\r\n\r\n{body}".encode())


def https(client):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / "server.crt", FOLDER / "server.key")
    with context.wrap_socket(client, server_side=True) as secure:
        http(secure)


def proxy(client):
    with client.makefile("rb") as request:
        host, port = request.readline().split()[1].decode().split(":")
        while request.readline().strip():
            pass
    client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
    log("hits", f"proxied {host}:{port}")
    https(client)


def ssh(client):
    subprocess.run(["dropbear", "-i", "-r", FOLDER / "host_key"], stdin=client, stdout=client)


def echo(client):
    while data := client.recv(1 << 16):
        client.sendall(data)


def digest(client):
    """Reads a name, and once a file of that name exists, the rest. Reports only after the end."""
    name = client.recv(32, socket.MSG_WAITALL).decode().strip()
    wait_for(name)
    total, ending = hashlib.sha256(), "end"
    try:
        while data := client.recv(1 << 16):
            total.update(data)
    except ConnectionResetError:
        ending = "reset"
    log(name, f"{ending} {total.hexdigest()}")
    client.sendall(total.hexdigest().encode())


def end_first(client):
    client.sendall(b"BYE")
    client.shutdown(socket.SHUT_WR)
    digest(client)


def reset(client):
    client.recv(1)
    client.sendall(b"LAST")
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def flood(client):
    """Sends until no more is taken. Closing with unread input then resets."""
    client.settimeout(0.2)
    while True:
        client.sendall(bytes(1 << 16))


FAR_SERVERS = {22: ssh, 80: http, 443: https, 3128: proxy, 8080: http}
FAR_SERVERS |= {7001: echo, 7002: digest, 7003: end_first, 7004: reset, 7005: flood}
NEAR_SERVERS = {80: http, 8080: http, 8081: http}


def handle(client, handler):
    with contextlib.suppress(OSError), client:
        log("hits", f"{own_address(client)} {client.getsockname()[1]}")
        handler(client)


def accept_all(listener, handler):
    while True:
        in_thread(handle, listener.accept()[0], handler)


def start(servers):
    for port, handler in servers.items():
        listener = socket.create_server(
            ("::", port), family=socket.AF_INET6, dualstack_ipv6=True, backlog=1024
        )
        in_thread(accept_all, listener, handler)


def cover(path, text):
    target, source = Path(path).resolve(), FOLDER / Path(path).name
    if target.is_relative_to("/run"):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    source.write_text(text)
    call(libc.mount, bytes(source), bytes(target), None, MS_BIND, None)


def cover_settings():
    """An empty /run hides the machine's name services."""
    call(libc.mount, b"tmpfs", b"/run", b"tmpfs", 0, b"mode=755")
    cover("/etc/resolv.conf", "nameserver 203.0.113.7\nsearch .\noptions timeout:30\n")
    cover("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
    cover("/etc/hosts", "127.0.0.1 localhost\n203.0.113.8 in-hosts-file.test\n")
    account = f"git:*:{os.getuid()}:{os.getgid()}::{FOLDER}:/bin/sh\n"
    cover("/etc/passwd", Path("/etc/passwd").read_text() + account)


def build_far_host():
    near = os.open("/proc/self/ns/net", os.O_RDONLY)
    call(libc.unshare, CLONE_NEWNET)
    link = f"link add far address {FAR_MAC} type veth peer name near netns /proc/self/fd/{near}"
    subprocess.run(["ip", *link.split()], pass_fds=[near], check=True)
    ip("link set far up", *addresses_on("far", FAR))
    start(FAR_SERVERS)
    names = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    names.bind(("203.0.113.7", 53))
    in_thread(serve_names, names)
    call(libc.setns, near, CLONE_NEWNET)


def build_near_host():
    ip("link set lo up", "link set near up", *addresses_on("near", NEAR))
    ip(f"neighbour add {SILENT} lladdr {FAR_MAC} dev near")
    start(NEAR_SERVERS)


cover_settings()
build_far_host()
build_near_host()
print("ready", flush=True)
threading.Event().wait()
