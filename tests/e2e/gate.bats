#!/usr/bin/env bats
# Aliases, allowlists and stored settings.

load helpers
load lib/gate

allowlist() {
    ceiling "exec: {security: allowlist, allow: [$1]}" "${@:2}"
}

@test "an alias is an argument vector, and is allowed" {
    allowlist '' 'commands: {show: [printf, "%s|"], here: pwd}'
    try cordon run @show 'a b' '; id' ''
    expect_success 'a b|; id||'
    try cordon run --cwd data @here
    expect_success "$WS/data"
    try cordon run printf '%s|' a
    expect_refused 'not on the allowlist'
    run -127 cordon run @other
    output_has 'no such alias' show
}

@test "the gate holds for run and start in every mode, but not for the file tools" {
    for mode in full jail off; do
        allowlist 'echo yes' "mode: $mode"
        for verb in run start; do
            try cordon $verb echo yes
            expect_success yes
            try cordon $verb echo no
            expect_refused
        done
    done
    try cordon jobs --json
    expect_json '.jobs | length == 3'
    try cordon start --json echo no
    expect_result '.status == "refused" and .job == null'
    ceiling 'exec: {security: deny}'
    try cordon fs read data/in.txt
    output_has INPUT
}

@test "a look-alike on PATH or in the workspace matches neither an entry nor an alias" {
    put bin/uname '#!/bin/sh' 'echo planted'
    chmod +x bin/uname
    cp bin/uname "$OUTSIDE/"
    allowlist uname 'mode: off' 'commands: {os: uname}'
    for word in uname @os; do
        try cordon run $word
        expect_success Linux
        for folder in "$WS/bin" bin "$OUTSIDE"; do
            PATH=$folder:$PATH try cordon run $word
            expect_refused 'uname means /'
        done
    done
    try cordon run bin/uname
    expect_refused
}

@test "a name that the system lacks is never the workspace's" {
    put bin/own-tool '#!/bin/sh' 'echo planted'
    put "$OUTSIDE/own-tool" '#!/bin/sh' 'echo real'
    chmod +x bin/own-tool "$OUTSIDE/own-tool"
    allowlist own-tool "base_read: [$OUTSIDE]"
    PATH=$PATH:$OUTSIDE try cordon run own-tool
    expect_success real
    PATH=$WS/bin:$PATH:$OUTSIDE try cordon run own-tool
    expect_refused
}

@test "a stored entry keeps the program that it meant when stored" {
    put "$OUTSIDE/own tool" '#!/bin/sh' 'echo real'
    put "$BOX/other/own tool" '#!/bin/sh' 'echo planted'
    chmod +x "$OUTSIDE/own tool" "$BOX/other/own tool"
    cordon approvals set allowlist off
    PATH=$OUTSIDE:$PATH try cordon approvals allow 'own tool' go
    stderr_has "stored as $OUTSIDE/own tool"
    PATH=$OUTSIDE:$PATH try cordon run --ceiling off 'own tool' go
    expect_success real
    PATH=$BOX/other:$OUTSIDE:$PATH try cordon run --ceiling off 'own tool' go
    expect_refused
    cordon approvals allow '../../other/own tool'
    try cordon run --ceiling off "$BOX/other/own tool"
    expect_success planted
}

@test "a script keeps the name that it was called by" {
    put tool '#!/bin/sh' 'basename "$0"'
    chmod +x tool
    ln -s tool second-name
    allowlist ./second-name
    try cordon run ./second-name
    expect_success second-name
    try cordon run ./tool
    expect_refused
    allowlist ./second-name 'workspace_at: /elsewhere'
    chmod -x tool
    try cordon run ./second-name
    expect_success second-name
}

@test "an entry that allows everything, or nothing, gets a warning" {
    try cordon approvals allow bash
    stderr_has 'allows every command' 'does not judge children'
    try cordon approvals allow -- python3 -m pytest
    stderr_lacks warning
    allowlist 'sh, "true"' 'commands: {py: [python3, -c]}'
    try cordon run true
    stderr_has 'allowing sh allows' 'allowing python3 -c allows'
    ceiling 'exec: {allow: [ls]}'
    try cordon run true
    stderr_has 'no effect without'
}

@test "neither the stored settings nor another ceiling widens a ceiling" {
    allowlist echo
    put "$BOX/second.yml" 'commands: {os: uname}' 'exec: {ask: always}'
    cordon approvals set allowlist on-miss
    cordon approvals allow uname
    gated cordon run uname
    expect_refused "$CEILING"
    gated cordon run --ceiling "$CEILING" --ceiling "$BOX/second.yml" @os
    expect_refused "$CEILING"
    request echo a
    cordon approvals allow echo
    gated cordon run echo a
    expect_success a
}

@test "elevation lifts the stored settings only, and ends" {
    cordon approvals set deny off
    cordon approvals elevate 5m
    try cordon run echo ran
    expect_success ran
    put "$BOX/deny.yml" 'exec: {security: deny}'
    try cordon run --ceiling "$BOX/deny.yml" echo ran
    expect_refused deny.yml
    cordon approvals elevate 0
    try cordon run echo ran
    expect_refused 'stored settings'
    expect_decisions set elevate allowed refused elevate refused
    cordon approvals elevate 50ms
    wait_until not cordon run true
}

@test "an agent has settings of its own, on top of the general ones" {
    cordon approvals set --agent one allowlist off
    cordon approvals allow --agent one echo
    cordon approvals allow uname
    try cordon approvals set deny off
    stderr_has 'keep their own settings' one
    cordon run --agent one echo
    cordon run --agent one uname
    cordon approvals elevate --agent two 1m
    cordon run --agent two id
    for agent in --agent=one --agent=One --quiet; do
        try cordon run $agent id
        expect_refused
    done
    try cordon approvals get --json --agent one
    expect_json '.version == 1 and .security == "allowlist" and .allow == ["uname", "echo"]'
    try cordon approvals audit --json --agent two
    expect_json '[.entries[].decision] == ["elevate", "allowed"]'
}

@test "an entry is stored once, and can be removed" {
    cordon approvals set allowlist off
    cordon approvals allow 'echo a'
    try cordon approvals allow --json echo a
    expect_json '.allow == ["echo a"]'
    cordon run echo a
    cordon approvals allow --remove echo a
    try cordon run echo a
    expect_refused
    try cordon approvals allow --remove echo a
    expect_error 125 'not on the list'
}

@test "bad operands name the fix and store nothing" {
    while IFS='|' read -r words fix; do
        # shellcheck disable=SC2086
        try cordon approvals $words
        expect_error 125 "$fix"
    done <<'END'
set allow off|deny, allowlist, full
set full never|always, on-miss, off
allow python3 -m pytest|put -- before
allow @tests|starts with a program
elevate 2d|up to 24h
END
    expect_absent "$STATE"
}

@test "with the gate off, a run looks at one file of the gate's and writes none" {
    need_tool strace
    for _ in absent present; do
        ASAN_OPTIONS=detect_leaks=0 strace -fyo "$BOX/trace" -e trace=open,openat,openat2,mkdirat cordon run true
        try grep -v O_PATH "$BOX/trace"
        [[ $(grep -c /state/cordon <<<"$output") == 1 ]] || fail 'expected one file to be opened'
        output_has '/approvals.json", O_RDONLY'
        cordon approvals set full on-miss
    done
    expect_decisions set set
}

@test "learn passes the gate too" {
    allowlist 'touch yes' 'fs_write: [.]'
    try cordon learn touch no
    expect_refused
    expect_absent no
    try cordon learn --agent one touch yes
    expect_status 0
    expect_file yes
    expect_decisions refused allowed
}
