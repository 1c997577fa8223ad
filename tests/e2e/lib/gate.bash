# The exec gate's tests. Its files are in $STATE.
# shellcheck disable=SC2154

setup() {
    enter_box
    export STATE=$HOME/.local/state/cordon
}

# gated COMMAND...: tries it with no terminal, even if the tests were started from one.
gated() {
    try setsid --wait "$@"
}

# request ARG...: `cordon run` with these must be left pending, as $APPROVAL.
request() {
    gated cordon run --json "$@"
    expect_status 75 || return
    APPROVAL=$(jq -er .approval <<<"$output")
}

approve() {
    request "$@" && cordon approvals approve "$APPROVAL" >/dev/null
}

expect_refused() {
    expect_error 126 'exec gate' "$@"
}

# expect_decisions WORD...: the log holds exactly these.
expect_decisions() {
    try jq -r .decision "$STATE/audit.jsonl"
    expect_success "$@"
}
