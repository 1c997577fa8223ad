#!/usr/bin/env bats
# --json and --report, checked against docs/result.schema.json.

load helpers

@test "--json prints one line with both streams, the status and the grant" {
    confined --json --write out --timeout 30 'echo out; echo err >&2; exit 3'
    expect_status 3
    expect_quiet
    ((${#lines[@]} == 1))
    expect_result '.status == "exited" and .exit_code == 3 and .signal == null and .error == null
        and .stdout == "out\n" and .stderr == "err\n" and .job == null and .command[0] == "bash"
        and .isolation == "namespaces" and .limits == "none" and .grant.timeout == 30
        and any(.grant.fs[]; .path == env.WS + "/out" and (.allow | index("create")))'
}

@test "the schema check refuses a wrong, a missing and an unknown field" {
    good=$(cordon run --json true)
    for damage in '.status = "fine"' 'del(.dropped)' '.novel = 1'; do
        output=$(jq "$damage" <<<"$good")
        not expect_result true 2>/dev/null
    done
}

@test "status tells a signal and a timeout from the same exit code" {
    confined --json 'kill -TERM $$'
    expect_result '.status == "signaled" and .signal == 15 and .exit_code == 143'
    confined --json --timeout 0.5 'echo before; sleep 50'
    expect_status 124
    expect_result '.status == "timeout" and .stdout == "before\n" and .duration_ms >= 500'
    for code in 124 125 143; do
        confined --json "exit $code"
        expect_json ".status == \"exited\" and .exit_code == $code and .signal == null"
    done
}

@test "a bad ceiling and a bad option give a result too" {
    try cordon run --json --no-such-option true
    expect_status 125
    expect_result '.status == "failed" and (.error | contains("--no-such-option"))'
    try cordon run --timeout soon --json true
    expect_json '.status == "failed" and (.error | contains("soon"))'
    ceiling 'timeout: soon'
    try cordon run --json true
    expect_status 125
    expect_result '.exit_code == 125 and .grant == null and .isolation == null and .stdout == ""'
    stderr_has timeout
}

@test "a command that is missing or cannot run gives a result" {
    run -127 --separate-stderr cordon run --json no-such-command
    expect_result '.status == "failed" and .exit_code == 127 and (.error | contains("no-such"))'
    try cordon run --json ./data/in.txt
    expect_result '.status == "refused" and .exit_code == 126'
}

@test "dropped requests are in the result" {
    skill "fs_read: [$OUTSIDE]" true
    try cordon run --json --quiet "$SCRIPT"
    expect_result '.dropped | length == 1 and .[0].key == "fs_read" and .[0].value == env.OUTSIDE'
}

@test "any bytes in output, arguments and file names give valid JSON" {
    mkdir $'odd\xff"\n'
    try cordon run --json --write $'odd\xff"\n' printf 'a\0b\033"\\ é%s\355\240\200' $'\xff'
    expect_result '.stdout | startswith("a\ufffdb\u001b\"\\ é\ufffd")'
}

@test "the result carries the CPU time and peak memory of children" {
    put work.py 'import time' 'held = b"x" * (48 << 20)' 'while time.process_time() < 0.2: pass'
    confined --json 'python3 work.py; true'
    expect_result '.cpu_ms >= 190 and .peak_memory >= 48 * 1048576 and .peak_memory < 1073741824'
}

@test "--report writes the result without the streams, which pass through" {
    put report.json "$(seq 2000)"
    confined --report report.json 'echo out; echo err >&2; exit 3'
    expect_status 3
    expect_output out
    stderr_has err
    try cat report.json
    expect_result '.exit_code == 3 and (has("stdout") or has("stderr") | not)'
}

@test "--report holds cordon's own failure" {
    try cordon run --report report.json --ceiling ./missing.yml true
    expect_error 125 missing.yml
    try cat report.json
    expect_result '.status == "failed" and (.error | contains("missing.yml"))'
}

@test "--report holds a usage error" {
    try cordon run --report report.json --timeout soon true
    expect_error 125 soon
    try cat report.json
    expect_json '.status == "failed"'
}

@test "--report can name a descriptor" {
    cordon run --report /dev/fd/7 true 7>"$BOX/report"
    try cat "$BOX/report"
    expect_json '.status == "exited"'
}

@test "a report that cannot be opened stops the run" {
    try cordon run --write . --report missing/report.json touch ran
    expect_error 125 --report missing/report.json
    expect_absent ran
}

@test "the command can neither forge nor redirect the report" {
    confined --write . --report report.json "rm report.json; ln -s $OUTSIDE/file report.json; exit 3"
    expect_file "$OUTSIDE/file" PRIVATE
    try cat report.json
    expect_json '.exit_code == 3'
}

@test "a link in the working tree cannot move the report or the spool" {
    ln -s "$OUTSIDE/file" link
    for option in --report --spool; do
        try cordon run $option link echo hello
        stderr_has link 'real path'
        expect_file "$OUTSIDE/file" PRIVATE
    done
    cordon run --spool "$OUTSIDE/file" echo hello
    expect_file "$OUTSIDE/file" hello
}
