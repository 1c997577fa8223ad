#!/usr/bin/env bats
# What doctor tells the owner of a container.
load helpers

# fix_for CHECK COMMAND...
fix_for() {
    "${@:2}" cordon doctor --json | jq -r ".checks[] | select(.name == \"$1\").fix"
}

@test "the narrowest way to namespaces is given for Docker and for Kubernetes" {
    try fix_for namespaces refusing clone
    output_has 'seccomp=FILE' pivot_root systempaths=unconfined
    output_lacks cap-add hostUsers
    try fix_for namespaces env KUBERNETES_SERVICE_HOST=192.0.2.1 refusing clone
    output_has 'hostUsers: false' 'procMount: Unmasked' pivot_root
    try fix_for namespaces env
    expect_output null
}

@test "Landlock that a filter blocks is not taken for an old kernel" {
    need_landlock_abi 2
    try fix_for landlock refusing landlock
    output_has 'seccomp filter' landlock_create_ruleset
    try fix_for landlock refusing mount
    expect_output null
}
