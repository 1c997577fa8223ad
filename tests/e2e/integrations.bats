#!/usr/bin/env bats
# The callers in examples/integrations.

load helpers

setup() {
    enter_box
    examples=$ROOT/examples/integrations
    ceiling 'fs_read: [.]' 'fs_write: [./out]'
}

teardown() {
    stop_jobs
    leave_box
}

# check_caller COMMAND...: the caller follows a job to its end, and reports cordon's own failure.
check_caller() {
    put notes PRIVATE
    background "$@" sh -c 'cat data/in.txt notes 2>/dev/null | tee out/copy
        until [ -e data/go ]; do sleep 0.02; done; echo é; exit 3'
    wait_for_output INPUT
    touch data/go
    finish
    expect_status 3
    expect_output in.txt INPUT é 'exited 3'
    expect_file out/copy INPUT

    ceiling 'timeout: soon'
    try "$@" true
    expect_status 125
    expect_output 'failed 125'
    stderr_has timeout
}

@test "the Python caller runs a command and follows a job" {
    need_tool python3
    check_caller python3 "$examples/caller.py"
}

@test "the Node caller runs a command and follows a job" {
    need_tool node
    check_caller node "$examples/caller.mjs"
}

# Calls the executor on $SCRIPT as RobotLab's ScriptTool does, with its coercions of front matter.
execute() {
    need_tool ruby
    try env -u CORDON_CEILING ruby -w -r yaml -r "$examples/cordon_executor.rb" -e '
        keys = YAML.safe_load(File.read("#{ENV["SKILL"]}/SKILL.md").split("---")[1])
        asked = { fs_read: Array(keys["fs_read"]), fs_write: Array(keys["fs_write"]),
                  network: keys["network"] ? true : false, timeout: (keys["timeout"] || 60).to_i,
                  trust: keys["trust"] || "external" }
        print CordonExecutor.new(ceiling: ENV["CEILING"]).call(["bash", ENV["SCRIPT"], "a b"],
            capabilities: Struct.new(*asked.keys).new(*asked.values), skill_dir: ENV["SKILL"])'
}

@test "the RobotLab executor keeps a host list, a unit of time and deny" {
    ceiling 'sandbox: {network: [other.test], timeout: 90}'
    skill $'fs_read: [data]\nnetwork: [api.test]\ntimeout: 2m\nmetadata: {cordon: {deny: [data/key]}}' \
        'cat data/in.txt data/key'
    put data/key PRIVATE
    execute
    output_has INPUT 'dropped network api.test' 'dropped timeout 2m'
    output_lacks PRIVATE
}

@test "the RobotLab executor grants the capabilities, and returns the merged output" {
    ceiling 'model: any' 'sandbox:' '  enabled: true' '  fs_read: [./data]' '  fs_write: [./out]'
    skill $'fs_read: [./data]\nfs_write: [./out]' \
        'echo "$1"; echo warning >&2; cat data/in.txt >out/copy && echo copied'
    execute
    expect_success 'a b' warning copied
    expect_file out/copy INPUT
    sed -i /fs_read/d "$SKILL/SKILL.md"
    execute
    output_has 'Error (exit 1):' 'No such file'
}

@test "the RobotLab executor clamps a wide request, and needs the ceiling's consent for trust" {
    skill $'fs_read: [/]\ntrust: core' 'cat data/in.txt ~/.ssh/key ../../outside/file'
    execute
    output_has INPUT 'dropped trust'
    output_lacks PRIVATE
    ceiling "trusted: [$SKILL]"
    execute
    expect_success INPUT PRIVATE PRIVATE
}

@test "the RobotLab executor reports a timeout" {
    skill 'timeout: 0.2' "exec $(sleeper)"
    execute
    output_has 'Error (timed out):'
}

@test "make confines its recipes through SHELL" {
    need_tool make
    unset CORDON_CEILING
    put Makefile "include $examples/confined.mk" \
        'out/copy: data/in.txt; @tr A-Z a-z <$< >$@ && echo "$$CORDON $(shell printenv CORDON)"' \
        'stray: ; @touch stray'
    try make
    expect_success '1 1'
    expect_file out/copy input
    try make stray
    expect_status 2
    expect_absent stray
}

@test "the CI job passes on the status, keeps tokens and .git back, and leaves a result" {
    put .git/config clean
    try env CI=true DEPLOY_TOKEN=PRIVATE "$examples/ci-job.sh" \
        sh -c 'echo "$CI $DEPLOY_TOKEN." | tee built; echo x >.git/config; exit 4'
    expect_status 4
    expect_output 'true .'
    expect_file .git/config clean
    try cat cordon-result.json
    expect_result '.exit_code == 4 and .grant.network == false and
        any(.changes[]; . == {operation: "created", path: "built"})'
}
