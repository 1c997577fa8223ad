# Loaded by every .bats file. A file that needs its own setup or teardown calls enter_box or
# leave_box from it.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${CORDON_BUILD:-$ROOT/build}

load lib/box
load lib/expect
load lib/needs
load lib/processes
load lib/results

export ROOT BUILD

setup() {
    enter_box
}

teardown() {
    leave_box
}
