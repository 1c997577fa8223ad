"""usage: records.py save|restore FILE

Saves $HOME, with its workspace and cordon's state folder, as one JSON line for each name, or builds
it again in another place. Only paths, inode numbers, change times and expiry times are rewritten.
"""

import json
import os
import re
import stat
import sys
import time

HOME = os.environ["HOME"]
PLACEHOLDER = "@HOME@"
STATE = ".local"
STAMP = re.compile(r'\b(\d+) (\d+ (?:\d{19} )?)(\d{19})(?=["\'])')
EXPIRY = re.compile(r'(?<="expires_ms":)\d+')


def describe(path):
    info = os.lstat(path)
    entry = {"path": path, "mode": f"{info.st_mode:o}"}
    if not path.startswith(STATE):
        entry |= {"inode": info.st_ino, "mtime": info.st_mtime_ns, "ctime": info.st_ctime_ns}
    if stat.S_ISLNK(info.st_mode):
        return entry | {"text": os.readlink(path)}
    if stat.S_ISREG(info.st_mode):
        with open(path) as file:
            entry["text"] = file.read().replace(HOME, PLACEHOLDER)
    names = [name for name in os.listxattr(path) if name.startswith("user.")]
    return entry | ({"xattrs": {n: os.getxattr(path, n).hex() for n in names}} if names else {})


def walk(folder):
    for name in sorted(os.listdir(folder or ".")):
        path = os.path.join(folder, name)
        yield describe(path)
        if stat.S_ISDIR(os.lstat(path).st_mode):
            yield from walk(path)


def save(record):
    with open(record, "w") as file:
        for line in [{"saved_ms": int(time.time() * 1000)}, *walk("")]:
            print(json.dumps(line), file=file)


def build(entries, rewrite):
    for entry in entries:
        path, mode = entry["path"], int(entry["mode"], 8)
        if stat.S_ISDIR(mode):
            os.makedirs(path, exist_ok=True)
        elif stat.S_ISLNK(mode):
            os.symlink(entry["text"], path)
        elif stat.S_ISREG(mode):
            with open(path, "x") as file:
                file.write(rewrite(entry["text"]))
        else:
            os.mknod(path, mode)  # a FIFO, or an overlay's whiteout
        for name, value in entry.get("xattrs", {}).items():
            os.setxattr(path, name, bytes.fromhex(value))
    for entry in reversed(entries):
        if not os.path.islink(entry["path"]):
            os.chmod(entry["path"], stat.S_IMODE(int(entry["mode"], 8)))
        if "mtime" in entry:
            os.utime(entry["path"], ns=(entry["mtime"],) * 2, follow_symlinks=False)


def restore(record):
    with open(record) as file:
        header, *entries = map(json.loads, file)
    by_inode = {entry["inode"]: entry for entry in entries if "inode" in entry}
    age_ms = int(time.time() * 1000) - header["saved_ms"]

    def restamp(match):
        """A stamp that had stopped matching its file when it was saved still does not match."""
        inode, middle, last = int(match[1]), match[2], int(match[3])
        if inode not in by_inode:
            return match[0]
        info = os.lstat(by_inode[inode]["path"])
        last = info.st_ctime_ns if last == by_inode[inode]["ctime"] else last
        return f"{info.st_ino} {middle}{last}"

    def rewrite(text):
        text = EXPIRY.sub(lambda match: str(int(match[0]) + age_ms), text)
        return STAMP.sub(restamp, text).replace(PLACEHOLDER, HOME)

    build(list(by_inode.values()), str)
    build([entry for entry in entries if "inode" not in entry], rewrite)


if __name__ == "__main__":
    action, record = sys.argv[1], os.path.abspath(sys.argv[2])
    os.chdir(HOME)
    {"save": save, "restore": restore}[action](record)
