#!/usr/bin/env bats
# --changes is exact, and says the same in every write mode.

load helpers
load lib/staged

# in_every_mode CODE CHANGE...: each mode starts from the same tree and reports these changes.
in_every_mode() {
    local mode
    for mode in direct staged atomic ephemeral; do
        cp -a "$WS" "$HOME/$mode"
        confined --workspace "$HOME/$mode" --json --changes --write . --write-mode $mode "$1"
        expect_status 0
        expect_changes "${@:2}" || fail "in $mode mode"
    done
}

@test "created, modified and deleted files are listed, without their contents" {
    put old OLD
    put edited OLD
    in_every_mode 'rm old; rev data/in.txt >edited; mkdir -p new/deep; cp edited new/deep/file' \
        'modified edited' 'created new/deep/file' 'deleted old'
    output_lacks TUPNI
}

@test "an edit that keeps size and mtime is found" {
    in_every_mode 'touch -r data/in.txt /tmp/time; echo OTHER 1<>data/in.txt
        touch -r /tmp/time data/in.txt' 'modified data/in.txt'
    [[ $(stat -c '%s %y' data/in.txt) == $(stat -c '%s %y' ../atomic/data/in.txt) ]]
    expect_file ../atomic/data/in.txt OTHER
}

@test "what ends as it began is no change" {
    put touched SAME
    put rewritten SAME
    in_every_mode 'touch touched scratch; rm scratch rewritten; echo SAME >rewritten
        mv data elsewhere; mv elsewhere data'
}

@test "modes, links, types and empty folders count" {
    put script CODE
    put kind FILE
    ln -s a link
    mkdir gone
    in_every_mode 'chmod +x script; ln -sfn b link; rm kind; mkdir kind empty; rmdir gone' \
        'created empty' 'deleted gone' 'modified kind' 'modified link' 'modified script'
}

@test "a removed folder is listed file by file" {
    put data/deep/file TEXT
    in_every_mode 'rm -r data' 'deleted data/deep/file' 'deleted data/in.txt'
}

@test "a name that is not UTF-8 still gives valid JSON" {
    in_every_mode "touch \$'a\\xff'" 'created a�'
    [[ -f ../atomic/$'a\xff' ]]
}

@test "without --json the changes go to stderr, and cordon's own files are not among them" {
    confined --changes --write . --write unused --spool log --report result.json 'touch new'
    expect_success
    stderr_has 'created new' '1 created, 0 modified, 0 deleted'
}

@test "changes are reported after a timeout too" {
    confined --json --changes --write . --timeout 1 'touch new; sleep 50'
    expect_status 124
    expect_changes 'created new'
}
