#!/usr/bin/env bats
# Random edits, moves, mode changes, second commits and kills against staged and atomic runs.
# lib/commit_rules.py has what must hold. `make stress` sets FULL_SIZE and SEED.

load helpers

# play ROUNDS
play() {
    need_tool /usr/bin/python3
    try /usr/bin/python3 -B "$ROOT/tests/e2e/lib/commit_model.py" "${SEED:-1}" "$1"
}

# instead_of_commit CODE: `cordon commit ID` becomes bash code, with the real program as $cordon.
instead_of_commit() {
    put "$BOX/bin/cordon" '#!/bin/bash' "cordon=$BUILD/cordon" \
        "[[ \$1 == commit ]] || exec \$cordon \"\$@\"" "$1"
    chmod +x "$BOX/bin/cordon"
    PATH=$BOX/bin:$PATH
}

@test "nothing that either side wrote is lost, whatever other programs do and whenever" {
    local rounds=30
    [[ -z ${FULL_SIZE-} ]] || rounds=3000
    play $rounds
    expect_success
    output_has committed: 'committed beside other edits:' refused: discarded: kills: 'second runs:' \
        'rival commits:' edits\ {'in set-up','in a run','before a commit','in a commit','after a kill'}:
    [[ -z ${FULL_SIZE-} ]] || echo "# seed ${SEED:-1}: ${output//$'\n'/, }" >&3
}

@test "the model catches a commit that always refuses, and one that only claims success" {
    instead_of_commit 'exit 126'
    SEED=1 play 5
    expect_status 1
    output_has 'broken: an undisturbed job commits'
    # shellcheck disable=SC2016
    instead_of_commit 'exec $cordon discard $2'
    SEED=1 play 5
    expect_status 1
    output_has 'broken: exit 0 means applied'
}
