"""A process whose main thread is held before each system call while the test does something."""

import ctypes
import os
import select
import signal
import struct
import subprocess
import tempfile

from launches import HANG_SECONDS, call_name

TRACEME, SYSCALL, SETOPTIONS, GET_SYSCALL_INFO = 0, 24, 0x4200, 0x420E
TRACESYSGOOD, TRACEEXEC, EXITKILL = 0x1, 0x10, 0x100000
CALL_STOP = signal.SIGTRAP | 0x80
ENTRY = 1

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]

child_events, wake_up = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
signal.signal(signal.SIGCHLD, lambda *_: None)


class Process:
    """It makes progress only inside `ask` and `wait`, if it has an `on_call`."""

    unfinished = set()

    def __init__(self, command, on_call=None):
        self.on_call = on_call
        self.errors = tempfile.TemporaryFile("a+")
        self.child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            preexec_fn=on_call and (lambda: ptrace(TRACEME, 0, 0, 0)),
        )
        self.unfinished.add(self)

    def said(self):
        return os.pread(self.errors.fileno(), 1 << 16, 0).decode()

    def kill(self):
        os.kill(self.child.pid, signal.SIGKILL)

    def resume(self, stop):
        pid = self.child.pid
        if stop == signal.SIGTRAP:
            ptrace(SETOPTIONS, pid, 0, TRACESYSGOOD | TRACEEXEC | EXITKILL)
        if stop == CALL_STOP:
            info = ctypes.create_string_buffer(32)
            ptrace(GET_SYSCALL_INFO, pid, len(info), info)
            kind, number = struct.unpack("B23xQ", info.raw)
            if kind == ENTRY:
                self.on_call(self, call_name(number))
        ptrace(SYSCALL, pid, 0, 0 if stop in (signal.SIGTRAP, CALL_STOP) else stop)

    def advance(self, outputs, seconds):
        """Until it ends or one of `outputs` can be read. False if it sleeps for that long."""
        while self.child.returncode is None:
            pid, status = os.waitpid(self.child.pid, os.WNOHANG)
            if pid and os.WIFSTOPPED(status):
                self.resume(os.WSTOPSIG(status))
            elif pid:
                self.child.returncode = os.waitstatus_to_exitcode(status)
                self.unfinished.remove(self)
            else:
                ready = select.select([child_events, *outputs], [], [], seconds)[0]
                if child_events not in ready:
                    return bool(ready)
                os.read(child_events, 4096)
        return True

    def ask(self, line=None):
        """Returns the next line of its output."""
        if line:
            os.write(self.child.stdin.fileno(), f"{line}\n".encode())
        if not self.advance([self.child.stdout], HANG_SECONDS):
            raise TimeoutError(f"no answer from {self.child.args}")
        return self.child.stdout.readline()

    def wait(self):
        self.child.stdin.close()
        if not self.advance([], HANG_SECONDS):
            raise TimeoutError(f"{self.child.args} hangs")
        return self.child.returncode
