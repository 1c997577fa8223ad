# Results and background jobs. A file that starts jobs calls stop_jobs from its teardown.

# expect_result FILTER: like expect_json, and stdout also fits the published schema.
# shellcheck disable=SC2154
expect_result() {
    need_python_module jsonschema
    expect_json "$1" || return
    /usr/bin/python3 "$ROOT/tests/e2e/lib/validate.py" "$ROOT/docs/result.schema.json" <<<"$output" ||
        fail 'expected a result that fits the schema'
}

# start_job [OPTION...] CODE: starts bash code as $JOB, with its state in $JOB_FOLDER.
# The code may call `await NAME` to wait until the test creates that file in the workspace.
# shellcheck disable=SC2154
start_job() {
    local code="await() { until [[ -e \$1 ]]; do sleep 0.02; done; }; ${!#}"
    try cordon start --json --wait 0 "${@:1:$#-1}" -- bash -c "$code"
    JOB=$(jq -er .job <<<"$output") || fail 'expected a job' || return
    export JOB JOB_FOLDER=$HOME/.local/state/cordon/jobs/$JOB
}

job_printed() {
    cordon logs "$JOB" | grep -qF -- "$1"
}

stop_jobs() {
    local job
    for job in $(cordon jobs --json | jq -r '.jobs[] | select(.status == "running").job'); do
        cordon kill "$job"
    done
}
