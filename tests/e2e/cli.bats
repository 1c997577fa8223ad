#!/usr/bin/env bats
# Help, usage errors, explain and doctor.

load helpers

@test "--version and --help print to stdout" {
    try cordon --version
    expect_success
    [[ $output =~ ^cordon\ [0-9]+\.[0-9]+ ]]
    try cordon --help
    expect_success
    output_has run explain doctor
    for command in run explain doctor; do
        try cordon $command --help
        expect_success
        output_has "cordon $command"
    done
}

@test "a usage error is 125 and names the cause" {
    try cordon frobnicate
    expect_error 125 frobnicate
    try cordon run
    expect_error 125 COMMAND
    try cordon run --no-such-flag true
    expect_error 125 --no-such-flag
    try cordon run --timeout
    expect_error 125 --timeout
    try cordon run --timeout soon true
    expect_error 125 timeout soon
    try cordon run --workspace nowhere true
    expect_error 125 nowhere
    try cordon run --keep-fd 77 true
    expect_error 125 77
}

@test "output that cannot be written is an error" {
    try bash -c 'cordon explain --json >/dev/full'
    expect_error 125 'No space left'
}

@test "explain shows what was asked, allowed and granted, and why" {
    ceiling 'fs_read: [./data]' 'timeout: 20'
    skill $'fs_read: [./data, ~/.ssh]\nnetwork: true' true
    try cordon explain "$SCRIPT"
    expect_success
    output=${output,,}
    output_has asked allowed granted ./data .ssh network 'outside the ceiling'
}

@test "explain --json gives the grant and the drops" {
    ceiling 'fs_read: [./data]' 'fs_write: [./out]' 'timeout: 20'
    skill $'fs_read: [./data, ~/.ssh]\nfs_write: [./out]\nnetwork: true\ntimeout: 10' true
    try cordon explain --json "$SCRIPT"
    expect_success
    expect_json '.version == 1 and (.grant | .confined and .network == false and .timeout == 10)'
    expect_json '.grant.fs[] | select(.path == env.WS + "/data") | .allow == ["list", "read", "execute"]'
    expect_json '.grant.fs[] | select(.path == env.WS + "/out") | .allow | length == 6'
    expect_json '[.dropped[].key] | sort == ["fs_read", "network"]'
    expect_json 'any(.dropped[]; .value == "~/.ssh" and .reason == "outside the ceiling")'
}

@test "explain --json is valid UTF-8 whatever a name holds" {
    mkdir $'bad\xff"\n'
    try cordon explain --json --write $'bad\xff"\n'
    expect_json 'any(.grant.fs[]; .path | contains("bad"))'
    iconv -f UTF-8 -t UTF-8 <<<"$output"
}

@test "explain runs and creates nothing" {
    before=$(find "$BOX")
    try cordon explain --write out touch out/made
    expect_success
    [[ $(find "$BOX") == "$before" ]]
}

@test "the time limit depends on who asks" {
    try cordon explain --json true
    expect_json '.grant.timeout == null'
    skill 'timeout: 5m' true
    try cordon explain --json "$SCRIPT"
    expect_json '.grant.timeout == 60'
    try cordon explain --json --timeout 10m "$SCRIPT"
    expect_json '.grant.timeout == 600'
}

@test "doctor reports on each mechanism" {
    try cordon doctor
    expect_success
    output=${output,,}
    output_has namespace landlock seccomp
    try cordon doctor --json
    expect_json '.version == 1'
}
