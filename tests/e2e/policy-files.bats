#!/usr/bin/env bats
# Files as people save them read like clean ones; unclear ones stop the run and say where.

load helpers

CLEAN=$'---\nname: demo\ndescription: A demo.\nfs_read: [./data]\n---\nBody\n\n---\ntimeout: 5\n'

# reads_as_clean: with stdin as its SKILL.md, a skill gets the grant that $CLEAN gives.
reads_as_clean() {
    skill '' 'cat data/in.txt'
    put "$SKILL/SKILL.md"
    try cordon run "$SCRIPT"
    expect_success INPUT
    try cordon explain --json "$SCRIPT"
    expect_json '.grant.timeout == 60 and .dropped == []'
}

# bad_ceiling TEXT EXPECTED...
bad_ceiling() {
    ceiling "$1"
    confined 'echo ran'
    expect_error 125 "${@:2}"
}

@test "front matter: encodings and line ends" {
    printf %s "$CLEAN" | reads_as_clean
    printf '\xef\xbb\xbf%s' "$CLEAN" | reads_as_clean
    printf %s "$CLEAN" | iconv -t UTF-16 | reads_as_clean
    printf '\xef\xbb\xbf%s' "$CLEAN" | iconv -t UTF-16BE | reads_as_clean
    printf %s "${CLEAN//$'\n'/$'\r\n'}" | reads_as_clean
    printf '\n\n%s' "$CLEAN" | reads_as_clean
    printf %s "${CLEAN%%$'\nBody'*}" | reads_as_clean
}

@test "front matter: ways to write a list" {
    mkdir more
    for list in $'\n  - ./data' $'\n- "./data"  # input' ./data './more, ./data' '[data/]'; do
        reads_as_clean <<<"${CLEAN/'[./data]'/$list}"
    done
}

@test "front matter: metadata.cordon as a map or a string" {
    for keys in $'\n    fs_read: [./data]' "'{\"fs_read\": [\"./data\"]}'" $'|\n    fs_read: [./data]'; do
        reads_as_clean <<<"${CLEAN/'fs_read: [./data]'/$'metadata:\n  cordon: '$keys}"
    done
}

@test "front matter: invalid YAML in other keys does not matter" {
    for text in 'Use when: a user asks' '"unclosed' '[a] b' '@mention'; do
        reads_as_clean <<<"${CLEAN/'A demo.'/$text}"
    done
}

@test "front matter: a near miss of a key gets a warning and no grant" {
    for key in fs-read FS_READ; do
        skill "$key: [./data]" 'echo ran; cat data/in.txt'
        try cordon run "$SCRIPT"
        expect_output ran
        stderr_has $key fs_read
    done
}

@test "front matter: an unclear value names the file, line and key" {
    skill 'timeout: soon' 'echo ran'
    try cordon run "$SCRIPT"
    expect_error 125 SKILL.md:4 timeout
}

@test "front matter: one that never closes is refused" {
    skill '' 'echo ran'
    put "$SKILL/SKILL.md" --- 'fs_read: [./data]'
    try cordon run "$SCRIPT"
    expect_error 125 SKILL.md ---
}

@test "front matter: a SKILL.md that is a FIFO is refused, not waited for" {
    skill '' 'echo ran'
    rm "$SKILL/SKILL.md"
    mkfifo "$SKILL/SKILL.md"
    try cordon run --skill "$SKILL" "$SCRIPT"
    expect_error 125 SKILL.md
}

@test "ceiling: spellings of true, false and durations" {
    for case in 'yes true "30" 30' 'ON true 90s 90' '"True" true 5m 300' 'No false 2h 7200' "'off' false none null"; do
        read -r switch network duration seconds <<<"$case"
        ceiling "network: $switch" "timeout: $duration"
        try cordon explain --json
        expect_json ".grant.network == $network and .grant.timeout == $seconds"
    done
}

@test "ceiling: under sandbox:, the rest of the file is ignored" {
    ceiling 'model: x' 'network: true' 'sandbox:' '  enabled: true  # on' '  fs_write: []'
    try cordon explain --json
    expect_json '.grant | .confined and .network == false and .timeout == 60'
}

@test "ceiling: JSON, and UTF-16 with CRLF" {
    ceiling '{"timeout": 7}'
    try cordon explain --json
    expect_json '.grant.timeout == 7'
    printf 'network: no\r\ntimeout: 8' | iconv -t UTF-16 >"$CEILING"
    try cordon explain --json
    expect_json '.grant.timeout == 8'
}

@test "ceiling: an unclear value names the file, line and key" {
    for line in 'timeout: soon' 'timeout: 0' 'timeout: -1' 'fs_read: {a: b}' 'tmp_size: lots' \
        'syscalls: loose' 'mode: maybe' 'trusted: [./relative]' 'deny_syscalls: [no_such_call]'; do
        bad_ceiling $'# limits\n'"$line" ceiling.yml:2 "${line%%:*}"
    done
    bad_ceiling 'syscalls: loose' strict default nested
}

@test "ceiling: an unknown key suggests the nearest" {
    bad_ceiling 'fs_raed: [.]' ceiling.yml:1 fs_raed fs_read
}

@test "ceiling: a duplicate key is refused" {
    bad_ceiling $'network: false\nnetwork: true' ceiling.yml:2 network
}

@test "ceiling: empty, broken, missing and unknown ones are refused" {
    bad_ceiling '' ceiling.yml empty
    bad_ceiling 'fs_read: [.' ceiling.yml
    bad_ceiling 'extends: nothing' nothing
    confined --ceiling ./missing.yml 'echo ran'
    expect_error 125 missing.yml
    confined --ceiling nothing 'echo ran'
    expect_error 125 nothing default
}

@test "ceiling: deep nesting and endless files are refused" {
    bad_ceiling "fs_read: $(printf '[%.0s' {1..5000})" ceiling.yml
    confined --ceiling /dev/zero 'echo ran'
    expect_error 125 /dev/zero
}

@test "control characters from a skill are shown escaped" {
    skill 'fs_read: ["/\e[31mred"]' true
    try cordon run "$SCRIPT"
    stderr_has '[31mred'
    stderr_lacks $'\e'
    try cordon explain "$SCRIPT"
    output_has '[31mred'
    output_lacks $'\e'
}
