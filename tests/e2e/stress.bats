#!/usr/bin/env bats
# Many launches at once, killed and timed out at random. `make stress` sets FULL_SIZE and SEED.

load helpers

@test "killed and timed-out launches leave no process, mount, descriptor, file or damaged job" {
    need_tool /usr/bin/python3
    need_landlock_abi 3
    export TMPDIR=$BOX/tmp
    mkdir "$TMPDIR" out
    local size=(150 20)
    [[ -z ${FULL_SIZE-} ]] || size=(10000 200)
    try /usr/bin/python3 "$ROOT/tests/e2e/lib/stress.py" "${size[@]}" "${SEED:-1}"
    expect_success
    output_has SIGKILL: exited: timeout:
    [[ -z ${FULL_SIZE-} ]] || echo "# seed ${SEED:-1}: ${output//$'\n'/, }" >&3
}
