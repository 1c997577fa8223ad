#!/usr/bin/env bats
# Other programs work on the same files during a run and during a commit, and lose nothing.

load helpers
load lib/staged

# during [OPTION...] CODE OUTSIDE_CODE: an atomic run does CODE, and waits while the other is done.
during() {
    rm -f "$OUTSIDE/go"
    background cordon run --read "$OUTSIDE" --write . --write-mode atomic "${@:1:$#-2}" \
        bash -ec "${*: -2:1}; echo READY; until [[ -e $OUTSIDE/go ]]; do sleep 0.02; done"
    wait_for_output READY
    bash -ec "${!#}"
    touch "$OUTSIDE/go"
    finish
}

# stopped_at CALL N OUTSIDE_CODE ARG...: cordon stands still after that call while the code is done.
stopped_at() {
    need_tool strace
    ASAN_OPTIONS=detect_leaks=0 background strace -o "$BOX/trace" -e "trace=$1" \
        -e "inject=$1:signal=STOP:when=$2" cordon "${@:4}"
    wait_until grep -qs 'stopped by' "$BOX/trace"
    bash -ec "$3"
    kill -CONT "$(pgrep -P "$PID")"
    finish
    rm "$BOX/trace"
}

# killed_at CALL N ARG...: cordon is killed just before that call.
killed_at() {
    need_tool strace
    try strace -o /dev/null -e "trace=$1" -e "inject=$1:signal=KILL:when=$2" cordon "${@:3}"
    expect_status 137
}

# held_before CALL OUTSIDE_CODE: the code is done when the commit is about to make its first such call.
held_before() {
    need_tool /usr/bin/python3
    try /usr/bin/python3 -B - "$ROOT/tests/e2e/lib" "$2" "$JOB" "$1" <<'PYTHON'
import subprocess, sys
sys.path.insert(0, sys.argv[1])
from stepping import Process
codes = [sys.argv[2]]
def on_call(_, name):
    if name == sys.argv[4] and codes:
        subprocess.run(["bash", "-ec", codes.pop()], check=True)
commit = Process(["env", "ASAN_OPTIONS=detect_leaks=0", "cordon", "commit", sys.argv[3]], on_call)
status = commit.wait()
print(commit.said(), file=sys.stderr)
sys.exit(status)
PYTHON
}

# disguised_edit FILE: prints code that starts the file with MINE, and keeps its size and time.
disguised_edit() {
    echo "touch -r $1 $BOX/time; printf MINE 1<>$1; touch -r $BOX/time $1"
}

expect_no_drafts() {
    [[ -z $(find "$HOME" -name '.cordon-*') ]] || fail 'expected no draft to be left'
}

@test "a folder that is moved into a removed one during the run is kept" {
    put out/old OLD
    put ../thesis/one MINE
    during 'rm -r out; mkdir out' 'mv ../thesis out/'
    expect_status 126
    expect_file out/thesis/one MINE
    during 'rm -r out; mkdir out' 'touch elsewhere'
    expect_status 0
    expect_absent out/thesis
}

@test "a folder that takes another's place during the run is not edited in its stead" {
    local work
    for work in 'echo NEW >>a/f' 'sed -i s/OLD/NEW/ a/f' 'rm a/f'; do
        rm -rf a b c
        put a/f OLD
        put b/f MINE
        during "$work" 'mv a c; mv b a; touch a/other'
        expect_status 126 || fail "after $work"
        expect_file a/f MINE
        expect_file c/f OLD
    done
}

@test "new files beside the command's, at every level, are no conflict" {
    put a/b/edited OLD
    put a/b/gone OLD
    during 'sed -i s/OLD/NEW/ a/b/edited; rm a/b/gone; chmod 700 a/b; mkdir made; touch made/its' \
        'touch mine a/mine a/b/mine; mkdir made; touch made/mine'
    expect_status 0
    expect_quiet
    expect_file a/b/edited NEW
    [[ $(echo a/b/* made/*) == 'a/b/edited a/b/mine made/its made/mine' && $(stat -c %a a/b) == 700 ]]
}

@test "a file or folder that is moved away during the run does not come back" {
    put saved OLD
    during 'sed -i s/OLD/NEW/ saved' 'rm saved'
    expect_status 126
    during 'echo NEW >>data/in.txt' 'mv data/in.txt data/moved'
    expect_status 126
    stderr_has 'moved or removed'
    during 'echo NEW >data/new' 'mv data moved'
    expect_status 126
    expect_absent data
    during 'mv moved/moved moved/renamed' 'touch moved/mine'
    expect_status 0
    expect_file moved/renamed INPUT
}

@test "a chmod of a folder that has gone is refused, and passing through it is not" {
    local meddling
    for meddling in 'mv d e' 'rm -r d' 'rm -r d; echo MINE >d'; do
        rm -rf d e && put d/f OLD
        during 'chmod 700 d' "$meddling"
        expect_status 126 && stderr_has 'cannot commit d' 'moved or removed' || fail "after $meddling"
        rm -rf d e && put d/f OLD
        during 'touch d/t; rm d/t' "$meddling"
        expect_status 0 || fail "after $meddling"
    done
}

@test "a removed name does not come back as another kind of thing" {
    local work
    for work in 'rm -r d; echo NEW >d' 'rm f; mkdir f' 'rm f; mkdir f; touch f/new'; do
        rm -rf d f && put d/f OLD && put f OLD
        during "$work" 'rm -r d f'
        expect_status 126 && stderr_has 'moved or removed' || fail "after $work"
        expect_absent d f
        put d/f OLD && put f OLD
        during "$work" 'touch other'
        expect_status 0 || fail "after $work"
    done
}

@test "an outside chmod is not undone" {
    put file SAME
    during 'echo NEW >data/new; touch file' 'chmod 700 . data file; touch data/mine'
    expect_status 0
    expect_file data/new NEW
    [[ $(stat -c %a . data file | xargs) == '700 700 700' ]]
}

@test "every atomic run that exits 0 has its effect, even if two do the same" {
    local round pids
    echo 0 >count
    : >"$BOX/done"
    for round in {1..8}; do
        pids=()
        for _ in 1 2 3; do
            # shellcheck disable=SC2016
            { cordon run --write . --write-mode atomic sh -c 'echo $(($(cat count) + 1)) >count' &&
                echo "$round" >>"$BOX/done" || true; } 2>/dev/null &
            pids+=($!)
        done
        wait "${pids[@]}"
    done
    expect_file count "$(wc -l <"$BOX/done")"
    (($(sort -u "$BOX/done" | wc -l) == 8))
}

@test "runs that share a missing target all commit" {
    local name pids=()
    for name in {1..8}; do
        cordon run --write out/deep --write-mode atomic sh -c "[ $name -gt 4 ] || touch out/deep/$name" &
        pids+=($!)
    done
    for name in "${pids[@]}"; do wait "$name"; done
    [[ $(echo out/deep/*) == 'out/deep/1 out/deep/2 out/deep/3 out/deep/4' ]]
    (($(stat -c %Y out) > 1))
}

@test "an edit during a commit undoes the commit, wherever it has come to" {
    local meddling nth
    for meddling in 'echo MINE >>z' 'echo MINE >t; mv t z' 'echo MINE >y/new' 'chmod 600 z; echo MINE >note'; do
        for nth in 1 2; do
            rm -rf a b y z note
            put a OLD && put b OLD && put y/f OLD && put z OLD
            stage 'echo NEW | tee a b z; rm -r y'
            stopped_at renameat2 $nth "$meddling" commit "$JOB"
            expect_error 126 'during the commit' 'none is applied' || fail "after $meddling"
            grep -rq MINE . && ! grep -rq NEW . || fail "after $meddling"
            expect_no_drafts
        done
    done
}

@test "a commit that was undone works once the cause has gone" {
    put a OLD && put y/f OLD
    stage 'echo NEW >a; rm -r y'
    stopped_at renameat2 1 'touch y/.swp' commit "$JOB"
    expect_status 126
    rm y/.swp
    cordon commit "$JOB"
    expect_file a NEW
    expect_absent y
}

@test "what was edited on top of a commit stays when the rest is undone" {
    put a OLD && put z OLD
    stage 'echo NEW | tee a z'
    stopped_at renameat2 1 'echo MINE | tee -a a z' commit --json "$JOB"
    expect_status 126
    expect_json '.warnings[0] | startswith("a stays committed")'
    expect_file a NEW MINE
    expect_file a.kept-* OLD
    expect_file z OLD MINE
    try cordon diff --summary "$JOB"
    expect_success 'modified  z' '0 created, 1 modified, 0 deleted'
}

@test "a moved file is kept when the move is undone and its old name has been taken" {
    local work
    for work in 'mv f z' 'mv f z; echo NEW >f'; do
        rm -f f f.kept-* && put f USER
        stage "$work"
        killed_at renameat2 2 commit "$JOB"
        echo MINE >f
        try cordon discard "$JOB"
        expect_status 0
        expect_file f MINE
        expect_file f.kept-* USER
        stderr_has "$(echo f.kept-* | cut -c2-)"
        expect_absent z
    done
}

@test "an edit that keeps size and time is not overwritten, even just before the swap" {
    local row
    for row in 'f:echo NEW >>f' 'f:rm f' 'd/f:rm -r d' 'linked:rm linked'; do
        put f USER && put d/f USER && put linked USER && ln -f linked other-name
        stage "${row#*:}"
        held_before renameat2 "$(disguised_edit "${row%%:*}")"
        expect_status 126 || fail "after $row"
        try cordon commit "$JOB"
        expect_status 126 || fail "the second time, after $row"
        expect_file "${row%%:*}" MINE
        expect_no_drafts
    done
}

@test "a file too large to compare is not replaced once a writer has come for it" {
    truncate -s 1G large
    stage 'rm large'
    held_before renameat2 '! dd if=/dev/null of=large oflag=nonblock conv=notrunc'
    expect_status 126
    [[ -f large ]]
    stage 'rm large'
    held_before renameat2 'head -c1 large'
    expect_status 0
    expect_absent large
}

@test "an edit that keeps size and time survives the undoing of a killed commit" {
    put a USER && put z USER
    stage 'echo OURS | tee a z'
    killed_at renameat2 2 commit "$JOB"
    bash -ec "$(disguised_edit a)"
    cordon discard "$JOB"
    expect_file a MINE
    expect_file z USER
}

@test "a folder that goes while the old files are removed does not fail the commit" {
    stage 'echo NEW >>data/in.txt'
    held_before unlinkat 'rm -r data'
    expect_status 0
    expect_absent data
}

@test "a folder that becomes a file while drafts are written is a conflict" {
    put a OLD
    stage 'echo NEW | tee a data/in.txt; mkdir data/new; touch data/new/f'
    stopped_at fchmod 1 'rm -r data; echo MINE >data' commit "$JOB"
    expect_error 126 'cannot commit data/'
    expect_file a OLD
    expect_no_drafts
    put d/f OLD
    stage 'echo NEW >d/f'
    ulimit -n 64 # too few to hold the folder open
    stopped_at fsync 1 'mv d e; echo MINE >d' commit "$JOB"
    expect_error 126 'cannot commit d/f' 'during the commit'
}

@test "a folder that is moved after a kill is found and put right" {
    local to
    for to in deep/er ../beside; do
        mkdir -p deep && put d/a OLD && put d/b OLD && put d/c OLD
        stage 'rm d/a; echo NEW | tee d/b d/c'
        killed_at renameat2 3 commit "$JOB"
        mv d "$to" && mkdir d
        cordon discard "$JOB"
        [[ $(cat "$to"/{a,b,c} | xargs) == 'OLD OLD OLD' ]] || fail "in $to"
        expect_no_drafts
    done
}

@test "a folder that cannot be found after a kill is named" {
    stage 'echo NEW >data/in.txt'
    killed_at renameat2 1 commit "$JOB"
    rm -r data
    try cordon discard --json "$JOB"
    expect_status 0
    expect_json ".warnings[0] | test(\"folder of data/in.txt.*cordon-$JOB\")"
}

@test "nothing is written into a folder that has been moved away" {
    stage 'echo NEW >data/new'
    local before
    before=$(stat -c %y data)
    stopped_at fsync 1 'mv data ../moved' commit "$JOB"
    expect_status 126
    [[ $(stat -c %y ../moved) == "$before" ]]
}

@test "a folder that is moved during a commit is left as it was" {
    put data/other OLD
    stage 'echo NEW | tee data/in.txt data/other'
    stopped_at renameat2 1 'mv data ../moved' commit "$JOB"
    expect_status 126
    expect_file ../moved/in.txt INPUT
    expect_no_drafts
}

@test "a file that another program has open for writing is not replaced under it" {
    stage 'echo NEW >data/in.txt'
    exec 7>>data/in.txt
    try cordon commit "$JOB"
    expect_error 126 'open for writing'
    try cordon fs edit --write . --old INPUT --new EDITED data/in.txt
    expect_error 125 'another program'
    exec 7>&-
    cordon commit "$JOB"
    expect_file data/in.txt NEW
}

@test "the file tools do not overwrite an edit that is saved while they work" {
    local edit=(fs edit --write . --old INPUT --new EDITED data/in.txt)
    stopped_at fsync 1 'echo MINE >>data/in.txt' "${edit[@]}"
    expect_error 125 'another program'
    expect_file data/in.txt INPUT MINE
    expect_no_drafts
    cordon "${edit[@]}"
    expect_file data/in.txt EDITED MINE
}

@test "a granted file that is edited once it has been copied is left alone" {
    rm -f "$OUTSIDE/go"
    background cordon run --read "$OUTSIDE" --write data/in.txt --write-mode atomic \
        bash -c "echo READY; until [[ -e $OUTSIDE/go ]]; do sleep 0.02; done"
    wait_for_output READY
    put data/in.txt MINE
    touch "$OUTSIDE/go"
    finish
    expect_status 0
    expect_file data/in.txt MINE
}

@test "a replaced file keeps its access list and attributes, and a touched one is left alone" {
    need_tool setfacl setfattr
    local file before
    for file in touched edited saved tooled; do
        put $file OLD
        chmod 600 $file
        setfacl -m u:1:rw $file
        setfattr -n user.note -v MINE $file
    done
    ln touched link
    before=$(getfattr -dm- touched edited saved tooled; stat -c '%i %y' touched)
    confined --write . --write-mode atomic 'touch touched; echo NEW >edited; echo NEW >t; chmod 660 t; mv t saved'
    expect_success
    expect_quiet
    echo NEW | cordon fs write --write . tooled
    [[ $(cat edited saved tooled | xargs) == 'NEW NEW NEW' ]]
    [[ $(getfattr -dm- touched edited saved tooled; stat -c '%i %y' touched) == "$before" ]]
}

@test "a chmod keeps a file's other names, and what a commit cannot carry is said" {
    need_tool setfattr
    ln data/in.txt link
    confined --write . --write-mode atomic 'chmod +x link'
    [[ -x data/in.txt ]]
    confined --json --write . --write-mode atomic 'echo NEW >link; setfattr -n user.a -v b link'
    expect_json '.warnings | length == 1 and (.[0] | test("hard links"))'
    [[ $(getfattr --only-values -n user.a link) == b ]]
    confined --json --write . --write-mode atomic 'setfattr -n user.a -v c link data'
    expect_json '.warnings[0] | test("attributes on data and 1 more")'
    confined --quiet --write . --write-mode atomic 'setfattr -n user.a -v c link'
    expect_quiet
}

@test "an atomic run that commits and then fails says so" {
    try sh -c 'exec "$@" >/dev/full' - cordon run --write . --write-mode atomic --max-output 1k \
        sh -c 'echo NEW >new; echo output'
    expect_error 125 'were committed'
    expect_file new NEW
}

@test "an atomic job that is stopped does not exit 0" {
    start_job --write . --write-mode atomic 'trap "exit 0" TERM; touch new; echo READY; await never'
    wait_until job_printed READY
    cordon kill "$JOB"
    try cordon watch "$JOB"
    expect_status 143
    expect_absent new
}

@test "a granted folder or file can be locked, inside and outside" {
    mkdir out
    background cordon run --write out --write new --write log.txt \
        sh -c 'flock -n out flock -n new flock -n log.txt echo LOCKED; echo READY; sleep 50'
    wait_for_output READY
    grep -q LOCKED "$BOX/$PID.out"
    flock -n out flock -n new flock -n . true
}

@test "--changes does not list what another cordon has put there for the moment" {
    during --write-mode direct --changes 'touch -d @1.2718281 new' \
        'cordon start --write unused --wait 0 sleep 50 >/dev/null || true'
    stop_jobs
    stderr_has 'created new' '1 created, 0 modified, 0 deleted'
}

@test "a moved file takes its own access list along, and not that of the file it replaces" {
    need_tool setfacl
    put shared TEXT && put private TEXT2 && put moved TEXT3
    chmod 600 shared moved
    chmod 640 private
    setfacl -m u:1:rw shared moved
    local before
    before=$(getfacl -c private moved)
    confined --write . --write-mode atomic 'mv private shared; mv moved new'
    expect_success
    [[ $(getfacl -c shared new) == "$before" ]]
}

@test "another user's file can be replaced, and is not handed what the command wrote" {
    ((EUID == 0)) || skip "only root can make another user's file"
    put theirs OLD
    chown 1234 theirs
    confined --write . --write-mode atomic 'umask 077; echo NEW >t; mv -f t theirs'
    expect_success
    [[ $(stat -c '%u %a' theirs) == '0 600' ]]
}

@test "a command cannot get a file removed by making it look like a placeholder" {
    need_landlock_abi 3
    confined --allow read,edit:data/in.txt ': >data/in.txt; touch -d @1.2718281 data/in.txt'
    confined --allow read,edit:data/in.txt true
    [[ -f data/in.txt ]]
}

@test "a report and a spool are put back, and what took their names is kept" {
    mkdir out
    confined --write . --spool out/log --report result.json 'echo ONE; rm -r out; echo TWO; echo MINE >t; mv t result.json'
    expect_success ONE TWO
    expect_file out/log ONE TWO
    expect_file result.json.kept-* MINE
    jq -e '.warnings[0] | test("kept beside")' result.json
}

@test "a save by renaming in the private home keeps an edit that it replaces, and its own privacy" {
    put ~/.tool OLD
    background cordon run --read "$OUTSIDE" --write ~/.tool bash -c \
        "umask 077; echo NEW >~/.t; echo READY; until [[ -e $OUTSIDE/go ]]; do sleep 0.02; done; mv ~/.t ~/.tool"
    wait_for_output READY
    echo MINE >>~/.tool
    sleep 0.02
    touch "$OUTSIDE/go"
    finish
    stderr_has 'is kept as'
    expect_file ~/.tool NEW
    expect_file ~/.local/state/cordon/kept/*/.tool OLD MINE
    [[ $(stat -c %a ~/.tool) == 600 ]]
}
