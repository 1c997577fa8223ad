#!/usr/bin/env bats
# The life of a foreground run: exit status, timeout, signals and what is left afterwards.

load helpers

@test "the exit status is the command's own" {
    for code in 0 1 7 125 255; do
        confined "exit $code"
        expect_status $code
        expect_quiet
    done
}

@test "a command ended by signal n gives 128+n" {
    confined 'kill -TERM $$'
    expect_status 143
    confined 'kill -KILL $$'
    expect_status 137
}

@test "a missing command is 127, and one that cannot run is 126" {
    run -127 --separate-stderr cordon run no-such-command
    expect_error 127 no-such-command
    try cordon run ./data/in.txt
    expect_error 126 in.txt
    try cordon run ./data
    expect_error 126 data
}

@test "a timeout sends SIGTERM to every process and gives 124" {
    confined --timeout 1 '(trap "echo child; exit" TERM; sleep 50 & wait) &
        trap "wait $!; echo parent; exit 0" TERM; wait'
    expect_status 124
    expect_output child parent
    stderr_has 'cordon: ' time
}

@test "a timeout kills what ignores SIGTERM" {
    hidden=$(sleeper)
    confined --timeout 1 "trap '' TERM; echo before; setsid $hidden & $hidden"
    expect_status 124
    expect_output before
    not is_running "$hidden"
}

@test "the smaller timeout wins, and a trusted skill keeps it" {
    ceiling 'timeout: 1' "trusted: [$WS/skills]"
    skill $'trust: core\ntimeout: 5m' "cat $OUTSIDE/file; exec sleep 50"
    try cordon run "$SCRIPT"
    expect_status 124
    expect_output PRIVATE
}

@test "a stalled reader does not stop the clock" {
    mkfifo "$BOX/stalled"
    exec 7<>"$BOX/stalled"
    background bash -c 'exec cordon run --timeout 1 yes >&7 2>&7'
    wait_until not kill -0 "$PID"
    finish
    expect_status 124
}

@test "what the command leaves running ends with it" {
    hidden=$(sleeper)
    background cordon run bash -c "setsid $hidden & until [[ -e go ]]; do sleep 0.02; done"
    wait_until is_running "$hidden"
    touch go
    finish
    expect_success
    not is_running "$hidden"
}

@test "the sandbox dies when cordon is killed" {
    hidden=$(sleeper)
    background cordon run bash -c "setsid $hidden & wait"
    wait_until is_running "$hidden"
    kill -KILL "$PID"
    wait_until not is_running "$hidden"
}

@test "a signal to cordon reaches the command, whose handler gets to finish" {
    for signal in TERM INT HUP QUIT USR1; do
        background cordon run bash -c "trap 'sleep 0.05; echo $signal; exit 3' $signal; sleep 50 & echo up; wait"
        wait_for_output up
        kill -$signal "$PID"
        finish
        expect_status 3
        expect_output up $signal
    done
}

@test "Ctrl-C reaches the command once" {
    put count.py <<'PY'
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("up", flush=True)
signal.sigwait([signal.SIGINT])
print("again" if signal.sigtimedwait([signal.SIGINT], 0.3) else "once")
PY
    on_terminal expect:up 'send:\x03' -- cordon run python3 count.py
    expect_success
    output_has once
}

@test "the command reads from the terminal" {
    on_terminal expect:name? 'send:world\n' -- cordon run bash -c 'read -rp name? n </dev/tty; echo "hello $n"'
    expect_success
    output_has 'hello world'
}

@test "the command starts with default signal handling, but keeps nohup" {
    masks=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    try env --default-signal --ignore-signal=INT,PIPE,CHLD --block-signal=TERM cordon run "${masks[@]}"
    expect_success $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000000'
    try nohup cordon run "${masks[@]}"
    expect_success $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000001'
}

@test "a closed pipe ends the command with SIGPIPE" {
    try bash -o pipefail -c 'cordon run yes | head -n 1'
    expect_status 141
    expect_output y
}

@test "orphans are reaped while the command runs" {
    confined --timeout 20 'orphan=$(true & echo $!); while [[ -e /proc/$orphan ]]; do sleep 0.02; done'
    expect_success
}

has_grandchild() {
    local init
    init=$(pgrep -P "$PID" -x sandbox-init) && pgrep -P "$init" >/dev/null
}

# An exec waits 45 s for the holder of a lease, as it would for a mount that has stalled.
@test "a signal, the timeout and cordon kill all reach a command whose exec waits" {
    cp /usr/bin/true leased
    background /usr/bin/python3 -c '
import fcntl, os, signal
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(os.open("leased", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print("held", flush=True)
signal.pause()'
    wait_for_output held
    holder=$PID
    background setsid cordon run --timeout none ./leased
    wait_until has_grandchild
    kill -INT "$PID"
    wait_until not has_grandchild
    finish
    expect_status 130
    try setsid -w cordon run --json --timeout 0.1 ./leased
    expect_result '.status == "timeout" and .signal == 15'
    job=$(cordon start --json --wait 0 ./leased | jq -r .job)
    try cordon kill --json "$job"
    expect_json '.signal == 15'
    kill "$holder"
    try cordon run ./leased
    expect_success
}
