#!/usr/bin/env bats
# Limits under a delegated cgroup v2. Only the guests of `make test-vm` have the one that this needs.

load helpers

readonly DELEGATED=/sys/fs/cgroup/cordon-tests

# Like a session under a service manager: cordon starts in $SLICE/caller, and may use $SLICE.
setup() {
    enter_box
    [[ -w $DELEGATED ]] || skip 'needs the delegated cgroup of make test-vm'
    SLICE=$DELEGATED/${BOX##*/}
    mkdir -p "$SLICE/caller"
    echo +memory +pids +cpu >"$SLICE/cgroup.subtree_control"
    put "$BOX/bin/cordon" '#!/bin/sh' "echo 0 >$SLICE/caller/cgroup.procs && exec '$BUILD/cordon' \"\$@\""
    chmod +x "$BOX/bin/cordon"
    PATH=$BOX/bin:$PATH
}

# Removing $SLICE fails, and the test with it, if cordon left a cgroup or a process there.
teardown() {
    leave_box
    [[ -z ${SLICE-} ]] || rmdir "$SLICE/caller" "$SLICE"
}

# isolations: the options for each way to run that this kernel has.
isolations() {
    echo --isolation=namespaces --ceiling=off
    (($(probe landlock-abi) < 3)) || echo --isolation=landlock
}

is_empty() {
    grep -qx 'populated 0' "$SLICE/cgroup.events"
}

@test "a run gets a cgroup only if it has a limit" {
    try cordon run --json --memory 64m true
    expect_json '.limits == "cgroup" and .exit_code == 0 and .peak_memory > 0'
    try cordon run --json true
    expect_json '.limits == "none"'
    try cordon doctor --json
    expect_json '.checks[] | select(.name == "cgroup").ok'
}

@test "the kernel ends a burst of memory, under each isolation" {
    for isolation in $(isolations); do
        confined "$isolation" --json --memory 16m 'dd if=/dev/zero of=/dev/null bs=4M count=1'
        expect_success
        confined "$isolation" --json --memory 16m 'dd if=/dev/zero of=/dev/null bs=32M count=1; echo survived'
        expect_json '.status == "memory" and .exit_code == 137 and .stdout == ""'
    done
}

@test "cached files do not use up the memory limit" {
    confined --write . --memory 16m 'head -c 40M /dev/zero >big && wc -c <big'
    expect_success 41943040
    expect_quiet
}

@test "a memory limit too small to set the sandbox up is named as the cause" {
    touch "$OUTSIDE"/{1..999}
    try cordon run --memory 1m --read="$OUTSIDE"/{1..999} true
    expect_error 125 'memory limit'
}

@test "pids allows exactly that many, under each isolation" {
    for isolation in $(isolations); do
        try cordon run "$isolation" --json --pids 3 sh -c 'for n in 2 3 4; do sleep 50 & echo $n; done'
        expect_json '.status == "pids" and .limits == "cgroup" and .stdout == "2\n3\n"'
    done
}

@test "the caller's own limits follow the run" {
    echo 32M >"$SLICE/caller/memory.max"
    echo '90000 100000' >"$SLICE/caller/cpu.max"
    try cordon run --pids 50 --ceiling off sh -c "cat $SLICE/cordon-*/memory.max $SLICE/cordon-*/cpu.max"
    expect_success 33554432 '90000 100000'
}

@test "a command that may write to the cgroups is held without one" {
    try cordon run --json --pids 50 --read "$SLICE" true
    expect_json '.limits == "cgroup"'
    try cordon run --json --pids 50 --write "$SLICE" true
    expect_json '.limits == "rlimits" and .exit_code == 0'
}

@test "a nested sandbox cannot see the limits or leave cgroups behind" {
    confined --syscalls nested --pids 50 "unshare -Urm --cgroup sh -c '
        mount -t cgroup2 none /tmp && cd /tmp && ls cgroup.procs pids.max; mkdir child || echo refused'"
    expect_success cgroup.procs refused
}

@test "without the controller, the supervisor holds the limit" {
    echo -memory >"$SLICE/cgroup.subtree_control"
    try cordon run --json --memory 64m true
    expect_json '.limits == "rlimits" and .exit_code == 0'
    try cordon run --json --pids 8 true
    expect_json '.limits == "cgroup" and .exit_code == 0'
}

@test "a caller's cgroup that takes no processes below it is not used" {
    background sleep 50
    echo "$PID" >"$SLICE/caller/cgroup.procs"
    echo +pids >"$SLICE/caller/cgroup.subtree_control"
    try cordon run --json --pids 8 true
    expect_json '.limits == "rlimits" and .exit_code == 0'
}

@test "a timeout, a missing command and a killed job leave no cgroup" {
    confined --pids 8 --timeout 0.2 '(setsid sleep 50 &); sleep 50'
    expect_status 124
    run -127 cordon run --pids 8 no-such-command
    start_job --pids 8 'sleep 50'
    try cordon kill "$JOB"
    expect_success
    wait_until is_empty
    expect_absent "$SLICE"/cordon-*
}

@test "the next run removes the cgroup of a cordon that was killed, but not of a live one" {
    background cordon run --pids 8 sh -c 'echo started; sleep 50'
    wait_for_output started
    cordon run --pids 8 true
    [[ -d $(echo "$SLICE"/cordon-*) ]]
    kill -KILL "$PID"
    finish
    wait_until is_empty
    cordon run --pids 8 true
    expect_absent "$SLICE"/cordon-*
}
