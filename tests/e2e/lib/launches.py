"""Launches of cordon under the `inject` program, with `survey` as the confined command."""

import ctypes
import functools
import json
import os
import subprocess
import tempfile
from typing import NamedTuple

ANSWERS = 3
HANG_SECONDS = 30

libseccomp = ctypes.CDLL("libseccomp.so.2")
libseccomp.seccomp_syscall_resolve_num_arch.restype = ctypes.c_char_p


@functools.cache
def call_name(number):
    return (libseccomp.seccomp_syscall_resolve_num_arch(0, number) or b"%d" % number).decode()


class Call(NamedTuple):
    thread: int
    number: int
    nth: int
    stack_depth: int
    path: str

    @classmethod
    def parse(cls, line):
        *numbers, path = line.split()
        return cls(*map(int, numbers), path)

    @property
    def name(self):
        return call_name(self.number)

    def __str__(self):
        return f"thread {self.thread}, {self.name} #{self.nth} ({self.path})"


class Launch(NamedTuple):
    calls: list  # those that `inject` logged
    status: int
    result: dict  # empty if cordon printed none
    stderr: str
    answers: dict  # from each attempt that `survey` made to whether it succeeded


def reserve_answers():
    """Call this before anything is opened. Descriptor 3 becomes the file that `survey` writes."""
    os.dup2(0, ANSWERS)
    with tempfile.TemporaryFile("a+") as file:
        os.dup2(file.fileno(), ANSWERS)


def launch(command, *order):
    """`order` is what `inject` is to do. With none, cordon runs at full speed, untraced."""
    os.ftruncate(ANSWERS, 0)
    os.lseek(ANSWERS, 0, os.SEEK_SET)
    log = os.environ["BOX"] + "/calls"
    ended = subprocess.run(
        ["inject", log, *map(str, order), *command] if order else command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        close_fds=False,
        timeout=HANG_SECONDS,
        check=False,
    )
    with open(log if order else os.devnull) as lines:
        calls = [Call.parse(line) for line in lines]
    answers = [line.split(" ", 1) for line in os.pread(ANSWERS, 1 << 16, 0).decode().splitlines()]
    return Launch(
        calls,
        ended.returncode,
        json.loads(ended.stdout) if ended.stdout.startswith("{") else {},
        ended.stderr,
        {attempt: answer == "yes" for answer, attempt in answers},
    )
