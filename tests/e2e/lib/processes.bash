# Background processes and servers. All of them end with the test.

BACKGROUND_PIDS=()

# wait_until COMMAND...: retries for ten seconds or more.
wait_until() {
    local tries
    for ((tries = 0; tries < 500; tries++)); do
        "$@" && return
        sleep 0.02
    done
    fail "gave up waiting for: $*"
}

not() {
    ! "$@"
}

# background COMMAND...: starts it as $PID, with its output in $BOX/$PID.out and .err.
background() {
    (exec env --default-signal "$@" >"$BOX/$BASHPID.out" 2>"$BOX/$BASHPID.err" 3>&- 4>&-) &
    PID=$!
    BACKGROUND_PIDS[PID]=$PID
}

wait_for_output() {
    wait_until grep -qsF -- "$1" "$BOX/$PID.out"
}

# finish: waits for $PID and sets $status, $output and $stderr as `try` does.
# shellcheck disable=SC2034
finish() {
    status=0
    wait "$PID" || status=$?
    unset 'BACKGROUND_PIDS[PID]'
    output=$(<"$BOX/$PID.out") stderr=$(<"$BOX/$PID.err")
}

stop_background() {
    local pid
    for pid in "${BACKGROUND_PIDS[@]}"; do
        kill -KILL "$pid" || continue
        wait "$pid" || true
    done 2>/dev/null
}

# sleeper: prints a sleep command that no other process shares, for is_running.
sleeper() {
    echo "sleep 50.$$$RANDOM"
}

is_running() {
    pgrep -fx "$1" >/dev/null
}

# serve tcp|PATH|@NAME: starts a server that answers HELLO. A TCP one is at 127.0.0.1:$PORT.
serve() {
    background /usr/bin/python3 "$ROOT/tests/e2e/lib/server.py" "$1"
    wait_for_output listening
    read -r _ PORT <"$BOX/$PID.out"
    export PORT
}
