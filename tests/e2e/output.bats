#!/usr/bin/env bats
# Spools, max_output, and readers or disks that misbehave.

load helpers

# stalled OPTION...: runs `yes` for half a second with stdout on a pipe that nobody reads.
stalled() {
    [[ -p $BOX/stalled ]] || mkfifo "$BOX/stalled"
    exec 7<>"$BOX/stalled"
    try bash -c 'exec cordon run --timeout 0.5 "$@" yes >&7' - "$@"
    exec 7>&-
}

@test "streams pass straight through when nothing needs them" {
    cordon run stat -Lc %i /dev/stdout >"$BOX/out"
    expect_file "$BOX/out" "$(stat -c %i "$BOX/out")"
}

@test "--spool holds both streams, which still reach the caller apart" {
    confined --spool log 'echo out; echo err >&2; exit 3'
    expect_status 3
    expect_output out
    stderr_has err
    try sort log
    expect_output err out
}

@test "streams that the caller merges keep their order" {
    cordon run --spool log bash -c 'for n in {1..100}; do echo $n >&$((n % 2 + 1)); done' &>"$BOX/out"
    seq 100 | cmp - log
    cmp log "$BOX/out"
}

@test "the spool is written while the command runs" {
    background cordon run --spool log bash -c 'printf early; until [[ -e go ]]; do sleep 0.02; done'
    wait_until grep -qs early log
    touch go
    finish
    expect_success early
}

@test "binary data goes from stdin to stdout and the spool unchanged" {
    head -c 5M /dev/urandom >data/random
    cordon run --spool log cat <data/random >"$BOX/out"
    cmp "$BOX/out" data/random
    cmp log data/random
}

@test "> /dev/stdout works on an intercepted stream" {
    confined --spool log 'echo one >/dev/stdout; echo two >/dev/stdout'
    expect_success one two
}

@test "a spool stops at its limit, says so, and the command goes on" {
    try cordon run --spool log --spool-limit 1k --report report.json seq 5000
    expect_success "$(seq 5000)"
    stderr_has --spool-limit
    cmp -n 1024 log <(seq 5000)
    [[ $(tail -c +1025 log) == $'\n[cordon: the spool is cut'*']' ]]
    try cat report.json
    expect_result '.spool_truncated and (.stdout_truncated | not)'
}

@test "max_output keeps the start and the end of each stream, and counts the rest" {
    confined --max-output 100 'seq 10000; echo short >&2'
    expect_success
    [[ $output =~ ^(1.2.3.*).\[cordon:\ ([0-9]+)\ bytes\ cut\].(.*10000)$ ]]
    kept=$((${#BASH_REMATCH[1]} + ${#BASH_REMATCH[3]} + 1))
    ((kept == 100 && kept + BASH_REMATCH[2] == $(seq 10000 | wc -c)))
    stderr_has short 'stdout was cut'
}

@test "output of exactly max_output is whole" {
    try cordon run --json --max-output 10 printf 0123456789
    expect_json '.stdout == "0123456789" and (.stdout_truncated | not)'
    try cordon run --json --max-output 10 printf 0123456789a
    expect_result '.stdout_truncated and (.stderr_truncated | not)'
}

@test "max_output does not cut the spool" {
    cordon run --max-output 100 --spool log seq 10000
    seq 10000 | cmp - log
}

@test "cuts fall between UTF-8 characters" {
    for limit in 100 101 102 103; do
        cordon run --max-output $limit --spool log --spool-limit $limit \
            bash -c 'printf "é€😀%.0s" {1..200}' >"$BOX/out"
        grep -q 'bytes cut' "$BOX/out"
        iconv -f UTF-8 -t UTF-16 log "$BOX/out" >/dev/null
    done
}

@test "--json keeps 1 MiB of a stream unless max_output says otherwise" {
    cordon run --json seq 400000 | jq -e '.stdout_truncated and
        (.stdout | length > 1048000 and length < 1048700 and endswith("\n400000\n"))'
    cordon run --json --max-output 4m seq 400000 | jq -j .stdout | cmp - <(seq 400000)
}

@test "memory stays flat whatever the command prints" {
    for option in --json --max-output=1m --spool=/dev/null; do
        rm -f printed go
        background bash -c 'exec "$@" >/dev/null' - cordon run --write . $option \
            bash -c 'head -c 300M /dev/zero; touch printed; until [[ -e go ]]; do sleep 0.02; done'
        wait_until test -e printed
        (($(awk '/^VmHWM/ { print $2 }' "/proc/$PID/status") < 65536))
        touch go
        finish
        expect_success
    done
}

@test "a full disk under the spool is reported, and the command goes on" {
    try cordon run --spool /dev/full seq 3
    expect_success 1 2 3
    stderr_has incomplete 'No space left'
}

@test "a file size limit on the spool is reported, and the command goes on" {
    try bash -c 'ulimit -f 1; cordon run --spool log seq 5000 | tail -n 1'
    expect_success 5000
    stderr_has incomplete 'too large'
}

@test "a full disk under stdout is reported and is not a success" {
    for option in --json --spool=log; do
        try bash -c "cordon run $option echo hello >/dev/full"
        expect_error 125 'No space left'
    done
}

@test "a closed pipe is reported and gives the command SIGPIPE" {
    try bash -o pipefail -c 'cordon run --spool log yes | head -n 1'
    expect_status 141
    expect_output y
    stderr_has 'closed by its reader'
}

@test "a slow reader loses nothing" {
    cordon run --spool log seq 200000 | { sleep 0.3 && cmp - <(seq 200000); }
}

@test "a stalled reader is reported and does not defeat the timeout" {
    stalled --spool log
    expect_error 124 stalled 'timed out'
    stalled --json
    expect_error 124 'timed out'
}

@test "a stalled reader of the spool or the report does not defeat the timeout" {
    stalled --report "$BOX/stalled"
    expect_error 124 'timed out' report
    stalled --spool "$BOX/stalled"
    expect_error 124 'its reader stalled'
}

@test "a size that makes no sense is refused" {
    for option in --max-output --spool-limit; do
        try cordon run $option lots true
        expect_error 125 $option lots
    done
}
