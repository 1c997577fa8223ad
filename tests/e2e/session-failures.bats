#!/usr/bin/env bats
# A staged session against kills, a full disk and a reboot.
# shellcheck disable=SC2016

load helpers
load lib/sessions
load lib/staged

@test "a killed holder leaves no process, and loses no change" {
    open_staged
    inside 'echo a >a'
    keep_busy
    kill -KILL "$(holder_pid)"
    wait_until not is_running "$SLEEPER"
    wait_until session_has '.sessions[0] | .status == "closed" and (.busy | not)'
    try cordon session open s
    expect_error 125 'has staged changes'
    try cordon commit --session s
    expect_file a a
    session_has '.sessions == []'
}

# When a PID namespace ends, all in it are killed at once, and their mounts and locks are gone.
@test "after a reboot the changes are there, those of a running job too, and edits still count" {
    put edited old
    try unshare -rmpf --mount-proc bash -ec 'cordon session open --write . --write-mode staged s
        cordon run --session s sh -c "echo a >a; echo mine >edited"
        cordon start --session s --wait 0 sh -c "echo b >b; touch /tmp/done; exec sleep 50" || true
        cordon run --session s --timeout 10 sh -c "until test -e /tmp/done; do sleep 0.02; done"'
    expect_success
    session_has '.sessions[0] | .status == "closed" and (.busy | not) and .pid == null'
    inside true
    expect_error 125 'is closed'
    save edited USER
    try cordon commit --session s
    expect_error 126 edited
    cordon commit --session s a b
    expect_file a a
    expect_file b b
    cordon discard --session s
    expect_file edited USER
    open_staged
}

@test "a session that fills the state folder's disk can be tidied, reviewed and committed" {
    [[ $(printf '6.6\n%s\n' "$(uname -r)" | sort -V) == 6.6$'\n'* ]] ||
        skip 'a tmpfs cannot hold staged writes before Linux 6.6'
    mkdir "$BOX/state"
    XDG_STATE_HOME=$BOX/state try unshare -rmpf --mount-proc bash -ec '
        mount -t tmpfs -o size=2m none $XDG_STATE_HOME
        cordon session open --write . --write-mode staged s
        cordon run --session s sh -c "echo a >a; ! cat /dev/zero >filler"
        cordon diff --session s a | grep -x +a
        cordon run --session s sh -c "rm filler; echo b >b"
        cordon run --session s sh -c "! cat /dev/zero >filler"
        cordon session close s
        cordon commit --session s'
    expect_success +a
    stderr_has 'No space left'
    expect_file a a
    expect_file b b
}

# A commit of a, b and gone is killed at the Nth CALL. Fails if it makes fewer.
commit_part_until() {
    ASAN_OPTIONS=detect_leaks=0 try strace -o "$BOX/trace" -e "trace=$1" \
        -e "inject=$1:signal=KILL:when=$2" cordon commit --session s a b gone
    grep -q 'killed by' "$BOX/trace"
}

@test "a commit of some paths that is killed is finished, and the rest stays staged" {
    need_tool strace
    local call nth calls=(unlinkat)
    [[ -z ${FULL_SIZE-} ]] || calls+=('?renameat,renameat2' fdatasync)
    open_staged
    for call in "${calls[@]}"; do
        for ((nth = 1; ; nth++)); do
            rm -f b rest
            put a old
            put gone old
            inside 'echo new | tee a b rest; rm gone'
            commit_part_until "$call" $nth || break
            inside 'cat a rest'
            if ((status)); then
                expect_error 125 'was interrupted'
                cordon commit --session s
            elif [[ ! -e b ]]; then
                cordon commit --session s a b gone
            fi
            expect_file a new
            expect_absent gone rest
            expect_staged 'created rest' || fail "after $call number $nth"
            cordon discard --session s
        done
        ((nth > 1))
        cordon discard --session s
    done
}
