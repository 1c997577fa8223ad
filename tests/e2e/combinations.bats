#!/usr/bin/env bats
# Every pair of features, in generated runs. lib/combination.py has what must hold of each.
# `make stress` sets FULL_SIZE and SEED.

load helpers
load lib/testnet

# play SEED, or play FACTOR=VALUE...: a sweep, or the one row that a failure names.
play() {
    need_python_module pexpect
    need_landlock_abi 6
    make_certificates
    PATH=${PATH/"$NET/bin:"/} try "$NET/bin/near" /usr/bin/python3 -B "$ROOT/tests/e2e/lib/combinations.py" "$@"
}

@test "every pair of features keeps the promises, or is refused at the start as explain foresaw" {
    local sweeps=1 seed
    [[ -z ${FULL_SIZE-} ]] || sweeps=20
    for ((seed = ${SEED:-1}; seed < ${SEED:-1} + sweeps; seed++)); do
        play $seed
        expect_success
        [[ $output =~ \ ([0-9]+)\ of\ ([0-9]+)\ pairs && ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]
        [[ -z ${FULL_SIZE-} ]] || echo "# seed $seed: $output" >&3
    done
}

# instead_of_cordon CODE: bash code runs before each call, in the row's workspace.
instead_of_cordon() {
    put "$BOX/bin/cordon" '#!/bin/bash' "$1" "exec $BUILD/cordon \"\$@\""
    chmod +x "$BOX/bin/cordon"
    PATH=$BOX/bin:$PATH
}

@test "without confinement every denial of the probe succeeds, and is reported" {
    instead_of_cordon "sed -i 's/^{\"fs/{\"mode\": \"off\", \"fs/' ../../ceiling.yml"
    play globs=on
    expect_status 1
    stderr_has 'ceiling: '{read,write,chmod}' outside:' 'ceiling: other '{host,address}: \
        'ceiling: '{'write read-only',"host's loopback",variable,'read denied','write protected'}: \
        'ceiling: granted host:' 'the ports served: [True, True]' 'left behind: files'
}

@test "a lost edit, an unforeseen refusal and a needless one are reported" {
    # shellcheck disable=SC2016
    instead_of_cordon '[[ $1 != commit ]] || echo OLD >user.txt
        [[ $1 != run || $* != *ephemeral* ]] || set -- run --isolation=landlock "${@:2:2}" "${@:5}"'
    play writes=staged
    stderr_has 'nothing is lost: the workspace'
    play writes=ephemeral
    stderr_has "explain's refusal: None"
    # shellcheck disable=SC2016
    instead_of_cordon 'set -- "${@/=namespaces/=landlock}"'
    play writes=atomic
    expect_status 1
    stderr_has 'refused: Landlock alone cannot stage'
    stderr_lacks broken
}
