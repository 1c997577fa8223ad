#!/usr/bin/env bats
# explain --can: one answer, the rule behind it, and that the kernel agrees.

load helpers

teardown() {
    [[ -z ${IN_TMP-} ]] || rm -rf "$IN_TMP"
    leave_box
}

# answers STATUS QUESTION TEXT [OPTION...]
answers() {
    try cordon explain --can "$2" "${@:4}"
    expect_status "$1" && output_has "$3"
}

# agrees SEED ROUNDS [OPTION...]: see lib/questions.py.
agrees() {
    need_tool /usr/bin/python3
    try /usr/bin/python3 "$ROOT/tests/e2e/lib/questions.py" "$@"
    expect_success
}

@test "the answer names the deciding rule, or the side that lacks one" {
    ceiling 'fs_write: [.]' 'deny: [data/*.key]' 'protect: [data/in.txt]'
    skill 'fs_write: [./data, ~/.ssh]' true
    answers 0 create:data/new 'yes: granted by fs_write: ./data' "$SCRIPT"
    answers 0 execute:/usr/bin/env '/usr is always readable' "$SCRIPT"
    answers 1 read:data/a.key 'no: it matches deny: data/*.key' "$SCRIPT"
    answers 1 edit:data/in.txt 'matches protect: data/in.txt' "$SCRIPT"
    answers 1 create:new 'the declaration does not ask for it' "$SCRIPT"
    answers 1 'read:~/.ssh/key' 'the ceiling does not allow it' "$SCRIPT"
    answers 1 "read:$OUTSIDE/file" 'neither the declaration nor the ceiling' "$SCRIPT"
    answers 1 "edit:$SKILL/SKILL.md" "the skill's" "$SCRIPT"
    expect_absent data/new
}

@test "what the sandbox brings itself is allowed, and so is everything when unconfined" {
    answers 0 create:/tmp/new 'the sandbox has its own'
    answers 0 edit:/dev/null 'the sandbox has its own'
    answers 1 create:/var/tmp/new 'no: ' --isolation landlock
    answers 0 edit:/dev/null 'yes: ' --isolation landlock
    answers 1 "edit:$OUTSIDE/file" 'no: '
    answers 0 "edit:$OUTSIDE/file" 'not confined' --ceiling off
}

@test "hosts, ports and sockets" {
    answers 0 connect:a.test:443 'granted by network: *.test' --net '*.test'
    answers 1 connect:a.test:22 'not in network' --net '*.test'
    answers 0 connect:203.0.113.7:443 'yes: ' --ceiling agent
    answers 1 connect:10.9.0.7:443 'no: ' --ceiling agent
    answers 0 connect:127.0.0.1:8080 localhost:8080 --net localhost:8080
    serve "$WS/socket"
    answers 1 connect:./socket 'not in unix_sockets'
    answers 0 connect:./socket 'granted by unix_sockets' --unix-socket socket
}

@test "a moved workspace answers under both names, and can break a link" {
    ln -s "$WS/data/in.txt" absolute
    ln -s data/in.txt relative
    answers 0 read:/work/relative 'yes: ' --ceiling container
    answers 1 read:absolute workspace_at --ceiling container
    confined --ceiling container 'cat /work/relative absolute'
    expect_status 1
    expect_output INPUT
}

@test "with a rootfs, the system is the image's" {
    put "$BOX/image/opt/tool" TOOL
    ceiling 'extends: container' "rootfs: $BOX/image"
    answers 0 read:/opt/tool 'it is part of the rootfs'
    answers 1 edit:/opt/tool 'the rootfs is read-only'
    answers 1 read:/usr/bin/env 'no: '
}

@test "a name that a glob passes through is held only if it is a file at the start" {
    ceiling 'fs_write: [.]' 'protect: [.git/hooks/pre-commit]'
    answers 0 create:.git 'yes: '
    confined 'echo one >.git && echo two >>.git'
    expect_success
    answers 1 edit:.git 'passes through'
    answers 1 delete:.git 'passes through'
    confined 'echo three >>.git || rm .git'
    expect_status 1
}

@test "--json carries the answer, and a malformed question is an error" {
    try cordon explain --json --can edit:data/in.txt
    expect_status 1
    expect_json '.allowed == false and (.reason | contains("outside the grant")) and .grant.confined'
    for question in data read: peek:data read,edit:data connect:a.test 'connect:*.test:80'; do
        try cordon explain --can "$question"
        expect_error 125 --can 'connect:HOST:PORT'
    done
}

@test "the kernel agrees on random trees, links, ceilings and declarations" {
    agrees home 12
}

@test "the kernel agrees below /tmp" {
    IN_TMP=$(mktemp -d /tmp/cordon-can.XXXXXX)
    cd "$IN_TMP"
    agrees tmp 8
}

@test "the kernel agrees where Landlock confines alone" {
    need_landlock_abi 3
    agrees alone 8 --isolation landlock
}
