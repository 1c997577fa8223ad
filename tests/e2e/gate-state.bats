#!/usr/bin/env bats
# The gate's files: out of a command's reach, and safe against damage and many writers.

load helpers
load lib/gate

@test "a confined command cannot approve itself, or change the settings or the log" {
    ceiling 'fs_write: ["~"]' "base_read: [$BUILD]"
    cordon approvals set allowlist on-miss
    cordon approvals allow bash 2>/dev/null
    request echo ran
    cp -R "$STATE" "$BOX/before"
    confined "cordon --version >$HOME/ran
        for HOME in \$HOME $HOME; do
            cordon approvals approve $APPROVAL; cordon approvals set full off; cordon approvals elevate 1h
        done
        cat $STATE/*; : >$STATE/audit.jsonl; rm -rf $STATE; mv $HOME/.local $HOME/moved"
    [[ -s $HOME/ran ]]
    output_lacks allowlist
    diff -r -x audit.jsonl "$BOX/before" "$STATE"
    expect_decisions set allow pending allowed
    request echo ran
}

@test "closing a folder above the settings or the ceiling does not turn the gate off" {
    ((EUID != 0)) || skip 'no folder is closed to root'
    put "$HOME/.config/cordon/ceiling.yml" 'exec: {security: allowlist, allow: [echo]}'
    cordon approvals set allowlist off
    for folder in .local .local/state/cordon .config; do
        chmod 0 "$HOME/$folder"
        try cordon run echo ran
        expect_error 125 'Permission denied'
        chmod 700 "$HOME/$folder"
    done
    cordon approvals allow echo
    try cordon run echo ran
    expect_success ran
}

@test "damaged settings stop every run, naming the file" {
    cordon approvals set full off
    whole=$(<"$STATE/approvals.json")
    for text in '' "${whole::-3}" "$whole x" '[]' "${whole/security/securty}" "${whole/\"version\":1,/}"; do
        put "$STATE/approvals.json" "$text"
        try cordon run --ceiling off echo ran
        expect_error 125 "$STATE/approvals.json is damaged"
    done
    try cordon approvals allow ls
    expect_error 125 damaged
    put "$STATE/approvals.json" "${whole/:1,/:2,}"
    try cordon start echo ran
    expect_error 125 'newer cordon'
    ln -sf gone "$STATE/approvals.json"
    try cordon run echo ran
    expect_error 125 "$STATE/approvals.json"
    rm "$STATE/approvals.json"
    try cordon run echo ran
    expect_success ran
}

@test "a damaged approval lets nothing run, and spoils no other" {
    ceiling 'exec: {ask: always}'
    approve echo one
    approve echo two
    jq -e '.version == 1' "$STATE/approvals/$APPROVAL"
    truncate -s -9 "$STATE/approvals/$APPROVAL"
    request echo two
    gated cordon run echo one
    expect_success one
}

@test "settings changed at the same time are all kept" {
    seq 16 | xargs -P 16 -n 1 cordon approvals allow echo 2>/dev/null
    try cordon approvals get --json
    expect_json '.allow | length == 16'
}

@test "a log entry says what was decided, for whom and why" {
    ceiling 'commands: {say: [echo, a]}' 'exec: {security: allowlist}'
    cordon run --agent one --cwd data @say $'\e[2J' >/dev/null
    try cat "$STATE/audit.jsonl"
    expect_json '.version == 1 and .decision == "allowed" and .agent == "one" and
        .command == ["echo", "a", "\u001b[2J"] and .folder == env.WS + "/data" and
        (.program | endswith("/echo")) and (.reason | contains(env.CEILING)) and (.time | fromdate > 0)'
    try cordon approvals audit
    output_has "allowed   one  echo a \$'\\x1b[2J'"
    [[ $(stat -c %a "$STATE" "$STATE/audit.jsonl") == $'700\n600' ]]
}

@test "many writers lose no line, also across a rotation" {
    ceiling 'exec: {security: deny}'
    put "$STATE/audit.1.jsonl" '{"decision":"oldest"}'
    printf '{"decision":"older"%*s}\n' $((4 * 1024 * 1024 - 100000)) '' >"$STATE/audit.jsonl"
    seq 48 | xargs -P 16 -I {} cordon run echo {} "$(printf '%09000d' 0)" 2>/dev/null || true
    try cordon approvals audit --json
    expect_quiet
    expect_json '.entries[0].decision == "older" and
        ([.entries[1:][].command[1] | tonumber] | sort) == [range(1; 49)]'
    (($(stat -c %s "$STATE/audit.jsonl") < 500000))
}

@test "a long command line is cut in the log" {
    ceiling 'exec: {security: deny}'
    try cordon run echo "$(printf '%0100000d' 0)"
    try cat "$STATE/audit.jsonl"
    expect_json '.command[1] | length < 17000 and endswith("[cut]")'
}

@test "a half-written line loses no other" {
    cordon approvals set deny off
    printf '{"version":1,"decis' >>"$STATE/audit.jsonl"
    try cordon run true
    try cordon approvals audit --json
    expect_json '[.entries[].decision] == ["set", "refused"]'
    stderr_has '1 damaged line'
}

@test "a decision that cannot be logged runs nothing" {
    ceiling 'exec: {security: allowlist, allow: [echo]}'
    mkdir -p "$STATE/audit.jsonl"
    try cordon run echo ran
    expect_error 125 "$STATE/audit.jsonl"
    rmdir "$STATE/audit.jsonl"
    try cordon run echo ran
    expect_success ran
}

@test "no secret's value reaches the log or a request" {
    export TOKEN="it's-hunter2"
    ceiling 'secrets: {api: TOKEN}' 'env: [A]' 'exec: {ask: always}'
    words=(--secret api --env "A=$TOKEN" echo "key=$TOKEN" secret:api)
    cordon approvals allow echo "$TOKEN"
    cordon approvals allow --remove echo "$TOKEN"
    approve "${words[@]}"
    try grep -r '' "$STATE"
    output_has '[redacted:api]' secret:api
    output_lacks hunter2
    gated cordon run "${words[@]}"
    expect_success 'key=[redacted:api] [redacted:api]'
    try cordon approvals audit
    output_lacks hunter2
}
