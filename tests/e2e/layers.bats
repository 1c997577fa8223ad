#!/usr/bin/env bats
# scripts/check-layers, on a small source tree of the test's own.
load helpers

setup() {
    enter_box
    need_tool cc
    need_tool nm
    need_tool python3
    put base/low.h 'int low(void);'
    put base/low.c '#include "base/low.h"' 'int low(void) { return 0; }'
    put ipc/high.h 'int high(void);'
    put ipc/high.c '#include "base/low.h"' 'int high(void) { return low(); }'
}

check() {
    for source in */*.c; do
        mkdir -p "build/${source%/*}"
        cc -I. -c -o "build/${source%.c}.o" "$source"
    done
    try "$BATS_TEST_DIRNAME/../../scripts/check-layers" build
}

@test "a folder may include a lower one, and not a higher one" {
    check
    expect_success
    put base/other.c '#include "ipc/high.h"'
    check
    expect_status 1
    stderr_has 'base/other includes ipc/high.h, but may not use ipc/high'
}

@test "a circle of calls is found where no include shows it" {
    put base/other.c '#include "base/low.h"' 'int other(void) { return low(); }'
    check
    expect_success
    put base/low.c 'int other(void);' 'int low(void) { return other(); }'
    check
    expect_status 1
    stderr_has 'circle: '
    stderr_has 'base/low uses other'
}

@test "the monitor may include a worker's header only if it has no code" {
    put worker/task.h 'typedef int Task;'
    put monitor/run.c '#include "worker/task.h"'
    check
    expect_success
    put worker/task.c '#include "worker/task.h"'
    check
    expect_status 1
    stderr_has 'may not use worker/task'
}
