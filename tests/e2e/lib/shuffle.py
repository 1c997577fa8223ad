"""Seeded random file operations in the current folder.

usage: shuffle.py SEED COUNT    prints each operation and how it ended
       shuffle.py show          prints the tree, opening to its owner whatever is closed

Two things that an overlay does differently are left out: hard links, and renaming a folder
other than as `mv` does, by copying when the kernel answers EXDEV.
"""

import errno
import os
import random
import shutil
import stat
import sys
import zlib

NAMES = ["a", "b", "c d", "e.txt", os.fsdecode(b"\xff\n")]


def write(path, mode, data):
    with open(path, mode) as file:
        file.write(data)


def can_be_copied(path):
    if os.path.islink(path):
        return True
    if not os.path.isdir(path):
        return os.path.isfile(path) and os.access(path, os.R_OK)
    return os.access(path, os.R_OK | os.W_OK | os.X_OK) and all(
        can_be_copied(os.path.join(path, name)) for name in os.listdir(path)
    )


def move(source, target):
    if not stat.S_ISDIR(os.lstat(source).st_mode):
        os.rename(source, target)
    elif can_be_copied(source) and not os.path.lexists(target):
        source, target = os.path.realpath(source), os.path.realpath(target)
        if not target.startswith(source + "/") and os.access(os.path.dirname(source), os.W_OK):
            os.mkdir(target)
            os.rmdir(target)
            shutil.move(source, target)


def remove_tree(path):
    if stat.S_ISDIR(os.lstat(path).st_mode):
        for name in sorted(os.listdir(path)):
            remove_tree(os.path.join(path, name))
        os.rmdir(path)
    else:
        os.unlink(path)


def replace_with_folder(path):
    remove_tree(path)
    os.mkdir(path)


def shuffle(seed, count):
    rng = random.Random(seed)

    def any_path():
        return os.path.join(*rng.choices(NAMES, k=rng.choice([1, 1, 2, 2, 2, 3])))

    def any_mode(path):
        folder, file = [0o755, 0o700, 0o750, 0o555], [0o644, 0o755, 0o600, 0o444, 0o200, 0]
        return rng.choice(folder if os.path.isdir(path) else file)

    operations = {
        "write": (5, lambda path: write(path, "wb", rng.randbytes(rng.choice([0, 9, 70000])))),
        "append": (2, lambda path: write(path, "ab", b"more\n")),
        "overwrite": (2, lambda path: write(path, "r+b", rng.randbytes(1))),
        "truncate": (1, lambda path: os.truncate(path, rng.randrange(20))),
        "touch": (1, os.utime),
        "chmod": (2, lambda path: os.chmod(path, any_mode(path))),
        "mkdir": (6, os.mkdir),
        "symlink": (1, lambda path: os.symlink(rng.choice(NAMES), path)),
        "unlink": (1, os.unlink),
        "rmdir": (1, os.rmdir),
        "remove tree": (0.5, remove_tree),
        "replace with folder": (1, replace_with_folder),
        "move": (3, lambda path: move(path, any_path())),
    }
    weights = [weight for weight, _ in operations.values()]
    for name in rng.choices(list(operations), weights, k=count):
        path, outcome = any_path(), "ok"
        try:
            operations[name][1](path)
        except OSError as error:
            outcome = errno.errorcode[error.errno]
        print(name, ascii(path), outcome)


def show(path):
    mode = os.lstat(path).st_mode
    print(ascii(path), stat.filemode(mode))
    if stat.S_ISLNK(mode):
        print(ascii(os.readlink(path)))
        return
    os.chmod(path, mode | stat.S_IRWXU)
    if stat.S_ISREG(mode):
        with open(path, "rb") as file:
            print(zlib.crc32(file.read()))
        return
    for name in sorted(os.listdir(path)):
        show(os.path.join(path, name))


if sys.argv[1] == "show":
    show(".")
else:
    shuffle(sys.argv[1], int(sys.argv[2]))
