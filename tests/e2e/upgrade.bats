#!/usr/bin/env bats
# State that a released version left behind still works. released/record made the records.

load helpers
load lib/gate
load lib/staged
load released/changes

# restore NAME: fills the box from that record. Sets $JOB to its job, if it has one.
restore() {
    need_tool /usr/bin/python3
    rm -r "$WS/data"
    /usr/bin/python3 "$ROOT/tests/e2e/lib/records.py" restore "$ROOT/tests/e2e/released/0.1.0/$1.jsonl"
    [[ ! -d $STATE/jobs ]] || JOB=$(ls "$STATE/jobs")
}

# manifest_after CODE: of the records' first tree, once bash code has run in it unconfined.
manifest_after() (
    cd "$(mktemp -d "$BOX/direct.XXXXXX")" && chmod 755 . && plant_tree && bash -c "$1" && manifest
)

expect_commit() {
    try cordon commit "$JOB"
    expect_success
    expect_tree "$(manifest_after "$CHANGES")"
    expect_absent "$STATE/jobs/$JOB/staged"
}

# restore_interrupted PHASE
restore_interrupted() {
    restore "$1"
    [[ $(jq -r .phase "$STATE/jobs/$JOB/progress.json") == "$1" && $(find . -name '.cordon-*') ]]
}

@test "changes staged by the released version are shown and committed" {
    restore staged
    try cordon diff "$JOB"
    expect_success
    output_has '-OLD edited' '+NEW' 'b/deep/er/edited' 'new mode 100755' 'a/remade/old'
    try cordon diff --json "$JOB"
    expect_json '.changes | index({operation: "deleted", path: "gone"}) != null'
    expect_tree "$(manifest_after :)"
    expect_commit
}

@test "changes staged by the released version are refused after an outside edit, and discarded" {
    restore staged
    echo MINE >>edited
    try cordon commit "$JOB"
    expect_error 126 edited
    stderr_lacks gone deep
    cordon discard "$JOB"
    expect_tree "$(manifest_after 'echo MINE >>edited')"
}

@test "a released commit that was killed while writing drafts is finished" {
    restore_interrupted preparing
    expect_commit
}

@test "a released commit that was killed while writing drafts is discarded" {
    restore_interrupted preparing
    cordon discard "$JOB"
    expect_tree "$(manifest_after :)"
}

@test "a released commit that was killed while removing is finished" {
    restore_interrupted removing
    [[ ! -e to-link/inner && -e gone ]]
    expect_commit
}

@test "a released commit that was killed while placing is finished" {
    restore_interrupted placing
    expect_file edited NEW
    expect_absent to-link
    expect_commit
}

@test "finishing a released commit keeps an edit made since it was killed" {
    restore_interrupted removing
    echo MINE >>edited
    try cordon commit "$JOB"
    expect_error 126 edited
    expect_file edited 'OLD edited' MINE
}

@test "a job that the released version finished is listed, read and pruned" {
    restore finished
    try cordon jobs --json
    expect_json ".jobs | map([.job, .status, .exit_code]) == [[\"$JOB\", \"exited\", 3]]"
    try cordon logs "$JOB"
    output_has out err
    try cordon watch "$JOB"
    expect_status 3
    cordon prune
    expect_absent "$STATE/jobs/$JOB"
}

@test "the released version's gate settings, requests, approvals and log still hold" {
    restore approvals
    try cordon approvals get --json
    expect_json '.ask == "always" and (.pending | length) == 1 and (.approved | length) == 1'
    local pending
    pending=$(jq -r '.pending[0].approval' <<<"$output")
    gated cordon run ./run.sh approved
    expect_success 'ran approved'
    request ./run.sh approved
    request ./run.sh pending
    [[ $APPROVAL == "$pending" ]]
    cordon approvals approve "$pending"
    gated cordon run ./run.sh pending
    expect_success 'ran pending'
    try cordon approvals audit --json
    expect_json '.entries[:3] | map(.decision) == ["set", "pending", "pending"]'
}
