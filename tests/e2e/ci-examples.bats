#!/usr/bin/env bats
# The GitHub Action's scripts, with the files and variables that a runner provides.
load helpers

setup() {
    enter_box
    need_tool git
    export PATH=$ROOT/examples/ci/github:$PATH RUNNER_TEMP=$BOX/temp GITHUB_WORKSPACE=$WS
    export GITHUB_OUTPUT=$BOX/temp/output GITHUB_ENV=$BOX/temp/env GITHUB_STEP_SUMMARY=$BOX/temp/summary
    export GITHUB_SHA=abc GITHUB_TOKEN=PRIVATE
    mkdir "$RUNNER_TEMP"
    touch "$GITHUB_OUTPUT" "$GITHUB_ENV" "$GITHUB_STEP_SUMMARY"
}

# step [OPTION...] CODE
step() {
    put "$RUNNER_TEMP/step.sh" "${!#}"
    try cordon-step "${@:1:$#-1}" "$RUNNER_TEMP/step.sh"
}

@test "a step gives outputs and shares a temporary folder, but reaches no token and no later step" {
    for isolation in namespaces landlock; do
        : >"$GITHUB_OUTPUT"
        step --isolation "$isolation" "echo \"sha=\$GITHUB_SHA\$GITHUB_TOKEN\" >>\$GITHUB_OUTPUT
            echo $isolation >\$RUNNER_TEMP/kept; echo X=1 >>$GITHUB_ENV || exit 3"
        expect_status 3
        expect_file "$GITHUB_OUTPUT" sha=abc
        expect_file "$GITHUB_ENV" ''
        step 'cat $RUNNER_TEMP/kept'
        expect_success "$isolation"
    done
}

@test "the job's summary lists what was refused" {
    step --net granted.test 'echo mine >>$GITHUB_STEP_SUMMARY; getent hosts other.test'
    try cat "$GITHUB_STEP_SUMMARY"
    output_has mine 'exited, status 2' 'refused connect `other.test'
}

@test "a SKILL.md in the checkout does not choose the grant" {
    put SKILL.md --- 'name: demo' ---
    put test.sh 'touch built'
    try cordon run --profile ci bash test.sh
    expect_absent built
    try cordon run --profile "$ROOT/examples/ci/step.yml" bash test.sh
    expect_success
    [[ -e built ]]
}

@test "the checkout's token is hidden from a step, and git works on both sides" {
    local key=http.https://example.test/.extraheader
    git init -q
    git config "$key" 'AUTHORIZATION: basic PRIVATE'
    step 'cat .git/config'
    output_has PRIVATE
    hide-token
    step 'git status --short; cat .git/config; git config --list'
    expect_success
    output_has '?? data/'
    output_lacks PRIVATE
    mapfile -t variables <"$GITHUB_ENV"
    try env "${variables[@]}" git config "$key"
    expect_success 'AUTHORIZATION: basic PRIVATE'
}
