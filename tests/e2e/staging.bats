#!/usr/bin/env bats
# The staged, atomic and ephemeral write modes, and diff.

load helpers
load lib/staged

@test "staged writes are seen by the command, and by nobody else until the commit" {
    stage 'echo NEW >data/in.txt; cat data/in.txt'
    expect_json '.stdout == "NEW\n"'
    expect_file data/in.txt INPUT
    try cordon diff --summary "$JOB"
    expect_success 'modified  data/in.txt' '0 created, 1 modified, 0 deleted'
    try cordon commit "$JOB"
    expect_success
    expect_file data/in.txt NEW
    try cordon discard "$JOB"
    expect_error 125 'committed already'
}

@test "discard drops the changes and their store, which prune leaves alone" {
    stage 'mkdir closed; echo STAGED | rev >closed/new; chmod 0 closed'
    cordon prune
    grep -rqs DEGATS "$HOME/.local/state"
    try cordon discard "$JOB"
    expect_success
    not grep -rqs DEGATS "$HOME/.local/state"
    try cordon commit "$JOB"
    expect_error 125 discarded
    expect_absent closed
}

@test "atomic commits only after exit 0" {
    confined --write . --write-mode atomic 'touch new; exit 3'
    expect_status 3
    confined --write . --write-mode atomic 'touch new; kill -KILL $$'
    expect_status 137
    expect_absent new
    confined --write . --write-mode atomic 'touch new'
    expect_success
    [[ -f new ]]
}

@test "ephemeral writes are gone after the run" {
    local before
    before=$(manifest)
    confined --write . --write out --write-mode ephemeral 'rm -r data; echo NEW >out/new; cat out/new'
    expect_success NEW
    expect_tree "$before"
}

@test "a granted file and a missing target are staged too" {
    confined --json --write data/in.txt --write out/deep --write unused --write-mode staged \
        'echo NEW >data/in.txt; echo NEW >out/deep/file'
    expect_changes 'modified data/in.txt' 'created out/deep/file'
    expect_file data/in.txt INPUT
    expect_absent out
    cordon commit "$(jq -r .job <<<"$output")"
    expect_file data/in.txt NEW
    expect_file out/deep/file NEW
    expect_absent unused
}

@test "staging does not make a read grant writable" {
    confined --read . --write out --write-mode ephemeral 'touch data/new || touch out/new && ls data out'
    expect_success data: in.txt '' out: new
}

@test "a workspace under /tmp, with commas and colons in its name, is staged" {
    local folder
    folder=$(mktemp -d '/tmp/cordon,a:b c.XXXXXX')
    confined --workspace "$folder" --write . --write-mode atomic 'echo NEW >new'
    mv "$folder" moved
    expect_success
    expect_file moved/new NEW
}

@test "a sparse file stays sparse" {
    local make='truncate -s 20M file; echo DATA >>file; truncate -s 40M file'
    confined --write . --write-mode atomic "$make"
    expect_success
    (cd "$BOX" && bash -c "$make")
    cmp file "$BOX/file"
    (($(stat -c %b file) < 1000))
}

@test "changes too deep to be named are never applied in part, and are kept only if wanted" {
    # shellcheck disable=SC2016
    local dig='touch new; for i in {1..25}; do printf -v name %0200d $i; mkdir $name; cd $name; done'
    confined --write . --write-mode atomic "$dig; exit 3"
    expect_error 3 'cannot read the staged changes'
    try cordon jobs --json
    expect_json '[.jobs[].staged] == [false]'
    confined --write . --write-mode atomic "$dig"
    expect_error 125 'nothing was applied' 'cordon discard'
    expect_absent new
}

@test "a mount point inside a write grant is refused by name" {
    try unshare -rm sh -c 'mount -t tmpfs none data && exec cordon run --write . --write-mode staged true'
    expect_error 125 "$WS/data" 'mount point'
}

@test "git apply makes the same tree of the diff as commit does" {
    need_tool git
    seq 100 >long
    printf 'no newline' >bare
    printf 'a\r\nb\r\n' >crlf
    head -c 70000 /dev/urandom >binary
    cp binary binary-gone
    touch empty-gone script to-link to-folder
    put to-file/inner TEXT
    ln -s long link
    cp -a "$WS" "$BOX/copy"
    # shellcheck disable=SC2016
    stage 'sed -i "3d; 50s/$/x/; \$a end" long; printf " still" >>bare; printf "c\r\n" >>crlf
        printf "\0" >>binary; head -c 9 /dev/zero >zeros; rm binary-gone empty-gone; touch empty
        chmod +x script; ln -sf bare to-link; ln -sfn bare link; mv data moved
        rm -r to-file to-folder; echo TEXT >to-file; mkdir to-folder; echo TEXT >to-folder/inner
        for name in "a b" "q\"\\" é "$(printf "t\tn\nx")"; do echo TEXT >"$name"; done'
    cordon diff "$JOB" >"$BOX/patch"
    (cd "$BOX/copy" && GIT_CEILING_DIRECTORIES=$BOX git apply "$BOX/patch")
    cordon commit "$JOB"
    expect_tree "$(cd "$BOX/copy" && manifest)"
}

@test "the diff hides secrets, and the commit keeps them" {
    export TOKEN=correct-horse-battery
    stage --secret TOKEN 'printenv TOKEN >new'
    try env -u TOKEN cordon diff "$JOB"
    output_has '+[redacted:TOKEN]'
    cordon commit "$JOB"
    expect_file new "$TOKEN"
}

@test "a file too large for the diff is named, and the rest of the patch applies" {
    need_tool git
    stage 'head -c 3000000 /dev/zero | tr "\0" "\n" >lines; truncate -s 17M bytes; seq 99999 >small'
    expect_json '.warnings | length == 1 and (.[0] | contains("too large"))'
    cordon diff "$JOB" >"$BOX/patch"
    try grep '^#' "$BOX/patch"
    output_has '# bytes: create' '# lines: create'
    git apply "$BOX/patch"
    cmp small <(seq 99999)
    rm small
    cordon commit "$JOB"
    [[ $(wc -l <lines) == 3000000 ]]
}

@test "the diff does not show a file that may not be read" {
    need_landlock_abi 2
    ceiling 'fs: [{path: data, allow: [edit]}]'
    confined --json --write-mode staged 'echo MORE >>data/in.txt'
    try cordon diff "$(jq -r .job <<<"$output")"
    output_has data/in.txt 'not shown'
    output_lacks INPUT
}

@test "random file operations leave the same tree under atomic as under direct" {
    need_tool /usr/bin/python3
    local seed mode shuffle=(/usr/bin/python3 -IS "$ROOT/tests/e2e/lib/shuffle.py")
    for seed in {1..12}; do
        for mode in direct atomic; do
            mkdir "$WS/$mode$seed"
            cd "$WS/$mode$seed"
            {
                cordon run --read "$ROOT" --write . "${shuffle[@]}" "before $seed" 150
                cordon run --read "$ROOT" --write . --write-mode $mode "${shuffle[@]}" "$seed" 200
                "${shuffle[@]}" show
            } >"$BOX/$mode"
        done
        (($(grep -c ' ok$' "$BOX/direct") > 20)) || fail "seed $seed did next to nothing"
        diff "$BOX/direct" "$BOX/atomic" || fail "seed $seed"
    done
}

@test "git applies the diff in a subfolder of a repository, whatever else was staged" {
    need_tool git
    git init -q .
    confined --json --workspace data --write . --write "$OUTSIDE" --write-mode staged \
        "echo MORE | tee -a in.txt $OUTSIDE/file; git init -q inner; touch inner/.git/hooks/pre-push"
    try cordon diff "$(jq -r .job <<<"$output")"
    output_has '# +MORE' 'hooks/pre-push'
    (($(grep -c '\.git' <<<"$output") == 1))
    git -C data apply <<<"$output"
    expect_file data/in.txt INPUT MORE
    expect_file "$OUTSIDE/file" PRIVATE
}

@test "git applies the diff of a staged git add" {
    need_tool git
    git init -q .
    stage 'echo MORE >>data/in.txt; git add -A'
    cordon diff "$JOB" | git apply
    expect_file data/in.txt INPUT MORE
}

@test "a secret in a name is in no output or record, and is committed as it is" {
    export TOKEN=correct-horse-battery
    put "old-$TOKEN/file" OLD
    # shellcheck disable=SC2016
    stage --secret TOKEN 'echo NEW >new-$TOKEN; rm -r old-*'
    not grep -r "$TOKEN" "$HOME/.local/state"
    touch "new-$TOKEN"
    try env -u TOKEN sh -c "cordon diff --summary $JOB; cordon diff --json $JOB; cordon commit $JOB 2>&1
        rm new-*; cordon commit --json $JOB"
    output_has 'cannot commit new-[redacted:TOKEN]' '"committed"'
    output_lacks "$TOKEN"
    expect_file "new-$TOKEN" NEW
    expect_absent "old-$TOKEN"
}

@test "a staged run that fails names what an overlay cannot do" {
    need_tool git
    git init -q . && git add -A
    confined --json --write . --write-mode staged 'git mv data moved'
    expect_json '.exit_code != 0 and (.warnings[0] | test("git mv"))'
    stage 'mv data moved && git add -A'
    expect_json '.warnings == []'
}
