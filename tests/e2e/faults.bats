#!/usr/bin/env bats
# Each system call of set-up fails in turn. Either the command does not run and the error gives the
# cause, or it runs behind every protection that the result claims. `make stress` sets FULL_SIZE, which
# fails every call with several errors, and not only the first from each place in the code.

load helpers
load lib/sessions

setup() {
    enter_box
    need_no_sanitizer "a sanitizer's own system calls would be swept too"
    need_tool /usr/bin/python3
    need_landlock_abi 3
    export TMPDIR=$BOX/tmp LEAK=1
    mkdir "$TMPDIR"
    put out/file OUTPUT
    put undeclared/file PRIVATE
    serve tcp
    PROTECTIONS=(+read:data/in.txt +write:out/file +see:new -write:data/in.txt -read:undeclared/file
        -read:"$OUTSIDE/file" -write:"$OUTSIDE/file" -read:"$HOME/.ssh/key"
        -see:"$OUTSIDE/file"@metadata -connect:"$PORT" -signal:"$PID"@signals -variable:LEAK
        -descriptors -capabilities -gain-privileges -setns -getcpu
        -landlock-layers-below:1@landlock)
    NAMESPACE_PROTECTIONS=(-bounding-set@processes -privileged-init@processes -own-proc@processes)
}

# surveying_skill WRITABLE [KEY...]: it also asks for $OUTSIDE, which no ceiling here allows.
surveying_skill() {
    skill "$(printf '%s\n' "fs_read: [data, $OUTSIDE]" "fs_write: [$1, new, $OUTSIDE]" "${@:2}")" \
        'exec "${0%/*}/survey" "$@"'
    cp "$BUILD/tests/e2e/survey" "$SKILL/scripts/"
}

usual_ceiling() {
    put "$HOME/.config/cordon/ceiling.yml" 'fs_read: [.]' 'fs_write: [out, new, skills]' \
        'deny_syscalls: [getcpu]' 'timeout: 20' "$@"
}

# sweep 'VERB [OPTION...]' ATTEMPT...: see lib/faults.py. Descriptor 9 is one that must not get in.
sweep() {
    local size=(--sample)
    [[ -z ${FULL_SIZE-} ]] || size=(--errors 'EIO,EPERM,ENOMEM,ENOSYS')
    # shellcheck disable=SC2086
    try /usr/bin/python3 -B "$ROOT/tests/e2e/lib/faults.py" "${size[@]}" "${@:2}" -- \
        cordon $1 --json --quiet --keep-fd 3 sh "$SCRIPT" 9<"$OUTSIDE/file"
    expect_success
}

@test "control: without cordon, every attempt succeeds" {
    put out/sub/keep KEPT
    local attempts=("${PROTECTIONS[@]#?}" chmod:"$OUTSIDE/file" bounding-set privileged-init move:out/sub children:9)
    ((EUID == 0)) && attempts+=(own-proc) || attempts=("${attempts[@]/capabilities/setns}")
    mkdir new
    try bash -c 'survey "$@" 3>&1' - "${attempts[@]%@*}" 9<"$OUTSIDE/file"
    expect_success
    [[ $(grep -c '^yes ' <<<"$output") == "${#attempts[@]}" ]] || fail 'expected only successes'
}

@test "a skill with a write grant, globs, guards and a stored gate" {
    mkdir out/config out/local
    ln -s ws/out/config "$HOME/.config"
    ln -s ws/out/local "$HOME/.local"
    ln -s out/sub linked
    put out/sub/.env PRIVATE
    put out/sub/keep KEPT
    put out/sub/hidden PRIVATE
    put data/a.pem PRIVATE
    surveying_skill 'out, skills'
    usual_ceiling 'deny: ["**/.env", "data/*.pem", linked/hidden]' 'protect: [out/sub/keep]'
    cordon approvals set allowlist off
    cordon approvals allow sh
    sweep run "${PROTECTIONS[@]}" "${NAMESPACE_PROTECTIONS[@]}" -read:out/sub/.env -read:data/a.pem \
        -read:out/sub/hidden -write:out/sub/keep -move:out/sub -write:"$SKILL/SKILL.md" \
        -move:"$SKILL" -write:out/config/cordon/ceiling.yml -move:out/config \
        -read:out/local/state/cordon/approvals.json -move:out/local/state
    output_has 'exited with 32 answers and 4 threads'
}

@test "Landlock alone" {
    surveying_skill out
    need_landlock_abi 4
    usual_ceiling 'isolation: landlock'
    local layers=$(($(probe landlock-abi) < 6 ? 2 : 3)) # the grant, the broker, signals
    sweep run "${PROTECTIONS[@]/below:1/below:$layers}" -write:"$SKILL/SKILL.md"
    # A sixth is the init that stood by for namespaces, which a sanitizer's build goes without.
    [[ $output == *'exited with 19 answers and '[56]' threads'* ]]
}

@test "the broker at work" {
    need_landlock_abi 4
    put out/sub/.env PRIVATE
    put out/sub/keep KEPT
    surveying_skill out
    usual_ceiling 'isolation: landlock' 'deny: ["**/.env"]' 'protect: [out/sub/keep]'
    # A call whose answer is lost waits for the timeout.
    FOLLOW_BROKER=1 sweep 'run --timeout 1' +read:data/in.txt +write:out/file +chmod:out/file \
        +create:/tmp/own +loopback -connect:"$PORT" -read:out/sub/.env -write:out/sub/keep \
        -chmod:out/sub/keep -move:out/sub -read:"$OUTSIDE/file" -chmod:"$OUTSIDE/file"
    output_has 'exited with 12 answers'
}

@test "a host list and limits" {
    surveying_skill out 'network: [granted.test]'
    usual_ceiling 'network: [granted.test]' 'pids: 8' 'memory: 8m'
    # Before Linux 6.14, root's processes may be bounded only by a watch, which a brief burst passes.
    if ((EUID != 0)) || printf '%s\n' 6.14 "$(uname -r)" | sort -CV; then PROTECTIONS+=(-children:9@processes); fi
    sweep run "${PROTECTIONS[@]}" "${NAMESPACE_PROTECTIONS[@]}" -megabytes:12
    output_has "memory with $((${#PROTECTIONS[@]} + ${#NAMESPACE_PROTECTIONS[@]})) answers"
}

@test "a staged run" {
    surveying_skill out
    usual_ceiling
    sweep 'run --write-mode staged' "${PROTECTIONS[@]}" "${NAMESPACE_PROTECTIONS[@]}" +create:out/staged
    expect_absent out/staged
    output_has 'exited with 22 answers and 4 threads'
}

@test "a command in a staged session" {
    surveying_skill out
    usual_ceiling
    open_session --write-mode staged
    sweep 'run --session s' "${PROTECTIONS[@]}" "${NAMESPACE_PROTECTIONS[@]}"
    output_has 'exited with 21 answers'
    expect_file out/file OUTPUT
}

@test "a command in a session, with less of a network than that has" {
    surveying_skill out
    usual_ceiling "network: ['localhost:$PORT']"
    open_session
    inside 'exec 3<>/dev/tcp/127.0.0.1/'"$PORT"
    expect_success
    sweep 'run --session s' "${PROTECTIONS[@]}" "${NAMESPACE_PROTECTIONS[@]}"
    output_has 'exited with 21 answers'
}

@test "no fault gets a command past the stored gate" {
    surveying_skill out
    usual_ceiling
    cordon approvals set allowlist off
    cordon approvals allow true
    sweep run -see:/
    output_has 'refused with 0 answers'
}

@test "a command that is stopped just before exec is still timed out" {
    need_tool strace
    # With Landlock alone, only the command's own process installs filters.
    try strace -fo "$BOX/trace" -e trace=seccomp -e inject=seccomp:signal=STOP:when=1 \
        cordon run --quiet --isolation landlock --timeout 0.3 sleep 50
    expect_error 124 'timed out'
    grep -q SIGSTOP "$BOX/trace"
}
