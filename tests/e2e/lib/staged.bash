# For tests of the staged write modes.
# shellcheck disable=SC2154 # `try` sets $output

# stage [OPTION...] CODE: runs bash code with the workspace staged, as the job $JOB.
stage() {
    confined --json --write . --write-mode staged "$@"
    expect_status 0 || return
    JOB=$(jq -r .job <<<"$output")
    export JOB
}

# expect_changes 'OPERATION PATH'...: the JSON on stdout has exactly these changes.
expect_changes() {
    local IFS=$'\n'
    [[ $(jq -r '.changes[] | "\(.operation) \(.path)"' <<<"$output") == "$*" ]] ||
        fail "expected the changes: $*"
}

# Prints every name here with its type, mode, link target and contents.
manifest() {
    find . -printf '%p %y %m %l\n' | sort
    find . -type f -exec cksum {} + | sort
}

# expect_tree MANIFEST: the current folder has that manifest.
expect_tree() {
    diff <(echo "$1") <(manifest) >&2 || fail 'expected another tree'
}
