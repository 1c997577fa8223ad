"""usage: compare_filters.py X86_64_FILTERS_C AARCH64_FILTERS_C

Evaluates the generated filters of both architectures. Each call that exists on both must get the
same answer, and none may be allowed on aarch64 alone or under the other architecture's tag.
"""

import ctypes
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

Program = list[tuple[int, ...]]

X86_64, AARCH64, ARM32 = 0xC000003E, 0xC00000B7, 0x40000028
ALLOW = 0x7FFF0000
# Values that the lists test for: socket families, ioctls, mode bits, open and clone flags.
ARGUMENTS = [0, 1, 2, 6, 10, 16, 17, 33, 0x5412, 0x541C, 0o4100, 0x10000000]

libseccomp = ctypes.CDLL("libseccomp.so.2")
libseccomp.seccomp_syscall_resolve_num_arch.restype = ctypes.c_char_p


def calls_of(arch: int) -> dict[str, int]:
    resolve = libseccomp.seccomp_syscall_resolve_num_arch
    names = ((resolve(ctypes.c_uint32(arch), number), number) for number in range(1024))
    return {name.decode(): number for name, number in names if name}


def read_filters(path: str) -> dict[str, Program]:
    arrays = re.findall(r"(\w+)_code\[\] = \{(.*?)\n\};", Path(path).read_text(), re.S)
    return {
        name: [tuple(int(n, 0) for n in row.split(",")) for row in re.findall(r"\{(.*?)\}", code)]
        for name, code in arrays
    }


def evaluate(program: Program, arch: int, number: int, argument: int) -> int:
    data = struct.pack("<iIQ6Q", number, arch, 0, *[argument] * 6)
    at = value = 0
    while True:
        code, if_true, if_false, k = program[at]
        at += 1
        if code == 0x06:  # return
            return k
        if code == 0x20:  # load
            value = int.from_bytes(data[k : k + 4], "little")
        elif code == 0x54:  # and
            value &= k
        elif code == 0x05:  # jump
            at += k
        else:
            holds = {0x15: value == k, 0x25: value > k, 0x35: value >= k}[code]
            at += if_true if holds else if_false


def differences(x86: Program, arm: Program) -> Iterator[str]:
    x86_calls = calls_of(X86_64)
    for name, number in calls_of(AARCH64).items():
        for argument in ARGUMENTS:
            answer = evaluate(arm, AARCH64, number, argument)
            if name not in x86_calls:
                if answer == ALLOW:
                    yield f"{name} is allowed on aarch64 alone"
            elif answer != evaluate(x86, X86_64, x86_calls[name], argument):
                yield f"{name}({argument:#x}, ...) gets different answers"
        if ALLOW in (evaluate(arm, arch, number, 0) for arch in (X86_64, ARM32)):
            yield f"call {number} of a foreign architecture is allowed"


def main() -> int:
    x86, arm = (read_filters(path) for path in sys.argv[1:3])
    faults = [f"{name}: {fault}" for name in x86 for fault in differences(x86[name], arm[name])]
    print("\n".join(faults) or f"{' '.join(x86)} agree on {len(calls_of(AARCH64))} calls")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
