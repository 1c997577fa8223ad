#!/usr/bin/env bats
# Limits under a delegated cgroup v2. Only the guests of `make test-vm` have the one that this needs.

load helpers

readonly DELEGATED=/sys/fs/cgroup/cordon-tests

# Like a service with Delegate=yes: $UNIT is marked, and has no controller enabled. cordon starts in
# $START, which is the leaf $UNIT/caller unless a test says otherwise.
setup() {
    enter_box
    [[ -w $DELEGATED ]] || skip 'needs the delegated cgroup of make test-vm'
    UNIT=$DELEGATED/${BOX##*/}
    mkdir -p "$UNIT/caller"
    setfattr -n user.delegate -v 1 "$UNIT"
    export START=$UNIT/caller
    put "$BOX/bin/cordon" '#!/bin/sh' "echo 0 >\$START/cgroup.procs && exec '$BUILD/cordon' \"\$@\""
    chmod +x "$BOX/bin/cordon"
    PATH=$BOX/bin:$PATH
}

# Removing $UNIT fails, and the test with it, if cordon left a cgroup or a process there.
teardown() {
    leave_box
    [[ -z ${UNIT-} ]] || rmdir "$UNIT/caller" "$UNIT"
}

# isolations: the options for each way to run that this kernel has.
isolations() {
    echo --isolation=namespaces --ceiling=off
    (($(probe landlock-abi) < 3)) || echo --isolation=landlock
}

is_empty() {
    grep -qx 'populated 0' "$UNIT/cgroup.events"
}

expect_limits() {
    try cordon run --json --memory 64m --pids 8 true
    expect_json ".limits == \"$1\" and .exit_code == 0"
}

is_as_found() {
    [[ -z $(<"$UNIT/cgroup.subtree_control") && -z $(getfattr -m cordon "$UNIT") ]] &&
        expect_absent "$UNIT"/cordon-*
}

@test "a run gets a cgroup only if it has a limit" {
    try cordon run --json --memory 64m true
    expect_json '.limits == "cgroup" and .exit_code == 0 and .peak_memory > 0'
    try cordon run --json true
    expect_json '.limits == "none"'
    try cordon doctor --json
    expect_json '.checks[] | select(.name == "cgroup").ok'
    is_as_found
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
    echo +memory +cpu >"$UNIT/cgroup.subtree_control"
    echo 32M >"$UNIT/caller/memory.max"
    echo '90000 100000' >"$UNIT/caller/cpu.max"
    try cordon run --pids 50 --ceiling off sh -c "cat $UNIT/cordon-*/memory.max $UNIT/cordon-*/cpu.max"
    expect_success 33554432 '90000 100000'
    expect_file "$UNIT/cgroup.subtree_control" 'cpu memory'
}

@test "a command that may write to the cgroups is held without one" {
    try cordon run --json --pids 50 --read "$UNIT" true
    expect_json '.limits == "cgroup"'
    try cordon run --json --pids 50 --write "$UNIT" true
    expect_json '.limits == "rlimits" and .exit_code == 0'
}

@test "a nested sandbox cannot see the limits or leave cgroups behind" {
    confined --syscalls nested --pids 50 "unshare -Urm --cgroup sh -c '
        mount -t cgroup2 none /tmp && cd /tmp && ls cgroup.procs pids.max; mkdir child || echo refused'"
    expect_success cgroup.procs refused
}

@test "without the controller, the supervisor holds the limit" {
    echo +pids >"$UNIT/cgroup.subtree_control"
    setfattr -n user.delegate -v 1 "$UNIT/caller"
    try cordon run --json --memory 64m true
    expect_json '.limits == "rlimits" and .exit_code == 0'
    try cordon run --json --pids 8 true
    expect_json '.limits == "cgroup" and .exit_code == 0'
}

@test "a cgroup that is writable but not delegated is not used" {
    setfattr -x user.delegate "$UNIT"
    expect_limits rlimits
    is_as_found
}

@test "a cgroup that was given to the caller is delegated, but not for root" {
    ((EUID == 0)) || skip 'only root can give a cgroup away'
    setfattr -x user.delegate "$UNIT"
    echo +memory +pids >"$UNIT/cgroup.subtree_control"
    chown 65534 "$UNIT"/caller/{,cgroup.procs,cgroup.subtree_control}
    expect_limits rlimits
    try sh -c "echo 0 >$START/cgroup.procs && cd / && exec setpriv --reuid 65534 --regid 65534 \
        --clear-groups env HOME=/nonexistent $BUILD/cordon run --json --memory 64m true"
    expect_json '.limits == "cgroup"'
}

@test "the command does not leave a unit for the delegated cgroup above it" {
    mkdir "$UNIT/inner.service"
    START=$UNIT/inner.service expect_limits rlimits
    rmdir "$UNIT/inner.service"
}

@test "alone in the delegated cgroup, cordon steps into a leaf and back, also for a job" {
    START=$UNIT
    try cordon run --memory 64m --ceiling off sh -c "cat /proc/self/cgroup $UNIT/cordon-monitor/cgroup.events"
    output_has "0::${UNIT#/sys/fs/cgroup}/cordon-" /limits/sandbox 'populated 1'
    is_as_found
    start_job --write . --pids 8 true
    wait_until is_empty
    is_as_found
    START=$UNIT/caller try cordon watch --json "$JOB"
    expect_json '.limits == "cgroup" and .exit_code == 0'
}

@test "another program's process is not moved, even if it is cordon's child" {
    try sh -c "echo 0 >$UNIT/cgroup.procs; sleep 50 >/dev/null 2>&1 3>&- & echo \$! >pid
        exec $BUILD/cordon run --json --pids 8 --ceiling off ls $UNIT"
    procs=$(<"$UNIT/cgroup.procs")
    kill "$(<pid)"
    expect_json '.limits == "rlimits" and (.stdout | contains("caller") and (contains("cordon-") | not))'
    expect_file pid "$procs"
    wait_until is_empty
}

@test "a container's cgroup namespace is delegated, if it is what is mounted" {
    setfattr -x user.delegate "$UNIT"
    contained() {
        try sh -c "echo 0 >$UNIT/cgroup.procs && exec unshare -Ucm --keep-caps --cgroup sh -c '
            $1 && exec $BUILD/cordon run --json --ceiling off --memory 64m true'"
    }
    contained 'mount -t tmpfs none /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup'
    expect_json '.limits == "cgroup" and .exit_code == 0'
    contained true
    expect_json '.limits == "rlimits" and .exit_code == 0'
    is_as_found
}

@test "without systemd, root may use the root cgroup but not leave a service's cgroup for it" {
    ((EUID == 0)) || skip 'only root can enter the root cgroup'
    START=/sys/fs/cgroup expect_limits cgroup
    mkdir "/sys/fs/cgroup/${BOX##*.}"
    START=/sys/fs/cgroup/${BOX##*.} expect_limits rlimits
    rmdir "/sys/fs/cgroup/${BOX##*.}"
}

@test "a run keeps its limit when the one that enabled the controller ends" {
    background cordon run --memory 64m sh -c 'echo started; sleep 50'
    wait_for_output started
    first=$PID
    background cordon run --memory 32m sh -c 'echo started; sleep 50'
    wait_for_output started
    kill "$first"
    PID=$first finish
    expect_file "$UNIT"/cordon-*/limits/memory.max 33554432
    kill "$PID"
    finish
    is_as_found
}

@test "a timeout, a missing command and a killed job leave no cgroup" {
    confined --pids 8 --timeout 0.2 '(setsid sleep 50 &); sleep 50'
    expect_status 124
    run -127 cordon run --pids 8 no-such-command
    start_job --pids 8 'sleep 50'
    try cordon kill "$JOB"
    expect_success
    wait_until is_empty
    is_as_found
}

@test "the next run removes the cgroup of a cordon that was killed, but not of a live one" {
    background cordon run --pids 8 sh -c 'echo started; sleep 50'
    wait_for_output started
    cordon run --pids 8 true
    [[ -d $(echo "$UNIT"/cordon-*) ]]
    kill -KILL "$PID"
    finish
    wait_until is_empty
    cordon run --pids 8 true
    is_as_found
}
