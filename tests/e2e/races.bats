#!/usr/bin/env bats
# A granted path that is swapped for a link during the launch yields nothing outside the ceiling.
# `make stress` sets FULL_SIZE, for a swap before every system call and for longer races.

load helpers

setup() {
    enter_box
    need_no_sanitizer "a sanitizer's own system calls would be swept too"
    need_tool /usr/bin/python3
    put bin/survey <"$BUILD/tests/e2e/survey"
    chmod +x bin/survey
}

# swap held|racing SWAPPED OPTION...: see lib/races.py.
swap() {
    try /usr/bin/python3 -B "$ROOT/tests/e2e/lib/races.py" "$1" "$2" -- \
        cordon run --json --keep-fd 3 "${@:3}" bin/survey
    expect_success
}

# declared KEY PATH: asks for PATH under a ceiling that allows the workspace.
declared() {
    ceiling 'fs_write: [.]'
    put "$BOX/declared.yml" "fs: [{path: bin, allow: [list, read, execute]}]" "$1: [$2]"
    DECLARED=(--declare "$BOX/declared.yml")
}

# An early swap is dropped by the policy, a later one is caught, and after the mount it is too late.
expect_every_outcome() {
    output_has dropped: caught: ran:
}

@test "a read grant, swapped at each step" {
    declared fs_read top/leaf
    swap held top/leaf "${DECLARED[@]}"
    expect_every_outcome
}

@test "a write grant and its parent, swapped at each step" {
    declared fs_write top/leaf
    for swapped in top/leaf top; do
        swap held $swapped "${DECLARED[@]}"
        expect_every_outcome
    done
}

@test "a path that the ceiling itself names, swapped at each step" {
    ceiling 'fs_read: [bin]' 'fs_write: [top/leaf]'
    swap held top
    expect_every_outcome
}

@test "the parent of a missing write target, swapped at each step" {
    declared fs_write top/leaf/missing
    swap held top/leaf "${DECLARED[@]}"
    expect_every_outcome
}

@test "a staged folder and a staged file, swapped at each step" {
    for granted in top/leaf top/leaf/file; do
        declared fs_write $granted
        swap held top/leaf "${DECLARED[@]}" --write-mode atomic
        expect_every_outcome
    done
}

@test "with Landlock alone, a granted file and a parent, swapped at each step" {
    need_landlock_abi 3
    declared fs_write top/leaf/file
    for swapped in top/leaf/file top; do
        swap held $swapped "${DECLARED[@]}" --isolation landlock
        expect_every_outcome
    done
}

@test "paths that are swapped all the time" {
    declared fs_read top/leaf
    swap racing top "${DECLARED[@]}"
    declared fs_write top/leaf/missing
    swap racing top/leaf "${DECLARED[@]}"
    declared fs_write top/leaf
    swap racing top/leaf "${DECLARED[@]}"
    swap racing top "${DECLARED[@]}" --write-mode atomic
    need_landlock_abi 3
    swap racing top "${DECLARED[@]}" --isolation landlock
}
