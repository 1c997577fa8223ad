# For tests of sessions. Each test has the session "s".
# shellcheck disable=SC2154 # `try` sets $output

teardown() {
    local name
    stop_background
    for name in $(cordon session list --json | jq -r '.sessions[].name'); do
        cordon session close "$name" 2>/dev/null
    done
    leave_box
}

# open_session [OPTION...]
open_session() {
    try cordon session open "$@" s
    expect_success
}

open_staged() {
    open_session --ceiling workspace --write-mode staged "$@"
}

# inside [OPTION...] CODE: tries bash code in the session.
inside() {
    confined --session s "$@"
}

holder_pid() {
    cordon session list --json | jq -er '.sessions[0].pid'
}

session_has() {
    [[ $(cordon session list --json | jq "$1") == true ]]
}

# keep_busy: starts a job in the session, whose command is $SLEEPER.
keep_busy() {
    SLEEPER=$(sleeper)
    start_job --session s "exec $SLEEPER"
    wait_until is_running "$SLEEPER"
}

# save PATH LINE: as an editor does it.
save() {
    put "$1.new" "$2"
    mv "$1.new" "$1"
}

# expect_staged CHANGE...: and the commit will refuse none.
expect_staged() {
    try cordon diff --session s --json
    expect_changes "$@" && expect_quiet
}
