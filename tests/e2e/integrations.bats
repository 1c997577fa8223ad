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

# execute CAPABILITIES_JSON: calls the executor on $SCRIPT as RobotLab's ScriptTool does.
execute() {
    need_tool ruby
    try env -u CORDON_CEILING ruby -w -r "$examples/cordon_executor.rb" -e '
        asked = { fs_read: [], fs_write: [], network: false, timeout: 60, trust: "external" }
        asked.merge!(JSON.parse(ARGV[0], symbolize_names: true))
        print CordonExecutor.new(ceiling: ENV["CEILING"]).call(["bash", ENV["SCRIPT"], "a b"],
            capabilities: Struct.new(*asked.keys).new(*asked.values), skill_dir: ENV["SKILL"])' "$1"
}

@test "the RobotLab executor grants the capabilities, and returns the merged output" {
    ceiling 'model: any' 'sandbox:' '  enabled: true' '  fs_read: [./data]' '  fs_write: [./out]'
    skill '' 'echo "$1"; echo warning >&2; cat data/in.txt >out/copy && echo copied'
    execute '{"fs_read": ["./data"], "fs_write": ["./out"]}'
    expect_success 'a b' warning copied
    expect_file out/copy INPUT
    execute '{"fs_write": ["./out"]}'
    output_has 'Error (exit 1):' 'No such file'
}

@test "the RobotLab executor clamps a wide request, and needs the ceiling's consent for trust" {
    skill '' 'cat data/in.txt ~/.ssh/key ../../outside/file'
    execute '{"fs_read": ["/"], "trust": "core"}'
    output_has INPUT 'dropped trust'
    output_lacks PRIVATE
    ceiling "trusted: [$SKILL]"
    execute '{"trust": "core"}'
    expect_success INPUT PRIVATE PRIVATE
}

@test "the RobotLab executor reports a timeout" {
    skill '' "exec $(sleeper)"
    execute '{"timeout": 0.2}'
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
