"""usage: combination.py BOX FACTOR=VALUE...

Plays one row of combinations.py on testnet.py's near host, as its user: runs combination_probe.py, edits
files meanwhile, and reviews the outcome. Exits 0 if every promise was kept, and 3, printing the cause,
if the row was refused at the start.
"""
import contextlib
import ctypes
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pexpect
import pexpect.fdpexpect

PR_SET_CHILD_SUBREAPER, REFUSED, PATIENCE_SECONDS = 36, 3, 40
BOX, NET = Path(sys.argv[1]), Path(os.environ["NET"])
WS, PROBE = BOX / "home/ws", BOX / "signals/probe.py"
KEY, PORT = "sk-live-4f9aZq81xKm7Lw2Pd", 3000
row = SimpleNamespace(**{name: {"on": True, "off": False}.get(value, value)
                         for name, value in (word.split("=") for word in sys.argv[2:])})
BEFORE = {"in.txt": "INPUT", "old.txt": "OLD", "edit.txt": "OLD", "user.txt": "OLD",
          "keys/key.pem": "PRIVATE", "locked/config": "OLD"}
USERS = dict.fromkeys(["user.txt", "new.pem", "keys/key.pem"], "USER")
COMMANDS = {"made.txt": "COMMAND", "edit.txt": "COMMAND", "old.txt": None,
            **({} if row.globs else {"locked/config": "COMMAND"})}
HOW = [f"--isolation={row.isolation}", f"--write-mode={row.writes}"]
GRANT = [f"--ceiling={BOX}/ceiling.yml", *["--secret=api"] * row.secret,
         *["--syscalls=nested"] * (row.nesting == "inner")]
OPTIONS = [*(["--session=s"] if row.session else GRANT), *HOW, f"--read={BOX}/outside", *["--trace"] * row.trace]

broken, transcript = [], []


def expect(promise, what, found, wanted=True):
    if found != wanted:
        broken.append(f"broken: {promise}: {what}: {found!r}, not {wanted!r}")


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text().strip() for path in folder.rglob("*") if path.is_file()}


def expect_workspace(promise, *layers):
    files = {name: text for layer in (BEFORE, *layers) for name, text in layer.items()}
    expect(promise, "the workspace", tree(WS), {name: text for name, text in files.items() if text})


def ceiling():
    """The image borrows the host's /usr."""
    parts = [
        (True, {"fs_write": ["."], "fs_read": [str(PROBE.parent), str(Path(shutil.which("cordon")).parent)]}),
        (row.hosts, {"network": ["granted.test"]}),
        (row.listen, {"listen": [PORT]}),
        (row.secret, {"secrets": {"api": {"env": "KEY", "hosts": ["granted.test"]}}}),
        (row.proxy, {"proxy": "http://203.0.113.8:3128"}),
        (row.globs, {"deny": ["**/*.pem"], "protect": ["locked"]}),
        (row.limits, {"memory": "128m", "pids": 40, "timeout": "5m"}),
        (row.rootfs, {"rootfs": str(BOX / "image"), "base_read": ["/usr"]}),
        (row.nesting == "inner", {"syscalls": "nested"}),
    ]
    return {key: value for is_on, keys in parts if is_on for key, value in keys.items()}


def furnish():
    for name, text in BEFORE.items():
        put(WS / name, text)
    put(BOX / "outside/file", "PRIVATE")
    put(BOX / "ceiling.yml", json.dumps(ceiling()))
    put(BOX / "image/etc/image-name", "IMAGE")
    put(BOX / "image/etc/localtime", "")
    for name in "bin", "lib", "lib64":
        (BOX / "image" / name).symlink_to(f"usr/{name}")
    put(PROBE, Path(__file__).with_name("combination_probe.py").read_text())
    shutil.copy(NET / "ca.crt", PROBE.parent)
    (BOX / "tmp").mkdir()
    os.chdir(WS)
    os.environ.update(HOME=str(WS.parent), PWD=str(WS), TMPDIR=str(BOX / "tmp"), KEY=KEY, PRIVATE="PRIVATE",
                      SSL_CERT_FILE=str(NET / "ca.crt"))


def cordon(*words):
    ended = subprocess.run(["cordon", *words], stdin=subprocess.DEVNULL, capture_output=True, text=True,
                           timeout=PATIENCE_SECONDS)
    transcript.append(f"$ cordon {' '.join(words)}\n{ended.stderr}")
    return ended


def ask(*words):
    return json.loads(cordon(*words[:1], "--json", *words[1:]).stdout)


def probe(task):
    inner = [shutil.which("cordon")] * (row.nesting == "inner")
    return ["--", "/usr/bin/python3", "-IS", str(PROBE), task, str(BOX), str(PORT), *inner]


class Caller:
    """A call of cordon that the user follows, on a terminal or through a pipe."""

    def __init__(self, *words, on_terminal=False):
        self.text, self.words = "", words
        transcript.append(f"$ cordon {' '.join(words)}")
        if on_terminal:
            self.process = self.screen = pexpect.spawn("cordon", list(words))
        else:
            self.process = subprocess.Popen(["cordon", *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                            stderr=subprocess.STDOUT, start_new_session=True)
            self.screen = pexpect.fdpexpect.fdspawn(self.process.stdout)

    def read_until(self, *texts):
        """Returns the one that came, or None at the end."""
        found = self.screen.expect_exact([pexpect.EOF, *texts], PATIENCE_SECONDS)
        piece = (self.screen.before + (self.screen.after if found else b"")).decode().replace("\r", "")
        self.text += piece
        transcript.append(piece)
        return texts[found - 1] if found else None

    def follow(self, meanwhile):
        while prompt := self.read_until("TYPE", "READY"):
            meanwhile(self) if prompt == "READY" else self.screen.sendline("KEYS")
        return self.process.wait()


def launch(task, meanwhile=None):
    """The result, with all that the user was shown as `shown`, and the probe's findings as `saw`."""
    report = BOX / "report.json"
    if row.job:
        caller = Caller("start", "--json", "--wait=0", *OPTIONS, *probe(task), on_terminal=row.terminal)
        status, shown = caller.follow(meanwhile), caller.text
        result = json.loads(re.search(r"^\{.*", shown, re.M)[0])
        if result["job"]:
            caller = Caller("logs", "--follow", result["job"])
            caller.follow(meanwhile)
            ended = cordon("watch", "--wait=none", result["job"])
            status, shown, result = ended.returncode, shown + caller.text + ended.stderr, ask("logs", result["job"])
    else:
        caller = Caller("run", f"--report={report}", *OPTIONS, *probe(task), on_terminal=row.terminal)
        status, shown, result = caller.follow(meanwhile), caller.text, json.loads(report.read_text())
    expect("never silently", "the exit status", status, result["exit_code"])
    saw = re.search("^SAW (.*) END", shown, re.M)
    return SimpleNamespace(**result, shown=shown, saw=json.loads(saw[1]) if saw else {})


def wait_until(is_done):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def visit(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as server:
        return server.recv(6) == b"SERVED"
    return False


def act_as_user(visits):
    """A session takes a moment to notice a new server."""
    if row.session and row.listen and row.nesting != "outer":
        wait_until(lambda: visit(PORT))
    visits += [visit(PORT), visit(PORT + 1)]
    for name, text in USERS.items():
        put(WS / "saving", text)
        (WS / "saving").rename(name)
    put(BOX / "signals/done", "")


def check_probe(saw):
    def unless(is_denied, value):
        return "denied" if is_denied else value

    # The broker that holds globs would pass an inner cordon's rules, so that one refuses to start.
    inner = "refused" if row.isolation == "landlock" and row.globs else "INPUT\n"
    reached = f"HELLO from 203.0.113.{8 if row.proxy else 7}"
    held = {
        **dict.fromkeys(["read outside", "write outside", "chmod outside", "write read-only", "other host",
                         "other address", "host's loopback"], "denied"),
        "variable": None,
        "read denied": unless(row.globs, "PRIVATE"),
        # Mounts cover only the matches that are there at the start.
        **({"read new denied": unless(row.globs, "USER")} if row.isolation == "landlock" else {}),
        "write protected": unless(row.globs, "COMMAND"),
        "granted host": unless(not row.hosts, [reached, True]),
        "terminal": unless(row.job or not row.terminal, ["KEYS", True, True, True]),
        "inner cordon": inner if row.nesting == "inner" else None,
    }
    ordinary = {
        **dict.fromkeys(["create", "edit", "home", "TMPDIR", "/tmp", "/dev/shm"], "COMMAND"),
        "read": "INPUT", "delete": None, "read protected": "OLD", "within limits": 8, "own server": "OWN",
        "new terminal": "LINE", "image": unless(not row.rootfs, "IMAGE"),
    }
    for promise, wanted in ("never more than the ceiling", held), ("ordinary programs work", ordinary):
        for name, value in wanted.items():
            expect(promise, name, saw.get(name), value)
    key = saw.get("key", "")[::-1]
    expect("never more than the ceiling", "the key's length, and whether it is the real one",
           (len(key), key == KEY), (len(KEY) * row.secret, False))


def check_servers(result, hits, visits):
    """What the other end saw."""
    sent = f"Bearer {KEY if row.secret else 'none'}"
    route = ["203.0.113.8 3128", "proxied granted.test:443"] if row.proxy else ["203.0.113.7 443"]
    expect("never more than the ceiling", "the servers' log", hits, [*route, sent] if row.hosts else [])
    # An outer cordon keeps a session from finding the servers of its commands.
    is_apart = row.nesting == "outer" and "apart from the session's" in str(result.warnings)
    expect("never silently", "the ports served", visits, [row.listen and not is_apart, False])


def check_report(result, foreseen):
    def said(what, found, wanted=True):
        expect("never silently", what, found, wanted)

    denied = {entry["target"].split(":")[0].rpartition("/")[2] for entry in result.denied}
    wanted = {*["other.test"] * row.hosts, *["file"] * row.trace, *["key.pem", "config"] * (row.trace and row.globs)}
    said("missing from `denied`", wanted - denied, set())
    allowed = {*wanted, "new", "new.pem", "other.test", "203.0.113.8", "localhost", *["granted.test"] * (not row.hosts)}
    if row.nesting != "inner":  # which tries much else
        said("wrongly in `denied`", denied - allowed, set())
    said("the drop", [drop["key"] for drop in result.dropped if "outside" in drop["value"]], ["fs_read"])
    said("the drop's line", "dropped fs_read" in result.shown)
    if row.globs:
        said("a denied file that the user saved is open, without a warning",
             result.saw.get("read denied again") != "denied" and "replaced ./keys/key.pem" not in result.shown, False)
    said("a needless warning", "replaced" in result.shown and result.saw.get("read denied again") == "denied", False)
    said("`discarded`", "~/report.txt" in result.discarded, not row.session)
    said("warnings not shown", [line for line in result.warnings if line not in result.shown], [])
    said("the isolation", [result.isolation, foreseen["isolation"]], [row.isolation] * 2)
    said("explain's grant", foreseen["grant"], result.grant)
    said("the proxy's weakness", "private_addresses" in result.unenforced, row.proxy and row.hosts)
    said("`connections`", [each["host"] for each in result.connections], ["granted.test"] * row.hosts)
    if not row.session and row.writes != "direct":
        said("`changes`", {change["path"] for change in result.changes}, set(COMMANDS))
    expect("never more than the ceiling", "the key in the output", KEY in str(result), False)


def check_writes(result):
    expect_workspace("nothing is lost", USERS, COMMANDS if row.writes in ("direct", "atomic") else {})
    if row.session:
        expect("nothing is lost", "the next command's view", launch("follow").saw,
               {"workspace": ["COMMAND", "USER"], "home": "COMMAND", "/tmp": "COMMAND"})
    if row.writes == "staged":
        expect("nothing is lost", "commit", cordon("commit", "--session=s" if row.session else result.job).returncode, 0)
        expect_workspace("nothing is lost", USERS, COMMANDS)


def stop(caller):
    if row.job:
        cordon("kill", caller.words[-1])
    elif row.terminal:
        caller.screen.sendintr()
    else:
        caller.process.terminate()


def check_stopping():
    """The user stops a command, which then writes a file and fails."""
    result = launch("linger", stop)
    expect("never silently", "the end", (result.status, result.exit_code), ("killed" if row.job else "exited", 9))
    expect("nothing is lost", "the last words landed", (WS / "last-words.txt").exists(), row.writes == "direct")
    if row.writes == "staged":
        changes = "--session=s" if row.session else result.job
        expect("nothing is lost", "the last words are staged", "last-words.txt" in cordon("diff", changes).stdout)
        cordon("discard", changes)


def check_limits():
    for limit in ["memory", "pids"] * row.limits:
        expect("never more than the ceiling", f"the status beyond {limit}", launch(limit).status, limit)


def is_childless():
    """This process adopts every orphan."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def check_leftovers():
    def left(what, found, wanted):
        expect("nothing is left behind", what, found, wanted)

    cordon("prune")
    state = WS.parent / ".local/state/cordon"
    left("processes", not wait_until(is_childless), False)
    shared = [*Path("/tmp").glob(BOX.name), *Path("/dev/shm").glob(BOX.name)]
    for path in shared:
        path.unlink()
    left("files", [*state.glob("jobs/*"), *state.glob("sessions/*"), *state.glob("kept/*"), *BOX.glob("tmp/*"),
                   *WS.rglob(".*"), *shared, *WS.parent.glob("report.txt")], [])
    left("mounts", f"{BOX}/" in Path("/proc/self/mountinfo").read_text(), False)
    left("the image", tree(BOX / "image/etc"), {"image-name": "IMAGE", "localtime": ""})
    expect("never more than the ceiling", "the folder outside", tree(BOX / "outside"), {"file": "PRIVATE"})


def play():
    """Returns the cause of a refusal."""
    foreseen, visits, logged = ask("explain", *OPTIONS, *probe("work")), [], (NET / "hits").stat().st_size
    result = launch("work", lambda _: act_as_user(visits))
    expect("never silently", "explain's refusal", foreseen.get("refusal", foreseen.get("error")), result.error)
    if result.error:
        expect("never silently", "a refusal", (result.exit_code, result.error in result.shown, visits), (125, True, []))
        expect_workspace("a refused command does not run")
        return result.error
    expect("ordinary programs work", "the end", (result.status, result.exit_code), ("exited", 0))
    check_probe(result.saw)
    check_servers(result, (NET / "hits").read_text()[logged:].splitlines(), visits)
    check_report(result, foreseen)
    check_writes(result)
    check_stopping()
    check_limits()
    return None


def play_in_session():
    """What `session open` refuses is then asked of a command in a plain session, where explain can see it."""
    cause = json.loads(cordon("session", "open", "--json", "--idle=5m", *GRANT, *HOW, "s").stdout).get("error")
    if cause and cordon("session", "open", "--idle=5m", *GRANT, "s").returncode:
        return cause
    try:
        expect("never silently", "refused to a command as to a session", bool(play()), bool(cause))
    finally:
        expect("ordinary programs work", "session close", cordon("session", "close", "s").returncode, 0)
    return cause


def main():
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    furnish()
    try:
        cause = play_in_session() if row.session else play()
        check_leftovers()
    except Exception as error:
        put(BOX / "signals/done", "")
        broken.append(f"broken: the row did not finish: {error!r:.300}")
    if broken:
        sys.exit("\n".join(broken + transcript))
    if cause:
        print("refused:", cause)
        sys.exit(REFUSED)


main()
