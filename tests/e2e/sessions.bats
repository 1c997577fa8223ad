#!/usr/bin/env bats
# What the commands of a session share, what holds each of them, and how a session ends.
# shellcheck disable=SC2016,SC2088,SC2153

load helpers
load lib/sessions

@test "commands share /tmp and the home, with each other alone" {
    open_session
    cordon session open other
    inside 'echo a >/tmp/f; echo b >~/f; echo c >/dev/shm/f'
    expect_success
    expect_quiet
    inside 'cat /tmp/f ~/f /dev/shm/f'
    expect_success a b c
    confined --session other 'cat /tmp/f ~/f /dev/shm/f'
    expect_output ''
}

@test "file tools follow a link to /tmp or the home as a command does" {
    put .env HIDDEN
    open_session --write . --deny .env
    inside 'mkdir /tmp/d; echo one >~/file; ln -s ~/file /tmp/d/link; ln -s /tmp/d folder
        ln -s "$PWD/.env" /tmp/d/env; ln -s /tmp/loop /tmp/loop'
    cordon fs edit --session s --old one --new two folder/link
    cordon fs delete --session s folder/link
    inside 'cat ~/file; ls /tmp/d'
    expect_success two env
    for name in folder/env /tmp/loop; do
        try cordon fs read --session s "$name"
        expect_error 126 refused
    done
}

@test "file tools reach the session's /tmp and home, and no further" {
    put ~/.tool granted
    put ~/.other PRIVATE
    open_session --read ~/.tool
    inside "echo a >/tmp/a; echo b >~/b; ln -s $OUTSIDE/file /tmp/out; ln -s ../../session.json /tmp/up; echo ~"
    local home=$output name
    cordon fs edit --session s --old a --new A /tmp/a
    cordon fs write --session s '~/.config/c' <<<c
    cordon fs delete --session s "$home/b"
    inside 'cat /tmp/a ~/.config/c; test ! -e ~/b'
    expect_success A c
    expect_absent ~/.config/c
    try cordon fs grep --session s A /tmp
    output_has /tmp/a:1
    try cordon fs read --session s '~/.tool'
    output_has granted
    try cordon fs read --session s '~/.other'
    expect_error 125 'does not exist'
    for name in /tmp/out /tmp/up /tmp/../../session.json ~/.other; do
        try cordon fs read --session s "$name"
        expect_error 126 refused
    done
    try cordon fs delete --session s /dev/shm
    expect_error 126 refused
}

@test "a kept home is that of every command and file tool, and outlasts the session" {
    open_session --home kept
    cordon fs write --session s '~/note' <<<NOTE
    inside 'cat ~/note'
    expect_success NOTE
    expect_quiet
    inside --home other true
    expect_error 125 "the home is the session's"
    cordon session close s
    confined --home kept 'cat ~/note'
    expect_success NOTE
}

@test "options and declarations narrow the grant, and nothing widens it" {
    ceiling 'fs_read: [.]' "trusted: [$WS/skills]"
    put notes.txt NOTES
    skill $'fs_read: [./data]\ntrust: core' "cat data/in.txt notes.txt $OUTSIDE/file"
    open_session
    ceiling "fs_read: [., $OUTSIDE]"
    inside --read "$OUTSIDE" "cat notes.txt $OUTSIDE/file"
    expect_output NOTES
    inside --ceiling "$CEILING" "cat notes.txt $OUTSIDE/file"
    expect_output NOTES
    inside --deny notes.txt 'cat notes.txt data/in.txt'
    expect_output INPUT
    try cordon run --session s "$SCRIPT"
    expect_output INPUT
    try cordon explain --session s --can "read:$OUTSIDE/file"
    expect_status 1
    try cordon learn --session s cat data/in.txt
    output_has data
}

@test "a file in the home is saved only by a command that may write it" {
    put ~/.tool old
    put ~/.other old
    open_session --write ~/.tool --write ~/.other
    put nothing.yml '{}'
    inside --declare nothing.yml 'cd && echo planted | tee .other'
    expect_success
    inside 'echo new >~/.draft; mv ~/.draft ~/.tool'
    stderr_has "~/.other is the session's own"
    expect_file ~/.other old
    expect_file ~/.tool new
    put ~/.tool user
    inside 'cat ~/.tool'
    expect_success user
}

@test "a granted path that becomes a link is dropped" {
    open_session --read "$OUTSIDE"
    inside "cat $OUTSIDE/file"
    expect_success PRIVATE
    rm -r "$OUTSIDE"
    ln -s ~/.ssh "$OUTSIDE"
    inside "cat $OUTSIDE/key $HOME/.ssh/key"
    expect_error 1 'has become a link'
}

@test "variables and secrets given at the opening reach each bare command" {
    export TOKEN=very-secret-value
    open_session --env MODE=test --secret TOKEN --write . --write-mode staged
    inside 'echo $MODE ${#TOKEN}; echo $TOKEN >leak'
    expect_success 'test 17'
    try cordon diff --session s
    output_has +++
    output_lacks "$TOKEN"
    TOKEN='' try env -u TOKEN cordon diff --session s
    expect_error 125 'TOKEN is not set'
}

@test "a hidden secret and a rule hold for each command" {
    need_tool curl
    export TOKEN=very-secret-value
    serve tcp
    open_session --net "localhost:$PORT" --secret "TOKEN@localhost:$PORT" --http "GET localhost:$PORT/open"
    inside 'echo "${#TOKEN} ${TOKEN:5:6}"'
    output_has '17 '
    output_lacks secret
    inside --json "curl -s localhost:$PORT/closed"
    expect_json '.denied | length == 1'
}

@test "a confined command cannot join" {
    export XDG_STATE_HOME=$BOX/state
    open_session
    inside 'echo joined >/tmp/f'
    local join="XDG_STATE_HOME=$BOX/state $BUILD/cordon run --session s cat /tmp/f"
    try bash -c "$join"
    expect_success joined
    # With another state folder, the session's is not guarded.
    XDG_STATE_HOME=$BOX/elsewhere confined --read "$BUILD" --write "$BOX/state" --syscalls nested "$join"
    expect_error 125 'cannot reach the holder'
}

@test "a timeout ends one command, and closing ends all" {
    open_session
    keep_busy
    inside --timeout 0.1 'sleep 5'
    expect_status 124
    is_running "$SLEEPER"
    try cordon session close s
    expect_success
    not is_running "$SLEEPER"
    inside true
    expect_error 125 'there is no session s'
    expect_absent ~/.local/state/cordon/sessions/s
}

@test "a command that ends with its session names that as the cause" {
    open_session
    background cordon run --session s sh -c 'echo ready; sleep 50'
    wait_for_output ready
    cordon session close s
    finish
    expect_status 143
    stderr_has 'session s has ended'
    stderr_lacks 'cordon kill'
}

@test "a command whose session is closed during its set-up names that as the cause" {
    need_tool strace
    need_no_sanitizer 'LeakSanitizer cannot work under strace'
    open_session --write . --net localhost:9
    # The monitor is held at its first socket, by which it would reach the holder.
    background strace -D -o "$BOX/trace" -e trace=socket -e inject=socket:signal=STOP:when=1 \
        cordon run --session s touch ran
    wait_until grep -qs 'stopped by SIGSTOP' "$BOX/trace"
    kill "$(holder_pid)"
    wait_until session_has '.sessions[0].status == "closed"'
    kill -CONT "$PID"
    finish
    expect_error 125 'session s ended before the command could start'
    expect_absent ran
}

@test "a session ends when it is idle, but not while a command runs" {
    open_session --idle 1
    inside 'sleep 1.2'
    session_has '.sessions[0].status == "open"'
    wait_until test ! -e ~/.local/state/cordon/sessions/s
}

@test "closing lists what is lost with the home" {
    put ~/.config/tool granted
    open_session --read ~/.config/tool
    inside 'touch ~/report.txt ~/.cache'
    try cordon session close --json s
    expect_json '.discarded == ["~/.cache", "~/report.txt"]'
    stderr_has '~/report.txt'
}

@test "bad requests are refused with their cause" {
    try cordon session open ../s
    expect_error 125 'cannot name a session'
    try cordon session close s
    expect_error 125 'there is no session s'
    try cordon session open --write . --write-mode atomic s
    expect_error 125 'direct, staged or ephemeral'
    open_session
    try cordon session open s
    expect_error 125 'open already'
    inside --write-mode staged true
    expect_error 125 'are direct'
    inside --isolation landlock true
    expect_error 125 'needs namespaces'
    ceiling 'isolation: landlock'
    inside --ceiling "$CEILING" true
    expect_error 125 'needs namespaces'
    inside --workspace data true
    expect_error 125 --workspace
    try cordon diff --session s
    expect_error 125 'no staged changes'
    local record=~/.local/state/cordon/sessions/s/session.json
    sed -i 's/"version":1/"version":99/' "$record"
    inside true
    sed -i 's/"version":99/"version":1/' "$record"
    expect_error 125 'newer cordon'
}

@test "many commands, twenty at once, leave the holder as it was" {
    local count=40 holder before after
    [[ -z ${FULL_SIZE-} ]] || count=1000
    open_staged --idle 1h --net localhost:9
    holder=$(holder_pid)
    footprint() { find "/proc/$holder/fd" | wc -l && grep VmData "/proc/$holder/status" && wc -l <"/proc/$holder/mounts"; }
    inside true
    before=$(footprint)
    # Every other command stands apart from the relay.
    seq "$count" | sed 's/.*/-- sh -c "echo & >file-&; echo & >>\/tmp\/all"/; 1~2s/^/--no-net /' |
        xargs -P 20 -L 1 cordon run --session s
    after=$(footprint)
    [[ $after == "$before" ]] || fail "from $before to $after"
    inside 'cat file-* | wc -l; wc -l </tmp/all'
    expect_success "$count" "$count"
    try cordon commit --session s
    stderr_has "$count created"
}
