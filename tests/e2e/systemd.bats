#!/usr/bin/env bats
# Limits in units of a real systemd: the system's for root, and the user's own otherwise.

load helpers

setup() {
    enter_box
    [[ -e /etc/systemd/system/cordon-tests.service ]] || skip 'needs the systemd guest of make test-vm'
    NAME=test-${BOX##*.} MANAGER=--system
    ((EUID == 0)) || export MANAGER=--user XDG_RUNTIME_DIR=/run/user/$EUID
    SCOPE=(systemd-run "$MANAGER" --quiet --collect --scope)
    SERVICE=(systemd-run --quiet --collect --wait --pipe --same-dir)
}

need_root() {
    ((EUID == 0)) || skip "only the system's manager does this"
}

is_gone() {
    [[ -z $(find /sys/fs/cgroup -name "$1" 2>/dev/null) ]]
}

# The command's cgroup, and every cgroup that the unit has meanwhile.
look() {
    try "$@" --unit "$NAME" "$BUILD/cordon" run --json --ceiling off --memory 64m --pids 20 \
        sh -c 'cat /proc/self/cgroup; find /sys/fs/cgroup -type d -path "*/$0.*/*"' "$NAME"
}

expect_used() {
    expect_json ".limits == \"cgroup\" and (.stdout | test(\"^0::.*/$NAME.$1/cordon-.*/sandbox\"))"
    wait_until is_gone "$NAME.*"
}

expect_untouched() {
    expect_json ".limits == \"rlimits\" and (.stdout | test(\"^0::[^\\\\n]*/$NAME.$1\\\\n$\"))"
    wait_until is_gone "$NAME.*"
}

@test "a scope is used only if it is delegated" {
    look "${SCOPE[@]}" -p Delegate=yes
    expect_used scope
    look "${SCOPE[@]}"
    expect_untouched scope
}

@test "a service is used only if it is delegated, whoever it runs as" {
    need_root
    chmod a+rx "$BOX"
    for user in root nobody; do
        look "${SERVICE[@]}" -p User=$user -p Delegate=yes
        expect_used service
        look "${SERVICE[@]}" -p User=$user
        expect_untouched service
    done
}

@test "a delegated service is shared by runs from a leaf, and not used from beside its shell" {
    put script 'unit=/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)' \
        'limits() { cordon run --json --memory 64m true | jq -r .limits; }' \
        'limits; mkdir $unit/main; echo $$ >$unit/main/cgroup.procs; limits & limits; wait' \
        'cd $unit; echo */ $(cat cgroup.subtree_control)'
    systemd-run "$MANAGER" --quiet --collect --same-dir -E PATH -E HOME -p Type=oneshot -p Delegate=yes \
        -p "StandardOutput=append:$WS/log" sh script
    expect_file log rlimits cgroup cgroup main/
}

@test "doctor's advice works" {
    try cordon doctor --json
    expect_json '.checks[] | select(.name == "cgroup").ok == false'
    try "${SCOPE[@]}" -p Delegate=yes cordon doctor --json
    expect_json '.checks[] | select(.name == "cgroup").ok'
}

@test "the kernel ends a burst of memory, and the unit lives to report it" {
    try "${SCOPE[@]}" -p Delegate=yes cordon run --json --memory 16m dd if=/dev/zero of=/dev/null bs=32M count=1
    expect_json '.limits == "cgroup" and .status == "memory" and .exit_code == 137'
}

@test "the unit's network and device limits bind the command" {
    need_root
    reach=("$BUILD/cordon" run --json --host-net --memory 64m bash -c
        'echo >/dev/udp/127.0.0.1/9 && echo sent; : </dev/zero && echo opened; true')
    for case in yes:cgroup no:rlimits; do
        unit=("${SERVICE[@]}" -p "Delegate=${case%:*}")
        try "${unit[@]}" -p IPAddressDeny=any "${reach[@]}"
        expect_json ".limits == \"${case#*:}\" and .stdout == \"opened\\n\""
        try "${unit[@]}" -p DevicePolicy=strict -p 'DeviceAllow=/dev/null rw' "${reach[@]}"
        expect_json ".limits == \"${case#*:}\" and .stdout == \"sent\\n\""
    done
}

@test "a service's next command finds the unit as it was" {
    need_root
    put "/run/systemd/system/$NAME.service" '[Service]' Type=oneshot Delegate=yes "StandardOutput=append:$WS/log" \
        "ExecStart=$BUILD/cordon run --quiet --json --memory 64m --pids 8 true" \
        "ExecStart=find /sys/fs/cgroup/system.slice/%n -mindepth 1 -type d" \
        "ExecStart=cat /sys/fs/cgroup/system.slice/%n/cgroup.subtree_control"
    systemctl start "$NAME.service"
    try cat log
    expect_json '.limits == "cgroup"'
    [[ $output == *'}' ]]
}

@test "nothing is left after kill -9" {
    nap=$(sleeper)
    background "${SCOPE[@]}" --unit "$NAME" -p Delegate=yes \
        cordon run --write . --memory 64m sh -c "echo started; $nap"
    wait_for_output started
    grep "/$NAME.scope/cordon-monitor" "/proc/$PID/cgroup"
    wait_until is_running "$nap"
    kill -KILL "$PID"
    finish
    wait_until is_gone "$NAME.*"
    not is_running "$nap"
}
