#!/usr/bin/env bats
# One loopback for a session's commands, each with its own network grant and result.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load lib/sessions

readonly CALL='curl -sS 127.0.0.1:3000/data/in.txt'

setup() {
    enter_box
    need_tool curl
}

# start_server PORT ADDRESS [OPTION...]
start_server() {
    start_job --session s "${@:3}" "exec /usr/bin/python3 -um http.server -b $2 $1"
    wait_until job_printed Serving
}

@test "every kind of command reaches the session's server, and only its own hosts" {
    local options
    serve tcp
    put reads.yml 'fs_read: [.]'
    open_session --net "localhost:$PORT"
    start_server 3000 127.0.0.1
    for options in '' --no-net --declare=reads.yml --trace --fail-on-denied --profile=claude "--http=GET localhost:$PORT/a"; do
        inside ${options:+"$options"} "$CALL"
        expect_success INPUT
        [[ $stderr != *loopback* ]]
    done
    inside "cat </dev/tcp/127.0.0.1/$PORT"
    expect_success HELLO
    inside --no-net "cat </dev/tcp/127.0.0.1/$PORT"
    expect_status 1
    inside ': </dev/tcp/127.0.0.53/53'
    expect_success
    inside --no-net ': </dev/tcp/127.0.0.53/53'
    expect_status 1
}

@test "a server with a narrower grant is reached by all, and lends them nothing" {
    serve tcp
    open_session --net "localhost:$PORT"
    start_job --session s --no-net "echo waiting; until $CALL 2>/dev/null; do sleep 0.05; done"
    local client=$JOB
    start_server 3000 0.0.0.0 --fail-on-denied
    inside "$CALL"
    expect_success INPUT
    inside --no-net "$CALL; cat </dev/tcp/127.0.0.1/$PORT"
    expect_output INPUT
    JOB=$client wait_until job_printed INPUT
    cordon kill "$JOB"
    inside "$CALL"
    expect_status 7
    start_server 3000 127.0.0.1
}

@test "a session with a hidden secret has one loopback, and publishes its port" {
    export TOKEN=very-secret-value
    local port=$((20000 + RANDOM % 10000))
    serve tcp
    open_session --net "localhost:$PORT" --secret "TOKEN@localhost:$PORT" --listen "$port"
    start_server "$port" 127.0.0.1
    wait_until curl -fs "127.0.0.1:$port/data/in.txt"
    inside "${CALL/3000/$port}"
    expect_success INPUT
}

@test "a port is published only for a command that may listen on it" {
    local port=$((20000 + RANDOM % 10000))
    put reads.yml 'fs_read: [.]'
    open_session --listen "$port"
    try cordon session open --listen "$port" s
    expect_error 125 'open already'
    start_server "$port" 127.0.0.1
    curl -fs "127.0.0.1:$port/data/in.txt"
    cordon kill "$JOB"
    start_server "$port" 127.0.0.1 --declare reads.yml
    inside true
    not curl -fs "127.0.0.1:$port/data/in.txt"
    cordon kill "$JOB"
    try cordon watch --json "$JOB"
    expect_json '.warnings[0] | contains("has no `listen`")'
}

@test "a command is told of the servers that it cannot reach" {
    open_session --net localhost:9 --net example.test:3000
    start_server 3000 127.0.0.1
    start_job --session s '/usr/bin/python3 -uc "import socket, time
s = socket.socket(type=socket.SOCK_DGRAM); s.bind((\"\", 3001)); print(\"bound\"); time.sleep(50)"'
    wait_until job_printed bound
    inside --no-net true
    stderr_has 'port 3000 is not shared' 'port 3001 is not shared'
    inside "$CALL"
    expect_success INPUT
    expect_quiet
    cordon session close s
    open_session --host-net
    keep_busy
    inside --no-net true
    stderr_has 'a loopback of its own'
}

@test "--fail-on-denied and --trace at the opening hold for each command" {
    open_session --fail-on-denied --trace
    inside true
    expect_success
    inside --json "getent hosts refused.test; cat $OUTSIDE/file; true"
    expect_json "[.exit_code, .denied[].target] | contains([126, \"refused.test\", \"$OUTSIDE/file\"])"
    inside "cat $OUTSIDE/file"
    stderr_has 'in the ceiling of a new session'
}

@test "commands on the shared relay each get their own connections and refusals" {
    serve tcp
    local dial="cat </dev/tcp/127.0.0.1/$PORT"
    open_session --net "localhost:$PORT"
    inside --json "$dial; getent hosts alone.test"
    expect_result "[.connections[] | .port, .count, .received] == [$PORT, 1, 6] and .denied[0].target == \"alone.test\""
    start_job --session s "await /tmp/go; $dial; $dial; getent hosts job.test; touch /tmp/done"
    inside --json "$dial; getent hosts mine.test; touch /tmp/go; until [[ -e /tmp/done ]]; do sleep 0.02; done"
    expect_result '[.connections[].count, .denied[].target] == [1, "mine.test"]'
    try cordon watch --json "$JOB"
    expect_json '[.connections[].count, .denied[].target] == [2, "job.test"]'
}

@test "each command gets the shared relay's warnings, not only the first" {
    serve tcp # which is no proxy
    open_session --quiet --net example.test --proxy "http://127.0.0.1:$PORT"
    for _ in first second; do
        inside 'curl -s example.test'
        stderr_has 'through the proxy'
    done
    inside --quiet 'curl -s example.test'
    expect_quiet
}
