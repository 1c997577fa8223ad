# Assertions about the last `try`. Each shows that run in full when it fails.

fail() {
    printf '%s\n' "$*" "status: ${status-}" "stdout: ${output-}" "stderr: ${stderr-}" >&2
    return 1
}

expect_status() {
    [[ $status == "$1" ]] || fail "expected status $1"
}

# expect_output LINE...: stdout is exactly these lines.
expect_output() {
    local IFS=$'\n'
    [[ $output == "$*" ]] || fail "expected stdout: $*"
}

# expect_success [LINE...]: status 0 and, if any are given, exactly these lines.
expect_success() {
    expect_status 0 || return
    (($# == 0)) || expect_output "$@"
}

# expect_error STATUS TEXT...: nothing on stdout, and a message from cordon holding every TEXT.
expect_error() {
    expect_status "$1" && expect_output '' && stderr_has 'cordon: ' "${@:2}"
}

output_has() { each_text in "$output" "$@"; }
output_lacks() { each_text 'not in' "$output" "$@"; }
stderr_has() { each_text in "$stderr" "$@"; }
stderr_lacks() { each_text 'not in' "$stderr" "$@"; }

each_text() {
    local wanted=$1 stream=$2 text found
    for text in "${@:3}"; do
        if [[ $stream == *"$text"* ]]; then found=in; else found='not in'; fi
        [[ $found == "$wanted" ]] || fail "expected '$text' $wanted the output" || return
    done
}

expect_quiet() {
    [[ -z $stderr ]] || fail 'expected nothing on stderr'
}

# expect_json FILTER: stdout is JSON for which the jq filter is true. env.WS gives $WS.
expect_json() {
    [[ $(jq "$1" <<<"$output") == true ]] || fail "expected JSON where $1"
}

# expect_file PATH LINE...
expect_file() {
    local IFS=$'\n'
    [[ -f $1 && $(<"$1") == "${*:2}" ]] || fail "expected $1 to hold '${*:2}', not '$(cat "$1")'"
}

expect_absent() {
    local path
    for path; do
        [[ ! -e $path && ! -L $path ]] || fail "expected $path not to exist" || return
    done
}
