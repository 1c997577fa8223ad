"""usage: holders.py PID TEXT. Names the processes in the sandbox of the cordon with that id whose
memory holds TEXT, as it is or in base64, after the number that were read.

It does not use /proc/PID/mem, which belongs to root for a process that is not dumpable.
"""
import base64
import ctypes
import sys
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)
Span = ctypes.c_size_t * 2


def name_of(pid):
    return Path(f"/proc/{pid}/comm").read_text().strip()


def below(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        if name_of(child) != "cordon-worker":
            yield int(child)
            yield from below(child)


def writable_memory(pid):
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, rights = line.split()[:2]
        start, end = (int(bound, 16) for bound in span.split("-"))
        if rights.startswith("rw"):
            copy = ctypes.create_string_buffer(end - start)
            ours, theirs = Span(ctypes.addressof(copy), len(copy)), Span(start, len(copy))
            one, none = ctypes.c_long(1), ctypes.c_long(0)
            if libc.process_vm_readv(pid, ours, one, theirs, one, none) != len(copy):
                raise OSError(ctypes.get_errno(), f"cannot read {name_of(pid)}: {line}")
            yield copy.raw


text = sys.argv[2].encode()
spellings = [text, *(base64.b64encode(text[skip:])[:-4] for skip in range(3))]
memories = {pid: b"".join(writable_memory(pid)) for pid in below(sys.argv[1])}
holders = [name_of(pid) for pid, memory in memories.items() if any(s in memory for s in spellings)]
print(f"read {len(memories)}:", *sorted(holders))
