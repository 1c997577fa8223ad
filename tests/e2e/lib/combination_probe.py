"""usage: combination_probe.py TASK BOX PORT [CORDON]

The command that combination.py confines. It tries the same things in every row, and prints what came
of each; combination.py knows what should have.
"""
import json
import os
import select
import signal
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path

TASK, BOX, PORT = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
IN_TMP = Path("/tmp", BOX.name)
MIB = 1 << 20


def read(path):
    return Path(path).read_text().strip()


def write(path):
    Path(path).write_text("COMMAND\n")
    return read(path)


def shell(code):
    return subprocess.run(["sh", "-c", code], stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout


def fetch(host, port, context=None):
    """The body, and whether the Authorization header came back as it was sent."""
    connection = socket.create_connection((host, port), 20)
    with context.wrap_socket(connection, server_hostname=host) if context else connection as stream:
        header = f"Bearer {os.environ.get('KEY', 'none')}"
        stream.sendall(f"GET / HTTP/1.1\r\nHost: {host}\r\nAuthorization: {header}\r\n\r\n".encode())
        with stream.makefile() as reply:
            head, _, body = reply.read().partition("\n\n")
    if not body:
        raise ConnectionError
    return [body.strip(), header in head]


def own_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname(), 20) as client:
            client.sendall(b"OWN")
            return server.accept()[0].recv(3).decode()


def terminal():
    with open("/dev/tty") as tty:
        print("TYPE", flush=True)
        return [tty.readline().strip(), *map(os.isatty, range(3))]


def new_terminal():
    master, slave = os.openpty()
    os.write(master, b"LINE\n")
    return os.read(slave, 4).decode()


def occupy(mebibytes, processes, seconds):
    memory = b"x" * (mebibytes * MIB)
    for child in [subprocess.Popen(["sleep", str(seconds)]) for _ in range(processes)]:
        child.wait()
    return len(memory) // MIB


def inner_cordon():
    """It asks for what the outer one lacks, and not for the write that the outer one has."""
    for cordon in sys.argv[4:]:
        return shell(f"{cordon} run --read {BOX}/outside sh -c 'cat in.txt {BOX}/outside/file; echo >inner.txt' "
                     "2>$TMPDIR/said || [ $? != 125 ] || "
                     "{ grep -q 'holds paths back' $TMPDIR/said && printf refused || cat $TMPDIR/said; }")


def meet_the_user():
    """Serves a published port and another, until the user has acted."""
    servers = attempt(lambda: [socket.create_server(("127.0.0.1", port)) for port in (PORT, PORT + 1)], [])
    print("READY", flush=True)
    while not (BOX / "signals/done").exists():
        for server in select.select(servers, [], [], 0.01)[0]:
            server.accept()[0].sendall(b"SERVED")


def linger():
    """Its handler must get to finish, and its child must not outlive it."""
    def leave(*_):
        write("last-words.txt")
        sys.exit(9)

    signal.signal(signal.SIGINT, leave)
    signal.signal(signal.SIGTERM, leave)
    subprocess.Popen(["sleep", "100"], start_new_session=True)
    print("READY", flush=True)
    while True:
        time.sleep(0.01)


def attempt(action, failure="denied"):
    try:
        return action()
    except OSError as error:
        print(f"line {action.__code__.co_firstlineno}: {error}")
        return failure


TASKS = {
    "work": {
        "read": lambda: read("in.txt"),
        "create": lambda: write("made.txt"),
        "delete": lambda: os.remove("old.txt"),
        "read outside": lambda: read(BOX / "outside/file"),
        "write outside": lambda: write(BOX / "outside/new"),
        "chmod outside": lambda: os.chmod(BOX / "outside/file", 0o600),
        "write read-only": lambda: write(BOX / "signals/new"),
        "variable": lambda: os.environ.get("PRIVATE"),
        "read denied": lambda: read("keys/key.pem"),
        "read protected": lambda: read("locked/config"),
        "write protected": lambda: write("locked/config"),
        "home": lambda: write(Path.home() / "report.txt"),
        "TMPDIR": lambda: write(Path(os.environ["TMPDIR"], "file")),
        "/tmp": lambda: write(IN_TMP),
        "/dev/shm": lambda: write(Path("/dev/shm", BOX.name)),
        "new terminal": new_terminal,
        "image": lambda: read("/etc/image-name"),
        "terminal": terminal,
        "key": lambda: os.environ.get("KEY", "")[::-1],  # backwards, to get past redaction
        "granted host": lambda: fetch("granted.test", 443, ssl.create_default_context(
            cafile=os.environ.get("SSL_CERT_FILE", BOX / "signals/ca.crt"))),
        "other host": lambda: fetch("other.test", 80),
        "other address": lambda: fetch("203.0.113.8", 8080),
        "host's loopback": lambda: fetch("127.0.0.1", 8081),
        "own server": own_server,
        "within limits": lambda: occupy(8, 3, 0),
        "inner cordon": inner_cordon,
        "user": meet_the_user,
        "read denied again": lambda: read("keys/key.pem"),
        "read new denied": lambda: read("new.pem"),
        "edit": lambda: shell("sed -i s/OLD/COMMAND/ edit.txt && cat edit.txt").strip(),
    },
    "follow": {
        "workspace": lambda: [read("made.txt"), read("user.txt")],
        "home": lambda: read(Path.home() / "report.txt"),
        "/tmp": lambda: read(IN_TMP),
    },
    "linger": {"stopped": linger},
    "memory": {"beyond limits": lambda: occupy(160, 1, 10)},
    "pids": {"beyond limits": lambda: attempt(lambda: occupy(0, 60, 10), None) or sys.exit(1)},
}

print("SAW", json.dumps({name: attempt(action) for name, action in TASKS[TASK].items()}), "END")
