#!/usr/bin/env bats
# `syscalls: nested`: programs that build a sandbox of their own.

load helpers

readonly BWRAP='bwrap --unshare-all --ro-bind / / --dev /dev'

not_for_root() {
    ((EUID)) || skip "under nested, root gets no new /proc, and no openat2 with a write grant"
}

@test "bubblewrap starts only under nested" {
    need_tool bwrap
    confined "$BWRAP cat data/in.txt"
    expect_status 1
    confined --syscalls nested "$BWRAP cat data/in.txt"
    expect_success INPUT
    expect_quiet
}

@test "bubblewrap mounts its own /proc, and writes to a write grant" {
    need_tool bwrap
    not_for_root
    confined --syscalls nested --write out "$BWRAP --proc /proc --bind out $WS/out \
        sh -c 'echo \$\$ >out/pid'"
    expect_success
    expect_file out/pid 2
}

@test "an inner sandbox reaches no further than the outer one" {
    need_tool bwrap
    serve tcp
    confined --syscalls nested --read "$BUILD" "bwrap --unshare-user --uid 0 --cap-add ALL --bind / / \
        sh -c 'probe read data/in.txt; mount -o remount,bind,rw .; probe write data/in.txt
            probe read $OUTSIDE/file; probe connect-loopback $PORT'"
    expect_success ok EROFS ENOENT ECONNREFUSED
    [[ $(probe write data/in.txt && probe connect-loopback "$PORT") == $'ok\nok' ]]
}

@test "openat2 exists only under nested, unless it is denied or root has a write grant" {
    need_tool perl
    # With no arguments the kernel itself answers EINVAL (22); the filter answers ENOSYS (38).
    put call.pl 'syscall(437, 0, 0, 0, 0); print $! + 0'
    try cordon run ./call.pl
    expect_success 38
    try cordon run --syscalls nested ./call.pl
    expect_success 22
    try cordon run --syscalls nested --write out ./call.pl
    expect_success $((EUID == 0 ? 38 : 22))
    if ((EUID == 0)); then stderr_has 'without openat2'; else expect_quiet; fi
    ceiling 'syscalls: nested' 'deny_syscalls: [openat2]'
    try cordon run --syscalls nested ./call.pl
    expect_success 38
}

@test "an inner cordon gets namespaces" {
    not_for_root
    try cordon run --syscalls nested --read "$BUILD" cordon run --json true
    expect_json '.isolation == "namespaces" and .exit_code == 0'
}

@test "an inner cordon falls back where the outer one protects a path in a write grant" {
    need_landlock_abi 3
    try cordon run --syscalls nested --read "$BUILD" --write . --protect data cordon run --json true
    expect_json '.isolation == "landlock" and .exit_code == 0'
    stderr_has 'without pivot_root' 'refuses a new root'
}
