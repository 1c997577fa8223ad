#!/usr/bin/env bats
# The prompt, on a real pseudo-terminal, and approvals for runs that have none.

load helpers
load lib/gate

always_ask() {
    ceiling 'exec: {ask: always}' "$@"
}

@test "the prompt shows the exact words and the grant, and yes runs once" {
    always_ask 'fs_write: [out]' 'timeout: 5m'
    on_terminal 'expect:[y/N] ' 'send:y\n' -- cordon run sh -c 'echo ran >>out/log' $'\e[2K\r' 'a b'
    expect_success
    output_has "sh -c 'echo ran >>out/log' \$'\\x1b[2K\\x0d' 'a b'" "folder   $WS" "$WS/out (write)" \
        'network: false' 'timeout: 5m'
    output_lacks $'\e'
    expect_file out/log ran
    request sh -c 'echo ran >>out/log' $'\e[2K\r' 'a b'
}

@test "anything but yes is a no" {
    always_ask 'fs_write: [.]'
    for answer in '\n' 'yeah\n' '\x04'; do
        on_terminal 'expect:[y/N] ' "send:$answer" -- cordon run touch ran
        expect_status 126
    done
    on_terminal 'expect:[y/N] ' 'send:\x03' -- cordon run touch ran
    expect_status 130
    expect_absent ran
    on_terminal 'expect:[y/N] ' 'send:YES\n' -- cordon start touch ran
    expect_file ran
    expect_decisions refused refused refused allowed
}

@test "Ctrl-C at the prompt leaves no process for another to reap" {
    always_ask
    on_terminal 'expect:[y/N] ' 'send:\x03' -- /usr/bin/python3 "$ROOT/tests/e2e/lib/reaper.py" \
        cordon run true
    output_has '-2 alone'
}

@test "stdin is no answer and reaches the command whole; redirected output holds no prompt" {
    always_ask
    on_terminal 'expect:[y/N] ' 'send:\n' 'expect:[y/N] ' 'send:y\n' -- bash -c \
        'echo y | cordon run cat >first; echo no | cordon run cat >second 2>&1'
    expect_success
    expect_file first
    expect_file second no
}

@test "what was typed before the question is no answer" {
    always_ask
    on_terminal 'send:go\ny\n' 'expect:[y/N] ' 'send:\n' -- bash -c 'read -r; exec cordon run true'
    expect_status 126
}

@test "a run in the background of a terminal is left pending" {
    always_ask
    on_terminal -- bash -mc 'cordon run true & wait $!'
    expect_status 75
}

# meddle CODE COMMAND...: runs CODE while the question about COMMAND is open, then says yes.
meddle() {
    need_python_module pexpect
    try /usr/bin/python3 -c 'import os, pexpect, sys
child = pexpect.spawn("cordon", ["run", *sys.argv[2:]], encoding="utf-8")
child.expect_exact("[y/N] ")
assert os.system(sys.argv[1]) == 0
child.sendline("y")
print(child.read())
sys.exit(child.wait())' "$@"
}

@test "the program that was shown is the one that runs" {
    always_ask
    put real/tool '#!/bin/sh' 'echo judged'
    put other/tool '#!/bin/sh' 'echo swapped'
    chmod +x real/tool other/tool
    ln -s real link
    meddle 'ln -sfn other link' link/tool
    output_has judged
    meddle 'cp other/tool real/tool' real/tool
    expect_status 126
    output_has 'changed while'
}

@test "a pending run is listed, approved, and runs once" {
    always_ask
    request echo $'a\e'
    expect_result '.status == "pending" and .exit_code == 75'
    stderr_has "cordon approvals approve $APPROVAL"
    gated cordon start --json echo $'a\e'
    expect_json ".approval == \"$APPROVAL\" and .job == null"
    try cordon approvals get
    output_has "pending $APPROVAL" "echo \$'a\\x1b'"
    try cordon approvals get --json --agent other
    expect_json '.pending == []'
    try cordon approvals approve --json "$APPROVAL"
    expect_json '.pending == [] and .approved[0].command[0] == "echo"'
    gated cordon start echo $'a\e'
    expect_success $'a\e'
    try cordon approvals approve "$APPROVAL"
    expect_error 125 'has been used'
    request echo $'a\e'
}

@test "an approval is for exactly that command, folder and grant" {
    always_ask 'env: [A]' 'fs_write: [.]'
    approve --env A=1 echo a $'\xff'
    request --env A=1 echo a $'\xfe'
    request --env A=1 echo $'a \xff'
    request --env A=2 echo a $'\xff'
    for option in --cwd=data --workspace=data --timeout=9 --deny=x --agent=other --write-mode=atomic; do
        request $option --env A=1 echo a $'\xff'
    done
    gated cordon run --env A=1 echo a $'\xff'
    expect_status 0
}

@test "an approval does not cover a script that has changed" {
    always_ask
    put run.sh 'echo one'
    approve sh run.sh
    put run.sh 'echo three'
    approve sh run.sh
    gated cordon run sh run.sh
    expect_success three
}

@test "an approval does not outweigh a refusal" {
    always_ask
    approve echo ran
    cordon approvals set deny off
    gated cordon run echo ran
    expect_refused
    cordon approvals set full off
    gated cordon run echo ran
    expect_success ran
}

@test "requests and approvals expire, also when the clock is set back" {
    always_ask
    expire() {
        put "$STATE/approvals/$APPROVAL" "$(jq ".expires_ms += $1" "$STATE/approvals/$APPROVAL")"
    }
    request true
    expire -3600000
    try cordon approvals approve "$APPROVAL"
    expect_error 125 expired
    for shift in -3600000 3600000; do
        approve true
        expire $shift
        request true
    done
    approve true
    expire -1000
    gated cordon run true
    expect_success
}

@test "of many callers that race for an approval, one runs" {
    always_ask
    for _ in 1 2 3; do
        approve echo ran
        gated bash -c 'for _ in {1..16}; do cordon run echo ran & done; wait'
        expect_output ran
    done
    try cordon approvals get --json
    expect_json '(.pending | length) == 1 and .approved == []'
}
