#!/usr/bin/env bats
# A signal ends the work around a command, and nothing is lost. strace makes one phase take many
# seconds, so a cordon that was deaf in it would finish the phase and give another status.
load helpers

setup() {
    enter_box
    need_tool strace
    need_no_sanitizer 'LeakSanitizer cannot work under strace'
}

# slowly CALL ARGUMENT...: starts cordon, with each CALL of its own process delayed.
slowly() {
    background strace -D -qq -o /dev/null -e "trace=$1" -e "inject=$1:delay_enter=10ms" cordon "${@:2}"
}

# Not all of them, as for the moment in which init is forked.
has_blocked_signals() {
    [[ $(<"/proc/$PID/comm") == cordon ]] && grep -q '^SigBlk:\s00*[1-9a-f]' "/proc/$PID/status"
}

sandbox_is_gone() {
    ! pgrep -P "$PID" -x sandbox-init >/dev/null
}

signal_and_finish() {
    kill "-$1" "$PID"
    finish
}

only_job() {
    cordon jobs --json | jq -er '.jobs[0].job'
}

count_files() {
    find "$WS/many" -type f -name "${1:-*}" | wc -l
}

@test "a signal during the set-up runs nothing and leaves nothing" {
    mkdir many && touch many/{1..2000}
    for signal in INT TERM; do
        slowly statx run --json --changes --write many --write new/deep -- touch new/deep/ran
        wait_until has_blocked_signals
        signal_and_finish "$signal"
        expect_status $((128 + $(kill -l "$signal")))
        expect_result '.status == "signaled" and .isolation == null'
        expect_absent new
    done
    try cordon run --changes --write many --write new/deep -- touch new/deep/ran
    expect_success
    [[ -e new/deep/ran ]]
}

@test "a set-up that is given up ends the init that was forked for it" {
    mkdir many && touch many/{1..2000}
    unset "${!LD_@}" "${!GLIBC_@}"
    slowly statx run --changes --write many -- true
    wait_until has_blocked_signals
    init=$(pgrep -P "$PID" -x cordon)
    # shellcheck disable=SC2034
    BACKGROUND_PIDS[init]=$init
    kill -STOP "$init" # or it might end by itself before anyone looks
    signal_and_finish TERM
    expect_status 143
    [[ ! -e /proc/$init ]]
    unset 'BACKGROUND_PIDS[init]'
}

@test "a signal while staged writes are read keeps them for review, in both modes" {
    for mode in staged atomic; do
        rm -rf many "$HOME/.local/state" && mkdir many
        slowly statx run --write . --write-mode "$mode" -- bash -c 'touch many/{1..1000}; echo done'
        wait_for_output 'done'
        wait_until sandbox_is_gone
        signal_and_finish TERM
        expect_status 143
        stderr_has 'nothing is committed' "$(only_job)"
        [[ $(count_files) == 0 ]]
        try cordon commit "$(only_job)"
        expect_success
        [[ $(count_files) == 1000 ]]
        try cordon jobs --json
        expect_json '.jobs[0].exit_code == 143'
    done
}

@test "a signal while changes are listed ends the run, and says what is missing" {
    mkdir many
    slowly statx run --write . --changes -- bash -c 'touch many/{1..2000}; echo done'
    wait_for_output 'done'
    wait_until sandbox_is_gone
    signal_and_finish INT
    expect_status 130
    stderr_has 'interrupted before' 'were listed'
    [[ $(count_files) == 2000 ]]
}

has_begun_to_swap() {
    [[ $(count_files '[0-9]*') != 0 ]]
}

is_undone() {
    [[ $(count_files) == 0 ]]
}

@test "a signal during an atomic run's commit undoes it and keeps the changes" {
    mkdir many
    slowly renameat2 run --write . --write-mode atomic -- bash -c 'touch many/{1..1000}'
    wait_until has_begun_to_swap
    signal_and_finish TERM
    expect_status 143
    wait_until is_undone
    try cordon commit "$(only_job)"
    expect_success
    [[ $(count_files) == 1000 ]]
}

@test "a signal during cordon commit undoes it and keeps the changes" {
    mkdir many
    confined --write . --write-mode staged 'touch many/{1..1000}'
    slowly renameat2 commit "$(only_job)"
    wait_until has_begun_to_swap
    signal_and_finish INT
    expect_error 130 'nothing is committed'
    wait_until is_undone
    try cordon commit "$(only_job)"
    expect_success
    [[ $(count_files) == 1000 ]]
}

@test "a signal that the command has outlived does not cut the commit short" {
    mkdir many
    slowly renameat2 run --write . --write-mode atomic -- \
        bash -c 'trap "echo caught" TERM; echo ready; sleep 9 & wait; sleep 3.2; touch many/{1..80}'
    wait_for_output ready
    signal_and_finish TERM
    expect_success ready caught
    [[ $(count_files) == 80 ]]
}

@test "an interrupted start names the job that it leaves running" {
    background cordon start --wait 50 -- bash -c 'echo ready; sleep 50'
    wait_until only_job
    signal_and_finish TERM
    expect_status 143
    stderr_has "cordon kill $(only_job)"
    stop_jobs
}

@test "a signal ends the wait for a reader of the result" {
    mkfifo "$BOX/unread"
    exec 7<>"$BOX/unread"
    background bash -c 'exec cordon run --json -- bash -c "yes | head -c 900000" >"$BOX/unread"'
    read -rn 1 -u 7
    signal_and_finish TERM
    expect_error 143 Interrupted
}
