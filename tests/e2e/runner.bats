#!/usr/bin/env bats
# tests/run itself, over a program that prints the results that it is given.

load helpers

totals() {
    put results '#!/bin/sh' "printf '%s\n' ${*@Q}"
    chmod +x results
    try "$ROOT/tests/run" "$BUILD" "$WS/results"
}

@test "a run passes only if a test passed and none failed" {
    totals 'ok 1 one' 'ok 2 two # skip no reason'
    expect_success 'skipped 1: no reason' '1 passed, 0 failed, 1 skipped'
    totals 'ok 1 one' 'not ok 2 two'
    expect_status 1
    totals 'ok 1 one # skip no reason' 'not ok 2 # SKIP two'
    expect_status 1
    output_has '0 passed, 0 failed, 2 skipped' 'no test ran'
}
