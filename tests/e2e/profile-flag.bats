#!/usr/bin/env bats
# --profile: flags add to it, and a chosen ceiling clamps the result.

load helpers

@test "flags add to a profile, whose own limits stay" {
    put .env PRIVATE
    confined --profile workspace --read "$OUTSIDE" "touch made && ls $OUTSIDE; cat .env"
    expect_output file
    [[ -e made ]]
    try cordon explain --json --profile ci true
    expect_json '.grant.timeout == 3600'
}

@test "a chosen ceiling clamps the profile and the flags, and says so" {
    ceiling 'fs_read: [.]' "base_read: [$HOME/.ssh]"
    put .env PRIVATE
    confined --profile workspace --read "$OUTSIDE" "cat data/in.txt .env; touch made; ls $OUTSIDE ~/.ssh/key | wc -l"
    expect_output INPUT 1
    stderr_has 'dropped fs_write .' "dropped fs_read $OUTSIDE"
    expect_absent made
}

@test "a profile neither lifts a chosen ceiling nor brings an image past it" {
    confined --profile off "cat $OUTSIDE/file"
    expect_success PRIVATE
    confined --profile off --ceiling ci "cat $OUTSIDE/file"
    expect_status 1
    put image.yml "rootfs: $OUTSIDE"
    try cordon run --profile image.yml --ceiling ci true
    expect_error 125 'has a rootfs'
}

@test "a profile's secrets are asked for, unless they are unset or the ceiling lacks them" {
    put keys.yml 'secrets: {one: FIRST_KEY, two: SECOND_KEY}'
    export FIRST_KEY=0123456789abcdef
    confined --profile keys.yml 'echo ${#FIRST_KEY} ${#SECOND_KEY}'
    expect_success '16 0'
    expect_quiet
    confined --profile keys.yml --ceiling ci 'echo ${#FIRST_KEY}'
    expect_success 0
    stderr_has 'dropped secrets one'
    ceiling 'secrets: {other: FIRST_KEY}'
    confined --profile keys.yml 'echo ${#FIRST_KEY}'
    expect_success 16
}

@test "the command cannot change the profile's file, and a wrong name is an error" {
    put mine.yml 'fs_write: [.]'
    confined --profile mine.yml 'touch made && echo "network: true" >>mine.yml'
    [[ -e made ]]
    expect_file mine.yml 'fs_write: [.]'
    try cordon run --profile nope true
    expect_error 125 'there is no profile "nope"'
}

@test "a ceiling that was not typed is named when it takes something from a profile" {
    put ~/.config/cordon/ceiling.yml 'fs_read: [.]'
    unset CORDON_CEILING
    try cordon run --profile workspace true
    stderr_has '--profile workspace is clamped by your ceiling' cordon/ceiling.yml
    try cordon run --profile workspace --ceiling default true
    stderr_lacks 'is clamped'
    try cordon run --profile default true
    expect_quiet
}
