#!/usr/bin/env bats
# Options that name a descriptor, such as /dev/fd/3, in place of a file.

load helpers

over() {
    need_tool /usr/bin/python3
    try /usr/bin/python3 "$ROOT/tests/e2e/lib/channel.py" "$@"
}

@test "--report writes to a socket or a pipe" {
    for kind in socket pipe; do
        over $kind out 7 cordon run --report /dev/fd/7 false
        expect_json '.exit_code == 1'
        over $kind out 1 cordon run --report /dev/stdout --timeout never true
        expect_json '.exit_code == 125'
    done
}

@test "--spool writes all of a long output to a socket or a pipe" {
    for kind in socket pipe; do
        over $kind out 7 sh -c 'exec cordon run --spool /dev/fd/7 seq 200000 >/dev/null'
        expect_status 0
        [[ $output == "$(seq 200000)" ]]
    done
}

@test "a job spools and reports to a socket" {
    over socket out 7 sh -c 'exec cordon start --spool /dev/fd/7 --report /dev/fd/7 echo one >/dev/null'
    expect_status 0
    output_has $'one\n{' '"status":"exited"'
}

@test "--declare and --ceiling read a socket or a pipe" {
    for kind in socket pipe; do
        for option in '7 --declare=/dev/fd/7' '0 --declare=/dev/stdin' '0 --declare=-' '7 --ceiling=/dev/fd/7'; do
            over $kind in "${option% *}" cordon explain --json "${option#* }" <<<'timeout: 7'
            expect_json '.grant.timeout == 7'
        done
    done
}

@test "a spool's stalled reader does not stop the clock" {
    mkfifo "$BOX/stalled"
    exec 7<>"$BOX/stalled"
    try sh -c 'exec cordon run --timeout 0.3 --spool /dev/fd/7 yes >/dev/null'
    exec 7>&-
    expect_error 124 'its reader stalled'
}

@test "a spool's reader that leaves does not end the command" {
    try bash -c "cordon run --report report --spool /dev/fd/7 seq 200000 7> >(head -c 1 >/dev/null) | tail -n 1"
    expect_output 200000
    stderr_has incomplete
    jq -e '.spool_truncated and .exit_code == 0' report
}

@test "a report to stdout follows the output in a file" {
    cordon run --report /dev/stdout echo one >"$BOX/log"
    try cat "$BOX/log"
    output_has $'one\n{'
}

@test "a descriptor that is closed, read-only or cordon's own is refused" {
    try cordon run --report /dev/fd/77 echo ran
    expect_error 125 'not open for writing'
    try cordon run --spool /dev/stdin echo ran <data/in.txt
    expect_error 125 'not open for writing'
    expect_file data/in.txt INPUT
    try sh -c 'exec cordon run --report report --spool /dev/fd/3 echo ran 3>&-'
    expect_error 125 'not open for writing'
}

@test "a request for a descriptor or all of /dev is dropped with its remedy" {
    try cordon run --write /dev/stdout --read /dev/fd/7 --read /dev echo ran 7<data/in.txt
    expect_success ran
    stderr_has '/dev/stdout: a standard stream' '--keep-fd 7' '/dev: the sandbox has its own /dev'
    ceiling 'fs_write: [/dev]'
    try cordon run --strict --write /dev/zero echo ran
    expect_success ran
}
