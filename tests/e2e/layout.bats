#!/usr/bin/env bats
# Grants that overlap each other or the sandbox's own folders, and odd kinds of command.

load helpers

teardown() {
    [[ -z ${SHARED-} ]] || rm -rf "$SHARED"
    leave_box
}

# Makes $SHARED, a folder in the host's $1 that holds `file`.
share_in() {
    SHARED=$(mktemp -d "$1/cordon-layout.XXXXXX")
    echo SHARED >"$SHARED/file"
}

@test "a grant of / shows the host's /tmp only if that is named too" {
    share_in /tmp
    confined --read / "cat $SHARED/file"
    expect_status 1
    confined --read / --read /tmp "cat $SHARED/file && mktemp >/dev/null && ! touch $SHARED/new"
    expect_success SHARED
}

@test "a grant of / keeps a named path in /dev/shm" {
    share_in /dev/shm
    confined --read / "cat $SHARED/file"
    expect_status 1
    confined --read / --read "$SHARED" "cat $SHARED/file && ! touch $SHARED/new"
    expect_success SHARED
}

@test "a grant of / keeps base_read and the command itself in /tmp" {
    share_in /tmp
    put "$SHARED/run.sh" 'echo ran'
    try cordon run --read / "$SHARED/run.sh"
    expect_success ran
    ceiling 'fs_read: [/]' "base_read: [$SHARED]"
    confined "cat $SHARED/file"
    expect_success SHARED
}

@test "a working folder deep in /tmp can be entered beside a grant of single operations" {
    share_in /tmp
    put "$SHARED/a/b/c/own" OWN
    cd "$SHARED/a/b/c"
    confined --allow "read:$SHARED" "cat own $SHARED/file"
    expect_success OWN SHARED
}

@test "a state folder in /tmp stays unreadable when it is named beside /" {
    share_in /tmp
    export XDG_STATE_HOME=$SHARED
    put "$SHARED/cordon/inner/log" PRIVATE
    confined --read / --read "$SHARED/cordon/inner" "echo ran; cat $SHARED/cordon/inner/log"
    expect_output ran
    confined --read / --read /tmp "cat $SHARED/file $SHARED/cordon/inner/log"
    expect_output SHARED
}

@test "the caller's group keeps its name when /etc is granted" {
    ((EUID == 0)) || skip "only root's ids change"
    confined --read /etc 'id -un; id -gn'
    expect_success user user
}

@test "a missing write target inside a wider grant is created, and removed if unused" {
    confined --write . --write out --write unused/deep --write v1.2 --write v1.2/log.txt \
        'echo made >out/file && test -d unused/deep && test -f v1.2/log.txt'
    expect_success
    expect_file out/file made
    expect_absent unused v1.2
}

@test "a link to a script runs by its own extension" {
    put blob 'echo ran'
    ln -s blob run.sh
    try cordon run ./run.sh
    expect_success ran
    try cordon run ./blob
    expect_error 126 'not executable'
}

@test "a binary without a run bit is refused with the fix" {
    install -m 644 /bin/true program
    try cordon run ./program
    expect_error 126 'chmod +x'
    chmod +x program
    try cordon run ./program
    expect_success
}

@test "a ceiling link that dangles into a write grant stops the run" {
    mkdir -p ~/.config/cordon
    ln -s "$WS/mine.yml" ~/.config/cordon/ceiling.yml
    confined --ceiling ci 'echo "mode: off" >mine.yml'
    expect_error 125 dangles "$WS/mine.yml"
    expect_absent mine.yml
    put mine.yml 'timeout: 5'
    confined --ceiling ci 'echo ran; echo "mode: off" >mine.yml'
    expect_output ran
    expect_file mine.yml 'timeout: 5'
}
