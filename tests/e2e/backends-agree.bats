#!/usr/bin/env bats
# Random file operations under random grants, with namespaces and with Landlock alone.
# lib/backends_agree.py has what must hold. `make stress` sets FULL_SIZE and SEED.

load helpers

# play ROUNDS
play() {
    need_tool /usr/bin/python3
    need_landlock_abi 4
    try /usr/bin/python3 -B "$ROOT/tests/e2e/lib/backends_agree.py" "${SEED:-1}" "$1"
}

@test "both back ends give the same outcomes and leave the same tree" {
    local rounds=8
    [[ -z ${FULL_SIZE-} ]] || rounds=1000
    play $rounds
    expect_success
    output_has 'later names refused:' {read,write,chmod,rename,link,unlink}\ {done,failed}:
    [[ -z ${FULL_SIZE-} ]] || echo "# seed ${SEED:-1}: $output" >&3
}

@test "the comparison catches a back end that confines nothing" {
    put "$BOX/bin/cordon" '#!/bin/bash' '[[ $6 != landlock ]] || exec "${@:7}"' "exec $BUILD/cordon \"\$@\""
    chmod +x "$BOX/bin/cordon"
    PATH=$BOX/bin:$PATH SEED=1 play 3
    expect_status 1
    output_has 'seed 1, round'
}
