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

@test "a step runs the tools of the runner's cache, and a bad option keeps cordon's status" {
    export RUNNER_TOOL_CACHE=$BOX/cache
    put "$RUNNER_TOOL_CACHE/node/22.0.0/x64/bin/cached" '#!/bin/sh' 'echo cached'
    chmod +x "$RUNNER_TOOL_CACHE"/node/*/x64/bin/cached
    for isolation in namespaces landlock; do
        PATH=$RUNNER_TOOL_CACHE/node/22.0.0/x64/bin:$PATH step --isolation "$isolation" \
            "cached; ! touch $RUNNER_TOOL_CACHE/node/22.0.0/x64/bin/planted"
        expect_success cached
    done
    step --no-such-option true
    expect_error 125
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
    mkdir -p .git/modules/sub
    git config --file .git/modules/sub/config "$key" 'AUTHORIZATION: basic PRIVATE'
    put "$RUNNER_TEMP/git-credentials-1.config" '[test]' 'token = PRIVATE'
    git config "includeIf.gitdir:$WS/.git.path" "$RUNNER_TEMP/git-credentials-1.config"
    step 'cat .git/config'
    output_has PRIVATE
    hide-token
    for isolation in namespaces landlock; do
        step --isolation "$isolation" 'git status --short; cat .git/{,modules/sub/}config; git config -l'
        expect_success
        output_has '?? data/'
        output_lacks PRIVATE
    done
    mapfile -t variables <"$GITHUB_ENV"
    try env "${variables[@]}" git config "$key"
    expect_success 'AUTHORIZATION: basic PRIVATE'
    try env "${variables[@]}" git config test.token
    expect_success PRIVATE
}
