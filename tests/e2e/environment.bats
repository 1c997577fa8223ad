#!/usr/bin/env bats
# Exceptions in `env`.
load helpers

setup() {
    enter_box
    export JOB_NAME=build JOB_TOKEN=PRIVATE JOB_TOKEN_URL=PRIVATE
}

@test "an exception holds a name back from a pattern, on either side" {
    ceiling 'env: ["JOB_*"]'
    confined 'echo "$JOB_NAME $JOB_TOKEN"'
    expect_success 'build PRIVATE'
    confined --env '!JOB_TOKEN' 'echo "$JOB_NAME $JOB_TOKEN"'
    expect_success 'build '
    expect_quiet
    ceiling 'env: ["*", "!JOB_TOKEN*", "!LANG"]'
    confined 'echo "$JOB_NAME $JOB_TOKEN$JOB_TOKEN_URL$LANG"'
    expect_success 'build '
    expect_quiet
}

@test "neither a declaration nor a flag lifts the ceiling's exception" {
    ceiling 'env: ["JOB_*", "!JOB_TOKEN"]'
    skill 'metadata: {cordon: {env: [JOB_NAME, JOB_TOKEN]}}' 'echo "$JOB_NAME $JOB_TOKEN"'
    try cordon run bash "$SCRIPT"
    expect_success 'build '
    stderr_has 'dropped env JOB_TOKEN'
    confined --env JOB_TOKEN=mine 'echo "$JOB_NAME $JOB_TOKEN"'
    expect_success 'build '
    stderr_has 'dropped env JOB_TOKEN'
}
