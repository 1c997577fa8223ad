#!/usr/bin/env bats
# A commit applies all or nothing: against outside edits, links, kills and a full disk.

load helpers
load lib/staged

# One change of each kind. Sets $BEFORE and $AFTER to the two manifests, and stages it as $JOB.
stage_a_bit_of_everything() {
    local work='echo NEW >edited; rm gone to-folder; mkdir to-folder; echo NEW >to-folder/inner
        rm -r to-link; ln -s edited to-link; chmod 755 closed; echo NEW >closed/new; chmod 500 closed'
    put edited OLD
    put gone OLD
    put to-folder OLD
    put to-link/inner OLD
    mkdir -m 555 closed
    BEFORE=$(manifest)
    if [[ -z ${AFTER-} ]]; then
        cp -a . "$BOX/direct"
        AFTER=$(cd "$BOX/direct" && bash -c "$work" && manifest)
    fi
    stage "$work"
}

start_again() {
    chmod -R u+w "$WS"
    rm -rf edited gone to-folder to-link closed
    stage_a_bit_of_everything
}

# commit_with CALL FAULT N: the Nth such system call of the commit meets the fault.
commit_with() {
    ASAN_OPTIONS=detect_leaks=0 try strace -o "$BOX/trace" -e "trace=$1" -e "inject=$1:$2:when=$3" \
        cordon commit "$JOB"
    grep -q 'INJECTED\|killed by' "$BOX/trace"
}

# at_every CALL FAULT: whichever call is hit, the next commit finishes the job.
at_every() {
    local nth
    for ((nth = 1; ; nth++)); do
        start_again
        commit_with "$1" "$2" $nth || break
        try cordon commit "$JOB"
        { expect_success && expect_tree "$AFTER"; } || fail "after $2 at $1 number $nth"
    done
    expect_success
    expect_tree "$AFTER"
    ((nth > 1)) || fail "the commit never calls $1"
}

@test "a commit that is killed at any step is finished by the next" {
    need_tool strace
    for call in mkdirat symlinkat sendfile fchmod '?renameat,renameat2' fdatasync; do
        at_every "$call" signal=KILL
    done
}

@test "a commit that is killed at any removal or change of mode is finished by the next" {
    need_tool strace
    at_every unlinkat signal=KILL
    at_every '?chmod,fchmodat' signal=KILL
}

@test "a commit that runs out of space at any step is finished by the next" {
    need_tool strace
    for call in mkdirat sendfile '?renameat,renameat2'; do
        at_every "$call" error=ENOSPC
    done
}

@test "a killed commit is undone by discard, until it has removed something" {
    need_tool strace
    local call nth
    for call in symlinkat renameat2; do
        for ((nth = 1; ; nth++)); do
            start_again
            commit_with $call signal=KILL $nth || break
            cordon discard "$JOB"
            expect_tree "$BEFORE" || fail "after $call number $nth"
        done
    done
    start_again
    commit_with unlinkat signal=KILL 1
    try cordon discard "$JOB"
    expect_error 125 'half committed'
}

@test "drafts that were cleaned away after an interruption are written again" {
    need_tool strace
    for nth in 1 2 4; do
        start_again
        commit_with renameat2 signal=KILL $nth
        [[ $(find . -name '.cordon-*' -prune -print -exec rm -r {} +) ]]
        cordon commit "$JOB"
        expect_tree "$AFTER"
    done
}

@test "an edit made after an interruption is not overwritten" {
    need_tool strace
    stage_a_bit_of_everything
    commit_with renameat2 signal=KILL 2
    put edited MINE
    local before
    before=$(sed /edited/d <<<"$BEFORE")
    try cordon commit "$JOB"
    expect_error 126 edited
    expect_file edited MINE
    [[ $(manifest | sed /edited/d) == "$before" ]]
}

@test "a file system without flags for rename takes a commit, and survives a kill at any rename" {
    need_tool strace
    local nth
    for ((nth = 1; ; nth++)); do
        start_again
        ASAN_OPTIONS=detect_leaks=0 try strace -o "$BOX/trace" -e trace='?renameat,renameat2' \
            -e inject=renameat2:error=EINVAL -e "inject=?renameat:signal=KILL:when=$nth" cordon commit "$JOB"
        grep -q 'killed by' "$BOX/trace" || break
        cordon commit "$JOB"
        expect_tree "$AFTER" || fail "after rename number $nth"
    done
    expect_success
    expect_tree "$AFTER"
}

# on_small_disk CODE: runs bash code in a 1 MiB file system, with a job staged there as $JOB.
on_small_disk() {
    mkdir small
    # shellcheck disable=SC2016
    try unshare -rm bash -ec 'mount -t tmpfs -o size=1m none small; cd small; mkdir ws; cd ws
        echo OLD >a; echo OLD >gone
        JOB=$(cordon run --json --write . --write-mode staged \
            sh -c "echo NEW >a; rm gone; head -c 300000 /dev/zero >z" | jq -r .job)
        '"$1"
}

@test "on a full disk nothing changes, and the commit works once there is room" {
    # shellcheck disable=SC2016
    on_small_disk 'head -c 900000 /dev/zero >../filler
        cordon commit $JOB || echo $? $(ls -A) $(cat a)
        rm ../filler; cordon commit $JOB; echo $(ls -A) $(cat a) $(wc -c <z)'
    expect_success '125 a gone OLD' 'a z NEW 300000'
    stderr_has 'No space left' 'nothing was committed'
}

@test "changes can be discarded when the state folder's disk is full" {
    [[ $(printf '6.6\n%s\n' "$(uname -r)" | sort -V) == 6.6$'\n'* ]] ||
        skip 'a tmpfs cannot hold staged writes before Linux 6.6'
    # shellcheck disable=SC2016
    XDG_STATE_HOME=$WS/small/state on_small_disk 'cat /dev/zero >../filler || true
        cordon commit $JOB || echo $? $(ls -A) $(cat a)
        cordon discard $JOB; find ../state -name staged'
    expect_success '125 a gone OLD'
}

@test "any outside change to what was staged refuses the whole commit" {
    local meddling before
    for meddling in 'echo MINE >edited' 'rm edited' 'chmod 600 gone' 'touch to-link/mine' \
        'chmod 550 closed' 'cp -p edited ../time; echo NEW 1<>edited; touch -r ../time edited'; do
        start_again
        bash -c "$meddling"
        before=$(manifest)
        try cordon commit "$JOB"
        expect_error 126 outside || fail "after $meddling"
        expect_tree "$before"
    done
    start_again
    put data/in.txt MINE
    cordon commit "$JOB"
    expect_file edited NEW
    expect_file data/in.txt MINE
}

@test "an outside edit during the run is kept" {
    background cordon run --write . --read "$OUTSIDE" --write-mode atomic bash -c \
        "echo NEW | tee new data/in.txt; until [[ -e $OUTSIDE/go ]]; do sleep 0.02; done"
    wait_for_output NEW
    put data/in.txt MINE
    touch "$OUTSIDE/go"
    finish
    expect_status 126
    expect_file data/in.txt MINE
    expect_absent new
}

@test "of two jobs that create the same file only the first commits" {
    stage 'echo FIRST >new'
    local first=$JOB
    stage 'echo SECOND >new'
    cordon commit "$first"
    try cordon commit "$JOB"
    expect_error 126 new
    expect_file new FIRST
}

@test "a folder that became a link does not lead the commit out" {
    stage 'echo NEW >data/file'
    mv data real
    ln -s "$OUTSIDE" data
    try cordon commit "$JOB"
    expect_error 126 data/file
    expect_file "$OUTSIDE/file" PRIVATE
    rm data
    mv real data
    cordon commit "$JOB"
    expect_file data/file NEW
}

@test "links are replaced by a commit, never written through" {
    ln -s "$OUTSIDE" folder
    ln -s "$OUTSIDE/file" file
    confined --write . --write-mode atomic "rm -r folder file data; mkdir folder
        echo NEW | tee file >folder/file; ln -s $OUTSIDE data"
    expect_success
    expect_file folder/file NEW
    expect_file file NEW
    expect_file "$OUTSIDE/file" PRIVATE
    [[ $(readlink data) == "$OUTSIDE" && $(ls -A "$OUTSIDE") == file ]]
}

@test "a damaged or newer list of changes is refused" {
    stage 'touch new'
    local list=$HOME/.local/state/cordon/jobs/$JOB/staged/changes.json
    cp "$list" "$BOX/list"
    for damage in '.version = 99' '.changes[0].after = "x"'; do
        jq "$damage" "$BOX/list" >"$list"
        try cordon commit "$JOB"
        expect_error 125 changes.json
    done
    expect_absent new
    try cordon discard "$JOB"
    expect_success
}

@test "a staged run that fills the state folder's disk keeps what it wrote" {
    [[ $(printf '6.6\n%s\n' "$(uname -r)" | sort -V) == 6.6$'\n'* ]] ||
        skip 'a tmpfs cannot hold staged writes before Linux 6.6'
    mkdir "$BOX/state"
    # shellcheck disable=SC2016
    XDG_STATE_HOME=$BOX/state try unshare -rm bash -ec 'mount -t tmpfs -o size=2m none $XDG_STATE_HOME
        cordon commit $(cordon run --json --write . --write-mode staged \
            sh -c "echo NEW >new; cat /dev/zero >filler" | jq -r .job)'
    expect_success
    expect_file new NEW
}
