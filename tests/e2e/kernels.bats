#!/usr/bin/env bats
# What each generation of Landlock holds, reports as unenforced, or refuses.

load helpers

readonly AF_UNIX=1 AF_INET=2 SOCK_STREAM=1

setup() {
    enter_box
    mkdir out
    cp "$BUILD/tests/e2e/probe" data/
}

# use_abi N: cordon finds Landlock ABI N, or none for 0. On a newer kernel strace changes the answer;
# only init asks, so the sandbox itself is not traced.
use_abi() {
    local answer=retval=$1
    need_landlock_abi "$1"
    (($(probe landlock-abi) > $1)) || return 0
    need_tool strace
    (($1)) || answer=error=EOPNOTSUPP
    put "$BOX/bin/cordon" '#!/bin/sh' "ASAN_OPTIONS=\$ASAN_OPTIONS:detect_leaks=0 exec strace -o /dev/null \
        -e trace=landlock_create_ruleset -e inject=landlock_create_ruleset:$answer '$BUILD/cordon' \"\$@\""
    chmod +x "$BOX/bin/cordon"
    PATH=$BOX/bin:$PATH
}

# expect_unenforced JSON: apart from `signals`, which depends on there being a terminal.
expect_unenforced() {
    expect_json ".unenforced - [\"signals\"] == $1"
}

alone() {
    confined --isolation landlock "$@"
}

@test "no Landlock: the mounts hold the files, and the result says so" {
    use_abi 0
    confined --json --write out "data/probe read $OUTSIDE/file; data/probe create new; data/probe create out/new"
    expect_json '.stdout == "ENOENT\nEROFS\nok\n" and .isolation == "namespaces"'
    expect_unenforced '["landlock", "unix_sockets"]'
    expect_quiet
}

@test "no Landlock: what only Landlock could hold is refused" {
    use_abi 0
    confined --allow list,read,edit:out 'echo ran'
    expect_error 125 'takes Landlock' fs_write
    alone 'echo ran'
    expect_error 125 'Landlock alone cannot' 'not enabled'
}

@test "no Landlock: doctor names the boot option" {
    use_abi 0
    try cordon doctor --json
    expect_json '.ok and .landlock_abi == 0 and
        (.checks[] | select(.name == "landlock") | (.ok | not) and (.fix | contains("lsm=")))'
}

@test "ABI 1 is not used, so files can move between folders" {
    use_abi 1
    mkdir out/a out/b && touch out/a/file
    confined --json --write out 'data/probe rename out/a/file out/b/file'
    expect_json '.stdout == "ok\n"'
    expect_unenforced '["landlock", "unix_sockets"]'
}

@test "ABI 2 is the second layer, but cannot keep truncation from other writes" {
    use_abi 2
    touch out/file
    confined --json --allow list,read,edit:out 'data/probe write out/file; data/probe unlink out/file'
    expect_json '.stdout == "ok\nEACCES\n"'
    expect_unenforced '["unix_sockets"]'
    confined --allow list,read,delete:out 'echo ran'
    expect_error 125 'Linux 6.2' '--write-mode atomic'
    confined --write-mode atomic --allow list,read,delete:out 'rm out/file'
    expect_success
    expect_absent out/file
}

@test "ABI 2 does not confine alone" {
    use_abi 2
    alone 'echo ran'
    expect_error 125 'Landlock alone cannot' 'Linux 6.2'
    confined 'echo ran'
    expect_success ran
}

@test "ABI 2 reports the host's abstract sockets under network: true, and --strict refuses" {
    use_abi 2
    serve "@$BOX"
    confined --json --host-net "data/probe connect-unix @$BOX"
    expect_json '.stdout == "ok\n"'
    expect_unenforced '["abstract_sockets", "unix_sockets"]'
    stderr_has 'not enforced' abstract_sockets
    confined --strict --host-net 'echo ran'
    expect_error 125 --strict
    confined --strict "data/probe connect-unix @$BOX"
    expect_success ECONNREFUSED
}

@test "ABI 2 reports signals on a terminal" {
    use_abi 2
    on_terminal -- cordon run --report report.json true
    expect_success
    try cat report.json
    expect_json '.unenforced == ["signals", "unix_sockets"]'
}

@test "ABI 3 alone holds files, truncation included" {
    use_abi 3
    touch out/file
    alone --write out "data/probe read $OUTSIDE/file; data/probe truncate data/in.txt; data/probe truncate out/file"
    expect_success EACCES EACCES ok
}

@test "ABI 4 alone reports that other processes can be signalled" {
    use_abi 4
    background sleep 50
    alone --json "data/probe signal $PID"
    expect_json '.stdout == "ok\n" and .unenforced == ["metadata", "processes", "signals", "loopback"]'
    stderr_has 'not enforced' signals
}

@test "ABI 4 alone keeps the command from killing or stopping the process that ends it" {
    use_abi 4
    put signals.py <<'PY'
import ctypes, errno, fcntl, os, signal, subprocess
libc = ctypes.CDLL(None, use_errno=True)

def answer(call, *arguments):
    try:
        return errno.errorcode[ctypes.get_errno()] if call(*arguments) == -1 else "ok"
    except OSError as error:
        return errno.errorcode[error.errno]

def attempts(pid, number):
    print(answer(os.kill, pid, number), answer(os.killpg, os.getpgid(pid), number),
          answer(libc.tgkill, pid, pid, number), answer(libc.sigqueue, pid, number, 0))

attempts(subprocess.Popen(["sleep", "50"], start_new_session=True).pid, signal.SIGSTOP)
for number in signal.SIGKILL, signal.SIGSTOP:
    attempts(os.getppid(), number)
print(*(answer(fcntl.fcntl, os.pipe()[0], fcntl.F_SETSIG, n) for n in (signal.SIGUSR1, signal.SIGKILL)))
print(answer(signal.pidfd_send_signal, os.pidfd_open(os.getppid()), signal.SIGKILL))
PY
    try setsid --wait cordon run --isolation landlock /usr/bin/python3 -IS signals.py
    expect_success 'ok ok ok ok' 'EPERM EPERM EPERM EPERM' 'EPERM EPERM EPERM EPERM' 'ok EPERM' ENOSYS
}

@test "ABI 4 alone ends detached processes, and no others, whatever signals the command sent" {
    use_abi 4
    local detached bystander
    detached=$(sleeper) bystander=$(sleeper)
    background bash -c "exec $bystander"
    alone --timeout 0.5 "for signal in HUP TERM SEGV TSTP 32 33; do kill -\$signal \$PPID; done
        (setsid $detached & echo \"\$TMPDIR\"); sleep 50"
    expect_status 124
    output_has /cordon
    expect_absent "$output"
    not is_running "$detached"
    is_running "$bystander"
}

@test "ABI 6 fences abstract sockets, and reports socket paths when the grant shows usual ones" {
    use_abi 6
    serve "@$BOX"
    confined --json --host-net "data/probe connect-unix @$BOX"
    expect_json '.stdout == "EPERM\n" and .unenforced == ["unix_sockets"]'
    expect_quiet
    confined --read "$HOME" true
    stderr_has 'not enforced' unix_sockets
}

@test "ABI 6 alone fences signals, and leaves the host's Unix sockets to the broker" {
    use_abi 6
    background sleep 50
    alone --json --host-net "data/probe signal $PID
        data/probe socket $AF_UNIX $SOCK_STREAM; data/probe socket $AF_INET $SOCK_STREAM"
    expect_json '.stdout == "EPERM\nok\nok\n" and .unenforced == ["metadata", "processes"]'
    serve data/socket
    alone 'data/probe connect-unix data/socket'
    expect_output ECONNREFUSED
    alone --unix-socket data/socket 'data/probe connect-unix data/socket'
    expect_output ok
}
