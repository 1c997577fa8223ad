#!/usr/bin/env bats
# What cordon's own processes hold and leave, and that `explain` foresees what `run` does.
load helpers
load lib/sessions

# memory_has PID TEXT. Init is not dumpable, so only root can look.
memory_has() {
    /usr/bin/python3 - "$@" <<'PYTHON'
import sys
with open(f"/proc/{sys.argv[1]}/maps") as maps, open(f"/proc/{sys.argv[1]}/mem", "rb", 0) as memory:
    for span, mode, *rest in map(str.split, maps):
        start, end = (int(edge, 16) for edge in span.split("-"))
        if mode.startswith("rw"):
            memory.seek(start)
            if sys.argv[2].encode() in memory.read(end - start):
                sys.exit(0)
sys.exit(1)
PYTHON
}

@test "init holds no variable that the command was not given" {
    ((EUID == 0)) || skip "only root can read init's memory"
    need_no_sanitizer 'its shadow memory is too large to read'
    export UNGRANTED=private-value GRANTED=granted-text
    open_session --env GRANTED
    # The loader copies the last two, so with either of them init is executed anew.
    for variable in OTHER LD_ORIGIN_PATH GLIBC_TUNABLES; do
        for way in --isolation=namespaces --isolation=landlock --session=s; do
            export "$variable=/private-copy"
            background cordon run "$way" --env GRANTED --agent private-word -- bash -c 'echo ready; sleep 50'
            unset "$variable"
            wait_for_output ready
            init=$(pgrep -P "$PID" -x sandbox-init)
            words=$(tr -d '\0' <"/proc/$init/cmdline")
            [[ $variable:$words == OTHER:sandbox-init || $variable:$words == [LG]*:sandbox-init[0-9]* ]]
            memory_has "$init" granted-text
            for text in private-value private-copy private-word; do
                memory_has "$PID" "$text"
                not memory_has "$init" "$text"
            done
            kill "$PID"
            finish
        done
    done
}

@test "a run that starts nothing, or another init than was guessed, leaves no process unreaped" {
    need_landlock_abi 3
    echo 'isolation: landlock' >landlock.yml
    local reaper=(/usr/bin/python3 "$ROOT/tests/e2e/lib/reaper.py")
    [[ $("${reaper[@]}" sh -c 'true & exit 3') == '3 left'* ]]
    [[ $("${reaper[@]}" cordon run --no-such-option true) == '125 alone' ]]
    [[ $("${reaper[@]}" cordon run no-such-program) == '127 alone' ]]
    [[ $("${reaper[@]}" cordon run --help) == '0 alone' ]]
    [[ $("${reaper[@]}" cordon run --ceiling landlock.yml true) == '0 alone' ]]
    open_session
    [[ $("${reaper[@]}" cordon run --session s true) == '0 alone' ]]
    [[ $("${reaper[@]}" cordon run --session none true) == '125 alone' ]]
    [[ $("${reaper[@]}" cordon run true --session s) == '0 alone' ]]
}

@test "a command is in a session as its options say, whatever its bare words suggest" {
    open_session --write . --write-mode staged
    cordon run --deny -- --session s touch shared
    cordon run --deny -- --session s --fail-on-denied touch apart
    inside 'ls shared apart'
    expect_success apart shared
    expect_absent shared apart
    try cordon run --read . sh -c 'test ! -e shared' --session s
    expect_success
}

@test "--keep-fd never hands over a descriptor of cordon's own" {
    for fd in 3 4; do
        run -125 bash -c "cordon run --keep-fd $fd -- true 3>&- 4>&-"
        [[ $output == *"$fd is not an open descriptor"* ]]
    done
    run -0 bash -c 'cordon run --keep-fd 3 -- sh -c "cat <&3" 3<<<held'
    [[ $output == held ]]
}

@test "a traced server serves a client that came before it listened" {
    number=$((20000 + RANDOM % 10000))
    background cordon run --trace --listen "$number" -- /usr/bin/python3 -c "
import socket
server = socket.create_server(('127.0.0.1', $number))
print('listening', flush=True)
while True: server.accept()[0].sendall(b'hi\n')"
    until (: <"/dev/tcp/127.0.0.1/$number") 2>/dev/null; do kill -0 "$PID"; done
    wait_for_output listening
    read -rt 9 greeting <"/dev/tcp/127.0.0.1/$number"
    [[ $greeting == hi ]]
}

@test "a run that is short of descriptors leaves no private folder" {
    need_landlock_abi 3
    need_tool prlimit
    need_no_sanitizer 'it needs descriptors of its own'
    export TMPDIR=$BOX/tmp
    mkdir "$TMPDIR"
    for most in {7..32}; do
        try bash -c 'exec 3>&- 4>&- && exec "$@"' - \
            prlimit --nofile="$most" cordon run --quiet --isolation landlock --write . true
        ((most > 7)) || expect_status 125
        [[ -z $(ls -A "$TMPDIR") ]] || fail "$most descriptors left a folder"
    done
    expect_success
}

# agree STATUS OPTION...: run ends so, and explain says the same, in the same words.
agree() {
    try cordon run --json "${@:2}"
    expect_status "$1"
    export SAID
    SAID=$(jq -r '.error // ""' <<<"$output")
    try cordon explain --json "${@:2}"
    expect_json '(.refusal // "") == env.SAID'
    try cordon explain --can read:data/in.txt "${@:2}"
    expect_status $(($1 != 0))
    output_has "$SAID"
}

@test "explain foresees what a back end cannot hold" {
    put .env PRIVATE
    agree 0 --isolation namespaces --ceiling workspace --write-mode staged true
    agree 125 --isolation landlock --ceiling workspace --write-mode staged true
    agree 125 --isolation landlock --tmp-size 1m true
    agree 0 --listen 8123 true
    agree 125 --listen 8123 --net localhost:8123 true
}

@test "explain foresees a missing program, secret or write target" {
    try cordon explain no-such-program
    stderr_has 'nothing would run' no-such-program
    try cordon explain --secret token=TOKEN true
    expect_success
    stderr_has 'nothing would run' TOKEN
    try cordon explain --strict --secret token=TOKEN true
    expect_success
    agree 125 --secret token=TOKEN true
    TOKEN=long-enough-value agree 0 --secret token=TOKEN true
    ((EUID == 0)) && return
    chmod 555 data
    agree 125 --write data/new true
}

@test "explain foresees a denied working folder and a port that is taken" {
    mkdir sub
    agree 0 --read . --cwd sub true
    agree 125 --read . --deny sub --cwd sub true
    serve tcp
    agree 125 --listen "$PORT" true
}

@test "a slow reader of stderr gets every line" {
    cordon run --write . --changes bash -c 'touch a-long-file-name-{1..4000}' 2>&1 |
        { sleep 1 && cat; } >"$BOX/said"
    [[ $(grep -c ': created ' "$BOX/said") == 4000 ]]
}

@test "explain foresees the gate, and logs nothing" {
    ceiling 'fs_read: [.]' 'exec: {security: allowlist, ask: off, allow: [/usr/bin/true]}'
    try cordon explain --strict /usr/bin/false
    expect_status 126
    expect_absent "$HOME/.local/state"
    agree 0 /usr/bin/true
    agree 126 /usr/bin/false
}

@test "explain foresees a host without namespaces" {
    need_landlock_abi 3
    need_tool unshare
    without_namespaces() {
        unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"' - cordon "$@"
    }
    try without_namespaces explain --json true
    expect_json '.isolation == "landlock" and .refusal == null'
    try without_namespaces explain --json --isolation namespaces true
    expect_json '.refusal | test("cannot create namespaces.*To fix it")'
    try cordon explain --json true
    expect_json '.isolation == "namespaces"'
}

@test "explain makes no target, job or folder of cordon's" {
    before=$(find "$BOX" | sort)
    try cordon explain --write new/deep --write ~ --write-mode staged true
    expect_success
    [[ $(find "$BOX" | sort) == "$before" ]]
}
