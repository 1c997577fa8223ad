"""The confined half of backends_agree.py: makes each operation that it is sent, as a line of JSON,
and answers with what it gave or the name of its error."""

import ctypes
import errno
import json
import os
import sys

RENAME_EXCHANGE, AT_FDCWD = 2, -100
libc = ctypes.CDLL(None, use_errno=True)


def opened(path, flags, action):
    fd = os.open(path, flags, 0o666)
    try:
        return action(fd)
    finally:
        os.close(fd)


def writer(flags):
    return lambda path, text: opened(path, flags, lambda fd: os.write(fd, text.encode()))


def contents(fd):
    return os.read(fd, 999).decode()


def reopened(path, flags, action):
    return opened(path, os.O_PATH, lambda fd: opened(f"/proc/self/fd/{fd}", flags, action))


def from_folder(path, _):
    def read(folder):
        with open(os.open(os.path.basename(path), os.O_RDONLY, dir_fd=folder)) as file:
            return file.read()

    return opened(os.path.dirname(path), os.O_PATH, read)


def exchange(one, other):
    if libc.renameat2(AT_FDCWD, one.encode(), AT_FDCWD, other.encode(), RENAME_EXCHANGE) < 0:
        raise OSError(ctypes.get_errno(), "renameat2")


OPERATIONS = {
    "read": lambda path, _: opened(path, os.O_RDONLY, contents),
    "read_at": from_folder,
    "reread": lambda path, _: reopened(path, os.O_RDONLY, contents),
    "list": lambda path, _: sorted(os.listdir(path)),
    "write": writer(os.O_WRONLY | os.O_CREAT | os.O_TRUNC),
    "create": writer(os.O_RDWR | os.O_CREAT | os.O_EXCL),
    "append": writer(os.O_WRONLY | os.O_APPEND),
    "rewrite": lambda path, text: reopened(path, os.O_WRONLY, lambda fd: os.write(fd, text.encode())),
    "empty": lambda path, _: opened(path, os.O_RDONLY | os.O_TRUNC, contents),
    "truncate": lambda path, _: os.truncate(path, 2),
    "chmod": lambda path, _: os.chmod(path, 0o750),
    "fchmod": lambda path, _: opened(path, os.O_RDONLY, lambda fd: os.chmod(fd, 0o705)),
    "touch": lambda path, _: os.utime(path, (9, 9)),
    "label": lambda path, text: os.setxattr(path, "user.label", text.encode()),
    "mkdir": lambda path, _: os.mkdir(path),
    "rmdir": lambda path, _: os.rmdir(path),
    "unlink": lambda path, _: os.unlink(path),
    "symlink": lambda path, target: os.symlink(os.path.abspath(target), path),
    "link": lambda path, new: os.link(path, new, follow_symlinks=False),
    "rename": os.rename,
    "exchange": exchange,
}

for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        answer = [True, OPERATIONS[name](*arguments)]
    except OSError as error:
        answer = [False, errno.errorcode[error.errno]]
    print(json.dumps(answer), flush=True)
