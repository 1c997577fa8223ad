#!/usr/bin/env bats
# What a confined command sees: its arguments, environment, descriptors and folders.

load helpers

teardown() {
    [[ -z ${under_tmp-} ]] || rm -rf "$under_tmp"
    leave_box
}

@test "arguments arrive byte for byte" {
    words=('a b' '' '*' '$HOME' $'x\ny' --timeout -- é $'\xff')
    cordon run printf '%s\0' "${words[@]}" | cmp - <(printf '%s\0' "${words[@]}")
}

@test "options end at the command" {
    try cordon run python3 --version
    expect_success "$(python3 --version)"
}

@test "binary input and output pass through unchanged" {
    head -c 1M /dev/urandom >"$OUTSIDE/noise"
    cordon run cat <"$OUTSIDE/noise" >"$OUTSIDE/copy"
    cmp "$OUTSIDE/noise" "$OUTSIDE/copy"
}

@test "only the listed variables get in" {
    try env -i PATH="$PATH" HOME="$HOME" TOKEN=PRIVATE LANG=C.UTF-8 LC_TIME=C TZ=UTC NO_COLOR=1 \
        cordon run env
    expect_success
    output_has CORDON=1 LANG=C.UTF-8 LC_TIME=C TZ=UTC NO_COLOR=1 TMPDIR=/tmp "PWD=$WS" USER=
    output_lacks TOKEN
}

@test "--env passes or sets a variable" {
    KEPT=yes confined --env KEPT --env 'SET=a=b c' 'echo "$KEPT $SET"'
    expect_success 'yes a=b c'
}

@test "the caller's environment is in no process inside" {
    KEPT=VISIBLE TOKEN=PRIVATE confined --env KEPT 'cat /proc/[0-9]*/environ | tr "\0" "\n"'
    output_has KEPT=VISIBLE
    output_lacks PRIVATE
}

@test "PATH loses the folders that are invisible" {
    mkdir bin
    PATH=$OUTSIDE:$WS/bin:/usr/bin try "$BUILD/cordon" run printenv PATH
    expect_success "$WS/bin:/usr/bin"
}

@test "a descriptor gets in only with --keep-fd" {
    confined 'cat <&7' 7<"$OUTSIDE/file"
    expect_status 1
    stderr_has 'Bad file descriptor'
    confined --keep-fd 7 'cat <&7' 7<"$OUTSIDE/file"
    expect_success PRIVATE
}

@test "none of cordon's own descriptors gets in" {
    confined 'ls /proc/$$/fd; true'
    expect_success 0 1 2
}

@test "closed standard streams do no harm" {
    cordon run --write . bash -c 'echo ran >made' <&- >&- 2>&-
    expect_file made ran
}

@test "the user is the caller, but never root" {
    confined 'id -u; [[ $(id -un) == "$USER" && -O data/in.txt ]]'
    expect_success
    if ((EUID == 0)); then ((output > 0)); else expect_output $EUID; fi
}

@test "/tmp, /dev/shm and HOME are private to one run" {
    files="/tmp/${BOX##*/} /dev/shm/${BOX##*/} ~/note"
    confined "echo x | tee $files >/dev/null; cat $files"
    expect_success x x x
    expect_absent {/tmp,/dev/shm}/"${BOX##*/}" "$HOME/note"
    confined "cat $files"
    expect_status 1
    expect_output ''
}

@test "tmp_size bounds /tmp" {
    confined --tmp-size 1m 'head -c 500K /dev/zero >/tmp/a && echo fits; head -c 1M /dev/zero >/tmp/b'
    expect_status 1
    expect_output fits
    stderr_has 'No space left on device'
}

@test "a granted path under the real home is also under ~" {
    confined --read '~/.ssh' "cat ~/.ssh/key $HOME/.ssh/key"
    expect_success PRIVATE PRIVATE
}

@test "an ungranted working folder exists, empty" {
    ceiling 'fs_read: []'
    confined 'pwd; ls -A'
    expect_success "$WS"
}

@test "--workspace and --cwd choose where the command starts" {
    cd "$OUTSIDE"
    confined --workspace "$WS" 'pwd; cat data/in.txt'
    expect_success "$WS" INPUT
    confined --workspace "$WS" --cwd data 'pwd'
    expect_success "$WS/data"
    confined --workspace "$WS" --cwd ../.ssh 'pwd'
    expect_error 125 ../.ssh
}

@test "a workspace under /tmp keeps its grant" {
    under_tmp=$(mktemp -d /tmp/cordon-box.XXXXXX)
    put "$under_tmp/ws/in" INPUT
    put "$under_tmp/neighbour" PRIVATE
    cd "$under_tmp/ws"
    confined --write out 'cat in ../neighbour; cp in out/copy; echo x >in; echo ok >/tmp/f; cat /tmp/f'
    expect_success INPUT ok
    expect_file out/copy INPUT
    expect_file in INPUT
}

@test "paths may hold spaces, commas and other odd characters" {
    folder=$HOME/'my work, 2:a\b"é'
    put "$folder/in, 1/file" INPUT
    cd "$folder"
    ceiling 'fs_read: ["./in, 1"]' 'fs_write: ["./out, 2"]'
    confined 'cp "in, 1/file" "out, 2/copy"'
    expect_success
    expect_file 'out, 2/copy' INPUT
    unset CORDON_CEILING
    confined --write 'out, 3' 'cp "in, 1/file" "out, 3/copy"'
    expect_file 'out, 3/copy' INPUT
}

@test "a script without a run bit or a shebang runs by its extension" {
    need_tool node ruby perl
    put a.py 'print("py")'
    put a.sh 'echo sh'
    put a.js 'console.log("js")'
    put a.mjs 'import "fs"; console.log("mjs")'
    put a.rb 'puts "rb"'
    put a.pl 'print "pl\n"'
    for extension in py sh js mjs rb pl; do
        try cordon run ./a.$extension
        expect_success $extension
    done
}

@test "a script runs by its shebang, with no run bit or with CRLF" {
    put tool $'#!/usr/bin/env python3\r' $'import sys; print(sys.argv[1])\r'
    try cordon run ./tool first
    expect_success first
    chmod +x tool
    try cordon run ./tool second
    expect_success second
}

@test "an invisible interpreter is reported, and base_read makes it visible" {
    put "$HOME/.pyenv/bin/python3" '#!/bin/sh' 'echo own'
    chmod +x "$HOME/.pyenv/bin/python3"
    PATH=$HOME/.pyenv/bin:$PATH
    skill '' 'print("system")' tool.py
    ceiling 'fs_read: [.]'
    try cordon run "$SCRIPT"
    stderr_has .pyenv base_read
    ceiling 'base_read: [~/.pyenv]'
    try cordon run "$SCRIPT"
    expect_success own
}

@test "a run leaves no file or mount behind" {
    skill $'fs_read: [./data]\nfs_write: [./out/deep, ./report.txt]' 'test -d out/deep -a -f report.txt'
    ceiling 'fs_write: [.]'
    before=$(find "$BOX" | sort)
    try cordon run "$SCRIPT"
    expect_success
    diff <(echo "$before") <(find "$BOX" | sort)
    not grep -F "$BOX" /proc/self/mountinfo
}
