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

@test "unused write targets go when cordon's whole process group is killed, and used ones stay" {
    background setsid cordon run --write new/folder --write new.txt --write used.txt \
        sh -c 'echo text >used.txt; echo ready; sleep 50'
    wait_for_output ready
    [[ -d new/folder && -f new.txt ]]
    kill -KILL -- "-$PID"
    wait_until not test -e new -o -e new.txt
    expect_file used.txt text
}
