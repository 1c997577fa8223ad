"""What programs do to a tree of files whose lines are tokens, for commit_model.py.

Run as a program, this is the confined command: it makes each edit that arrives on stdin, and
answers with the paths that changed, as they were and as they are.
"""

import collections
import ctypes
import errno
import json
import os
import stat
import sys

AT_FDCWD = -100
RENAME_EXCHANGE = 2


class Entry(collections.namedtuple("Entry", "kind tokens mode")):
    def __str__(self):
        return f"{self.kind} {self.mode:o} [{' '.join(self.tokens)}]"


def open_file(path, flags):
    """Never waits for a lease, whose holder the test may have stopped."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644)


def read(path):
    with open(open_file(path, os.O_RDONLY), errors="replace") as file:
        return tuple(file.read().split())


def snapshot(*roots):
    """From each path at or below the roots to its Entry."""
    tree = {}
    for path in roots:
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISDIR(mode):
                tree[path] = Entry("folder", (), stat.S_IMODE(mode))
                tree |= snapshot(*(f"{path}/{name}" for name in sorted(os.listdir(path))))
            elif stat.S_ISLNK(mode):
                tree[path] = Entry("link", (os.readlink(path),), 0o777)
            elif stat.S_ISREG(mode):
                tree[path] = Entry("file", read(path), stat.S_IMODE(mode))
        except OSError as error:
            # An overlay gives ESTALE for a folder that it has seen under another name.
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE):
                raise
    return tree


def differences(before, after):
    pairs = {path: (before.get(path), after.get(path)) for path in sorted({*before, *after})}
    return {path: (old, new) for path, (old, new) in pairs.items() if old != new}


def write(path, flags, *tokens):
    with open(open_file(path, os.O_WRONLY | flags), "w") as file:
        file.writelines(f"{token}\n" for token in tokens)


def append(path, token):
    write(path, os.O_APPEND, token)


def overwrite(path, token):
    write(path, os.O_TRUNC, token)


def patch(path, token):
    """Tokens are equally long, so this keeps the size; and it puts the time back."""
    info = os.lstat(path)
    write(path, 0, token)
    os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns))


def save(path, token):
    write(f"{path}~", os.O_CREAT | os.O_EXCL, *read(path), token)
    os.chmod(f"{path}~", os.stat(path).st_mode)
    os.rename(f"{path}~", path)


def create(path, token):
    write(path, os.O_CREAT | os.O_EXCL, token)


def link(path, token):
    os.symlink(token, path)


def folder(path, token):
    os.mkdir(path)
    create(f"{path}/f1", token)


def delete(path):
    for name, entry in reversed(snapshot(path).items()):
        (os.rmdir if entry.kind == "folder" else os.unlink)(name)


def retype(path, token):
    make = create if os.path.isdir(path) else folder
    delete(path)
    make(path, token)


def move(path, to):
    try:
        os.rename(path, to)
    except OSError as error:
        if error.errno != errno.EXDEV or os.path.lexists(to):
            raise
        import shutil  # slow to load, and seldom needed

        shutil.move(path, to)


def swap(path, other):
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(AT_FDCWD, path.encode(), AT_FDCWD, other.encode(), RENAME_EXCHANGE) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def chmod(path, mode):
    """The mode may have been chosen for a file that is a folder here, which must stay open."""
    os.chmod(path, int(mode, 8) | (stat.S_IXUSR if os.path.isdir(path) else 0))


def touch(path):
    os.utime(path)


def attempt(verb, paths, words):
    """Returns why the edit failed, if it did: in a tree that others change, any may."""
    try:
        globals()[verb](*paths, *words)
    except OSError as error:
        return error.strerror or "failed"
    return None


def serve():
    print("{}", flush=True)
    for line in sys.stdin:
        verb, paths, words = json.loads(line)
        before = snapshot(*paths)
        error = attempt(verb, paths, words)
        changed = differences(before, snapshot(*paths))
        print(json.dumps({"error": error, "changed": changed}), flush=True)


if __name__ == "__main__":
    serve()
