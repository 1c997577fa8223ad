#!/usr/bin/env bats
# Workers as real runs start them. tests/unit/worker_test.c tries what their confinement refuses.

load helpers

find_worker() {
    WORKER=$(pgrep -P "$PID" -x cordon-worker) && grep -q '^Seccomp:.2' "/proc/$WORKER/status" &&
        (($(ps -o pgid= "$WORKER") == WORKER)) && grep -q 'open files  *8 ' "/proc/$WORKER/limits"
}

has_ended() {
    [[ $(ps -o stat= "$1") != [^Z]* ]]
}

start_endless_search() {
    head -c 200 /dev/zero | tr '\0' a >line
    yes "$(<line)" | head -n 5000 >text
    background cordon fs grep "$@" '(a*)*\1b' text
    wait_until find_worker
}

@test "a worker holds no capability, variable or descriptor of the caller's" {
    export TOKEN=hunter2-hunter2
    start_endless_search --secret TOKEN 7<data/in.txt
    try cat "/proc/$WORKER/status"
    output_has $'NoNewPrivs:\t1' $'CapPrm:\t0000000000000000' $'CapEff:\t0000000000000000'
    if ((EUID)); then
        not cat "/proc/$WORKER/environ"
        return
    fi
    need_no_sanitizer 'a sanitized worker keeps stderr, and has no bound on memory'
    grep -qa PATH= "/proc/$PID/environ"
    not grep -qa = "/proc/$WORKER/environ"
    try find "/proc/$WORKER/fd" -type l -printf '%l\n'
    [[ $output =~ ^socket:[][0-9]+$ ]] || fail 'expected the channel alone'
    grep -q 'address space  *[0-9]' "/proc/$WORKER/limits"
}

@test "a search fails if its worker dies" {
    start_endless_search
    kill -KILL "$WORKER"
    finish
    expect_error 125 'cannot search' worker
}

@test "a busy worker ends with the monitor" {
    start_endless_search
    kill -KILL "$PID"
    wait_until has_ended "$WORKER"
}

@test "the death of the diff's worker loses no change" {
    need_tool strace
    need_no_sanitizer 'LeakSanitizer cannot run under strace'
    # Only a worker sets this timer.
    try strace -f -o /dev/null -e trace=setitimer -e inject=setitimer:signal=KILL \
        cordon run --json --write . --write-mode staged -- sh -c 'echo NEW >new'
    expect_json '.exit_code == 0 and (.warnings[0] | contains("only names the changes"))'
    local job
    job=$(jq -r .job <<<"$output")
    try cordon diff "$job"
    output_has '# new: create'
    cordon commit "$job"
    expect_file new NEW
}

@test "the death of the DNS worker drops one query" {
    mkfifo steps
    background cordon run --net granted.test --read . -- /usr/bin/python3 -uIS -c '
import socket
server = [line.split()[1] for line in open("/etc/resolv.conf") if line.startswith("nameserver")][0]
asker = socket.socket(type=socket.SOCK_DGRAM)
def ask(id): asker.sendto(id + b"\1\0\0\1\0\0\0\0\0\0\5other\4test\0\0\1\0\1", (server, 53))
ask(b"q1")
print(asker.recv(512)[:2].decode())
open("steps").read()
ask(b"q2")
ask(b"q3")
print(asker.recv(512)[:2].decode())'
    wait_for_output q1
    find_worker
    kill -KILL "$WORKER"
    wait_until has_ended "$WORKER"
    : >steps
    finish
    expect_success q1 q3
    stderr_has 'a DNS query was dropped'
}

@test "a worker starts only when a run needs it" {
    need_tool strace
    need_no_sanitizer 'LeakSanitizer cannot run under strace'
    local watch=(strace -f -o "$BOX/calls" -e trace=execve cordon run --write .)
    "${watch[@]}" -- touch one
    not grep -q cordon-worker "$BOX/calls"
    "${watch[@]}" --net granted.test -- true
    not grep -q cordon-worker "$BOX/calls"
    "${watch[@]}" --write-mode staged -- touch two
    grep -q cordon-worker "$BOX/calls"
}

@test "a worker hands over sockets while the user's other programs have descriptors in flight" {
    need_tool /usr/bin/python3
    try /usr/bin/python3 -c 'import socket, subprocess, sys
unread = socket.socketpair()
socket.send_fds(unread[0], [b"x"], [0] * 50)
sys.exit(subprocess.run(sys.argv[1:]).returncode)' cordon run --net localhost:7100 echo ran
    expect_success ran
}
