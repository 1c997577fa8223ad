#!/usr/bin/env bats
# Hosts that refuse namespaces. Each is imitated in namespaces or a filter of the test's own.

load helpers

# on_host SCRIPT COMMAND...: runs it as root of a new user namespace, after SCRIPT.
on_host() {
    unshare --user --map-root-user --mount sh -ec "$1"'; exec "$@"' sh "${@:2}"
}

# with_setting NAME VALUE COMMAND...: runs it as an ordinary user who sees only this kernel setting.
with_setting() {
    on_host "mount -t tmpfs none /proc/sys/kernel; echo $2 >/proc/sys/kernel/$1" \
        unshare --map-user=1 --map-group=1 "${@:3}"
}

# recognised CAUSE FIX HOST...: there, errors and doctor name both, and a run is never unconfined.
recognised() {
    local host=("${@:3}")
    try "${host[@]}" cordon run --isolation namespaces true
    expect_error 125 "$1" "$2"
    try "${host[@]}" cordon doctor
    output_has "$1" "$2"
    try "${host[@]}" cordon run cat data/in.txt "$OUTSIDE/file"
    if (($(probe landlock-abi) < 3)); then
        expect_error 125 "$1" "$2" 'Linux 6.2'
    else
        expect_status 1
        expect_output INPUT
        stderr_has "$1" 'confine alone' 'Permission denied'
    fi
}

@test "the imitations alone refuse nothing" {
    try on_host true cordon run --isolation namespaces true
    expect_success
    expect_quiet
}

@test "a limit of no user or network namespaces" {
    for kind in user net; do
        recognised "max_${kind}_namespaces is 0" "sysctl user.max_${kind}_namespaces=" \
            on_host "echo 0 >/proc/sys/user/max_${kind}_namespaces"
    done
}

@test "a limit that is used up" {
    recognised 'too many namespaces' 'raise user.max' \
        on_host 'echo 1 >/proc/sys/user/max_user_namespaces' unshare --map-root-user
}

@test "Debian's switch" {
    recognised 'unprivileged_userns_clone is 0' unprivileged_userns_clone=1 \
        with_setting unprivileged_userns_clone 0 refusing clone
}

@test "AppArmor's restriction, which fails only once the namespace exists" {
    recognised 'AppArmor restricts' install-apparmor \
        with_setting apparmor_restrict_unprivileged_userns 1 refusing mount
}

@test "a container's seccomp filter, also on a host with AppArmor's restriction" {
    recognised 'seccomp filter' seccomp=unconfined refusing clone
    recognised 'seccomp filter' seccomp=unconfined \
        with_setting apparmor_restrict_unprivileged_userns 1 refusing clone
}

@test "a filter that allows namespaces but no new file system" {
    [[ $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns) != 1 ]] ||
        skip "AppArmor's restriction would be blamed first"
    recognised 'seccomp filter' seccomp=unconfined refusing fsopen
}

@test "a masked /proc" {
    recognised '/proc are masked' systempaths=unconfined on_host 'mount --bind /dev/null /proc/uptime'
}

@test "root without capabilities" {
    recognised CAP_SETFCAP 'another user' on_host true setpriv --bounding-set=-all --inh-caps=-all
}

@test "a grant that needs namespaces is refused, with both causes and the fix" {
    need_landlock_abi 3
    try refusing clone cordon run --tmp-size 1m true
    expect_error 125 'seccomp filter' 'bound TMPDIR' seccomp=unconfined
    try refusing clone cordon run --write . --write-mode staged touch made
    expect_error 125 'stage writes'
    expect_absent made
}

@test "the fallback is announced even under --quiet, and doctor accepts it" {
    need_landlock_abi 3
    try refusing clone cordon run --quiet true
    expect_error 0 'confine alone'
    try refusing clone cordon doctor --json
    expect_success
    expect_json '.ok and (.checks[:2] | map(.ok) == [false, true])'
}

@test "with neither namespaces nor Landlock ABI 3, nothing runs" {
    need_tool strace
    export ASAN_OPTIONS=detect_leaks=0
    local old=(strace -fo /dev/null -e trace=landlock_create_ruleset
        -e inject=landlock_create_ruleset:error=ENOSYS refusing clone)
    try "${old[@]}" cordon run echo ran
    expect_error 125 'seccomp filter' 'Linux 6.2'
    try "${old[@]}" cordon doctor
    expect_status 125
    output_has 'cannot confine' landlock_create_ruleset
}

@test "Landlock alone needs the /proc of its own PID namespace" {
    need_landlock_abi 3
    export ASAN_OPTIONS=detect_leaks=0
    try unshare --map-root-user --pid --fork --mount-proc cordon run --isolation landlock true
    expect_success
    try unshare --map-root-user --pid --fork cordon run --isolation landlock true
    expect_error 125 'without /proc'
}

# nest DEPTH COMMAND...: tries it inside that many cordons, each of which may read the workspace.
nest() {
    local layers=() i
    for ((i = 0; i < $1; i++)); do layers+=(cordon run --read "$BUILD"); done
    try "${layers[@]}" "${@:2}"
}

@test "cordon inside cordon narrows the grant, and cannot widen it" {
    need_landlock_abi 3
    nest 3 cordon run --read "$OUTSIDE" --write . bash -c "cat data/in.txt $OUTSIDE/file; touch made"
    expect_output INPUT
    stderr_has 'already a cordon sandbox'
    expect_absent made
    nest 3 cordon run --cwd data --declare /dev/stdin cat in.txt <<<'{}'
    expect_status 1
    stderr_has 'in.txt: Permission denied'
}

@test "cordon inside cordon obeys no settings that the outer one hides" {
    need_landlock_abi 3
    cordon approvals set allowlist off
    cordon approvals allow env
    for isolation in namespaces landlock; do
        try cordon run --isolation $isolation --read ~ --read "$BUILD" env "HOME=$HOME" cordon run echo ran
        expect_success ran
    done
}

@test "nesting too deeply is named as the cause" {
    need_landlock_abi 3
    nest 17 true
    expect_error 125 'nested too deeply'
}
