#!/usr/bin/env bats
# run --trace: what is reported, what is left out, and that following the advice works.

load helpers

teardown() {
    stop_jobs
    leave_box
}

# expect_refusals [OPERATION:TARGET...]: the last result's `denied` is exactly these.
expect_refusals() {
    local IFS=$'\n'
    # shellcheck disable=SC2154
    [[ $(jq -r '.denied[] | "\(.operation):\(.target)"' <<<"$output") == "$*" ]] ||
        fail "expected these refusals: $*"
}

# lines_for WHERE: the lines that the last run's advice says to set there.
lines_for() {
    # shellcheck disable=SC2154
    grep -F "cordon: in $1" <<<"$stderr" | sed 's/^[^,]*, set //'
}

# with_advised_flags WORD...: tries `cordon run` with the flags that the last run advised.
with_advised_flags() {
    local flags
    eval "flags=($(sed -n 's/^cordon: .* pass: //p' <<<"$stderr"))"
    try cordon run --strict "${flags[@]}" "$@"
}

@test "each kind of attempt is reported, from anywhere in the process tree" {
    cp /bin/true "$OUTSIDE/program"
    confined --trace --json "cat ~/.ssh/key; (cd data; sh -c 'ls ../../../outside; : >new')
        env $OUTSIDE/program & wait; echo >>data/in.txt; unlink data/in.txt; cat data/in.txt"
    expect_result '.stdout == "INPUT\n"'
    expect_refusals "read:$HOME/.ssh/key" "list:$OUTSIDE" "create:$WS/data/new" \
        "execute:$OUTSIDE/program" "edit:$WS/data/in.txt" "delete:$WS/data/in.txt"
    expect_absent data/new
}

@test "missing paths, the sandbox's own folders and routine probes are left out" {
    need_tool git node perl /usr/bin/python3
    put ~/.bashrc true
    git init -q ~
    confined --trace "cat missing $OUTSIDE/missing 2>/dev/null; : >/tmp/a; : >~/.b; ls -l >/dev/null
        bash -lc id >/dev/null; python3 -c 'import json, ssl'; node -e 1; perl -MPOSIX -e 1"
    expect_success
    [[ $stderr == 'cordon: only routine probes were refused' ]] || fail 'expected one line'
}

@test "a refused search for libraries is mentioned only after a failure" {
    mkdir ~/.node_modules
    confined --trace --json 'test -d ~/.node_modules; true'
    expect_refusals
    stderr_lacks node_modules
    confined --trace 'test -d ~/.node_modules'
    stderr_has "it looked for libraries or a project in $HOME/.node_modules"
}

@test "the reason says which side lacks it, and nothing is advised that cannot be granted" {
    ceiling 'fs_write: [.]' 'deny: [.env]'
    put .env PRIVATE
    skill 'fs_read: [~/.ssh]' "cat data/in.txt ~/.ssh/key $OUTSIDE/file .env
        echo >>\$CORDON_SKILL_DIR/SKILL.md"
    try cordon run --trace "$SCRIPT"
    stderr_has 'read ./data/in.txt: the declaration does not ask for it' \
        'read ~/.ssh/key: the ceiling does not allow it' \
        "read $OUTSIDE/file: neither the declaration nor the ceiling has it" \
        'read ./.env: it matches deny: .env' "SKILL.md: it is the skill's SKILL.md"
    stderr_lacks fs_write: '--read ./.env' PRIVATE
}

@test "the advised flags make the run work" {
    put "odd 'name'/a b" ODD
    local code="cat $OUTSIDE/file ~/.ssh/key >/dev/null; mkdir -p out.d/a; echo >>odd*/'a b'; :>data/n"
    confined --trace "$code"
    with_advised_flags bash -ec "$code"
    expect_success
    [[ -d out.d/a && -f data/n ]]
}

@test "the advised lines make the run work, and keep what a profile and the skill had" {
    ln -s "$OUTSIDE" linked
    put kept KEPT
    skill 'fs_read: [./kept]' 'cat kept linked/file; : >data/new; : >~/notes/new'
    mkdir ~/notes
    try cordon run --trace --ceiling workspace "$SCRIPT"
    stderr_has 'extends: workspace' $'metadata:\ncordon:     cordon:\n' '      - ./kept'
    ceiling 'extends: workspace' "$(lines_for 'a --ceiling file')"
    skill "$(sed -n 's/^cordon:   //p' <<<"$stderr")" "$(<"$SCRIPT")"
    try cordon run --strict "$SCRIPT"
    expect_success KEPT PRIVATE
    [[ -f data/new && -f ~/notes/new ]]
}

@test "many refusals make a short summary, whose advice covers them all" {
    touch "$OUTSIDE"/{1..300}
    confined --trace --report "$BOX/report" "cat ~/.ssh/key $OUTSIDE/{1..300} 2>/dev/null"
    (($(wc -l <<<"$stderr") < 16)) || fail 'expected a short summary'
    jq -e .denied_truncated "$BOX/report"
    with_advised_flags bash -c "cat ~/.ssh/key $OUTSIDE/{1..300}"
    expect_success PRIVATE
}

@test "a port and a socket of the host are reported, but not the command's own" {
    serve "$WS/socket"
    serve tcp
    need_landlock_abi 9
    local code="probe connect-loopback $PORT; probe connect-unix socket; probe connect-loopback 1"
    confined --trace --json --read "$BUILD" "$code"
    expect_refusals "connect:$WS/socket" "connect:localhost:$PORT" ||
        expect_refusals "connect:localhost:$PORT" "connect:$WS/socket"
    with_advised_flags --read "$BUILD" bash -c "$code"
    expect_success ok ok ECONNREFUSED
}

@test "a link that is pointed elsewhere is followed anew" {
    confined --trace --json "ln -s $WS/data/in.txt /tmp/l; cat /tmp/l; ln -sf $OUTSIDE/file /tmp/l
        cat /tmp/l"
    expect_refusals "read:$OUTSIDE/file"
}

@test "the command sees the same with and without it" {
    local code="cat $OUTSIDE/file $OUTSIDE/none 2>&1; ls /proc/self/fd; env | sort
        grep TracerPid /proc/self/status"
    confined "$code"
    local untraced=$output
    confined --trace "$code"
    expect_success "$untraced"
}

@test "the end of a background job does not disturb a traced shell" {
    need_tool dash
    # shellcheck disable=SC2016
    try cordon run --trace dash -c 'for job in $(seq 300); do : & : &
        for look in 1 2 3 4 5 6 7 8; do test -f data/in.txt || echo disturbed; done; done; wait'
    expect_success ''
}

@test "a failure after an interrupted call is explained" {
    need_tool /usr/bin/python3
    try cordon run --trace --timeout 30 /usr/bin/python3 -c 'import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
os.stat(".")
signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
try:
    while True: os.stat(".")
finally:
    signal.setitimer(signal.ITIMER_REAL, 0)
    os.stat(".")'
    expect_status 1
    stderr_has InterruptedError 'cordon: a signal interrupted'
}

@test "the clock and the output keep going under a flood of calls" {
    confined --trace --json --timeout 0.3 'echo early; while :; do test -e data; done'
    expect_json '.status == "timeout" and .stdout == "early\n"'
}

@test "staged runs, jobs and a moved workspace name the host's paths" {
    put top TOP
    confined --trace --json --write-mode ephemeral --write data ': >data/new; cat data/new; :>>top'
    expect_refusals "edit:$WS/top"
    try cordon start --trace --json cat "$OUTSIDE/file"
    expect_refusals "read:$OUTSIDE/file"
    ceiling 'workspace_at: /work'
    confined --trace --json 'cat /work/top; : >>/work/top'
    expect_refusals "edit:$WS/top"
}

@test "it works where Landlock confines alone" {
    need_landlock_abi 3
    local code="cat data/in.txt $OUTSIDE/file; : >\$TMPDIR/a; : >~/b; : >data/new"
    confined --trace --json --isolation landlock "$code"
    expect_refusals "read:$OUTSIDE/file" "create:$WS/data/new"
}

@test "with a rootfs, the image's files are not refusals" {
    need_tool busybox
    mkdir -p "$BOX/image/bin"
    cp "$(command -v busybox)" "$BOX/image/bin/"
    ldd "$BOX/image/bin/busybox" | grep -o '/[^ ]*' | xargs -r cp --parents -L -t "$BOX/image"
    ln -s busybox "$BOX/image/bin/sh"
    ln -s busybox "$BOX/image/bin/cat"
    ceiling 'extends: container' "rootfs: $BOX/image"
    try cordon run --trace --json sh -c "cat data/in.txt $OUTSIDE/file; env; echo >/bin/new"
    expect_refusals "read:$OUTSIDE/file" create:/bin/new
    try cordon learn sh -c 'cat data/in.txt'
    expect_success fs_read: '- ./data/in.txt'
}

@test "where tracing is not possible, run says so and goes on, and learn refuses" {
    local listening=(cordon learn --ceiling off)
    try "${listening[@]}" cordon run --trace cat data/in.txt
    expect_success
    stderr_has INPUT 'cannot trace the command'
    stderr_lacks 'was refused'
    try "${listening[@]}" cordon learn cat data/in.txt
    expect_status 125
    stderr_has 'only one listener'
    stderr_lacks INPUT
    try cordon run --trace --ceiling off true
    stderr_has 'not confined'
}

@test "a failure on a terminal suggests it, in one line" {
    on_terminal -- cordon run false
    expect_status 1
    [[ $output == 'cordon: '*--trace* && $output != *$'\n'* ]] || fail 'expected one line'
    for options in 'true' '--quiet false' '--ceiling off false'; do
        # shellcheck disable=SC2086
        on_terminal -- cordon run $options
        expect_output ''
    done
    try cordon run false
    expect_quiet
}

@test "a store of credentials comes first, a crowded folder is one entry, and each kind is shown" {
    mkdir -p ~/.npm/{1..20} ~/.claude
    touch ~/.npm/{1..20}/{1..20} ~/.claude/{1..20} ~/.claude/.credentials.json
    mkdir "$BOX"/{1..30} && touch "$BOX"/{1..30}/file
    confined --trace --json "for f in ~/.npm/{1..20}/{1..20} ~/.claude/{1..20} $BOX/{1..30}/file
        do : <\$f; done; : >data/new; cat ~/.ssh/key"
    expect_json '.denied[0] | .target == env.HOME + "/.ssh/key" and .credentials == "SSH keys"'
    expect_json '[.denied[] | select(.count) | [(.target | ltrimstr(env.HOME)), .count]] ==
        [["/.npm", 400], ["/.claude", 20]]'
    [[ $stderr == 'cordon: refused read ~/.ssh/key: '*'credentials (SSH keys)'* ]]
    stderr_has 'refused create ./data/new' "--read '~/.npm' " "--read '~/.claude/20'"
    stderr_lacks "--read '~/.claude' "
}

@test "a full list makes room for another kind of refusal" {
    mkdir "$BOX"/{1..300} && touch "$BOX"/{1..300}/file
    confined --trace --json "for f in $BOX/{1..300}/file; do : <\$f; done; : >data/new; : <~/.ssh/key"
    expect_json '.denied_truncated and ([.denied[0, -1].operation] == ["read", "create"]) and
        .denied[0].credentials != null and (.denied | length) == 256'
}

@test "nothing is advised that covers /, the home folder or a store that was not opened" {
    put ~/.cargo/credentials.toml PRIVATE
    put ~/dotfiles/aws/config PRIVATE
    ln -s dotfiles/aws ~/.aws
    confined --trace "ls / /var $BOX ~/.ssh ~/dotfiles; test -f ~/.cargo/credentials.toml
        : >~/.cargo/lock; : >~/.cargo/last.log; : >~/.ssh/new"
    stderr_has 'no advice for list' 'too wide to grant'
    need_landlock_abi 3
    with_advised_flags bash -c 'ls ~/dotfiles; echo a >~/.cargo/last.log
        cat ~/.cargo/credentials.toml ~/dotfiles/aws/config ~/.ssh/key $0/file' "$OUTSIDE"
    expect_output aws
    expect_file ~/.cargo/last.log a
}

@test "no flag is advised that the chosen ceiling would drop" {
    skill '' "cat data/in.txt $OUTSIDE/file"
    try cordon run --trace --ceiling workspace "$SCRIPT"
    stderr_has "set fs_read: [., $OUTSIDE/file]"
    with_advised_flags --ceiling workspace "$SCRIPT"
    expect_output INPUT
}

@test "a refused system call is reported, stays refused, and names what would allow it" {
    need_tool unshare
    confined --trace --json 'unshare -U true'
    expect_result '.exit_code == 1'
    expect_refusals syscall:unshare
    stderr_has 'syscalls: nested'
    with_advised_flags unshare -U true
    expect_success
    ceiling 'fs_write: [.]' 'deny_syscalls: [uname]'
    confined --trace --json 'chmod u+s data/in.txt; uname'
    expect_json '[.denied[].reason] | any(test("deny_syscalls")) and any(test("in that form"))'
    [[ ! -u data/in.txt ]]
    stderr_lacks pass: nested
}

@test "tracing changes the answer to no system call, and init keeps its filter" {
    need_tool /usr/bin/python3
    # Each of these is refused by some list, and does nothing with arguments of zero.
    local code='import ctypes
libc, names = ctypes.CDLL(None, use_errno=True), ctypes.CDLL("libseccomp.so.2")
for name in """setns mount umount2 chroot fsopen open_tree keyctl bpf io_uring_setup clone3 openat2
        kcmp process_vm_readv vmsplice socket setxattr name_to_handle_at uname sendmmsg""".split():
    ctypes.set_errno(0)
    libc.syscall(names.seccomp_syscall_resolve_name(name.encode()), *[ctypes.c_long(0)] * 6)
    print(name, ctypes.get_errno())
print([line for line in open("/proc/1/status") if line.startswith("Seccomp:")])'
    for keys in 'syscalls: strict' 'syscalls: nested' 'deny_syscalls: [uname]' \
        'deny_syscalls: [sendmsg, uname]'; do
        ceiling "$keys"
        try cordon run /usr/bin/python3 -c "$code"
        output_has 'keyctl 1' 'clone3 38'
        local untraced=$output
        try cordon run --trace /usr/bin/python3 -c "$code"
        expect_success "$untraced"
    done
}

@test "deny_syscalls knows recent calls, and fchmodat2 is traced" {
    need_tool perl
    local code='my $path = "data/in.txt"; print syscall(452, -100, $path, 0600, 0) ? $! + 0 : "ok"'
    [[ $(perl -e "$code") == ok ]] || skip 'this kernel lacks fchmodat2'
    try cordon run --write data perl -e "$code"
    [[ $output != 38 ]] || skip 'this libseccomp lacks fchmodat2'
    expect_success ok
    try cordon run --trace --json perl -e "$code"
    expect_refusals "edit:$WS/data/in.txt"
    ceiling 'fs_write: [.]' 'deny_syscalls: [fchmodat2, mseal, listns, uretprobe]'
    try cordon run perl -e "$code"
    expect_success 1
}

@test "a routine path is named, and advised, only behind a failure" {
    put ~/.profile 'echo PROFILE'
    try cordon run --trace true
    stderr_has 'nothing was refused'
    confined --trace '. ~/.profile; true'
    stderr_lacks 'nothing was refused' pass:
    confined --trace '. ~/.profile'
    stderr_has 'can do without: ~/.profile'
    with_advised_flags bash -c '. ~/.profile'
    expect_success PROFILE
}

@test "without it, a failure on a protected or denied path says which" {
    need_tool git
    ceiling 'extends: workspace'
    put .env PRIVATE
    git init -q -b main && git -c user.name=t -c user.email=t@t commit -q --allow-empty -m t
    git remote add origin "$BOX/none" && git update-ref refs/remotes/origin/topic HEAD
    try cordon run git checkout --track origin/topic
    stderr_has 'tried to change ./.git/config, but it matches protect: .git/config'
    stderr_lacks .env hooks
    confined 'cat ./.env'
    stderr_has 'needed to open ./.env, but it matches deny'
    confined --json 'cat .e*v'
    expect_json '.warnings[0] | contains("./.env")'
    for code in 'git checkout missing' 'cat .env; true' 'cat .environment'; do
        confined "$code"
        stderr_lacks cordon:
    done
}

@test "on random trees, following the advice works and opens no other credentials" {
    need_tool /usr/bin/python3
    need_landlock_abi 3
    /usr/bin/python3 "$ROOT/tests/e2e/lib/advice.py" "$BOX/trees" "${SEED:-1}" \
        "$([[ -n ${FULL_SIZE-} ]] && echo 600 || echo 30)"
}

@test "the hints for a hidden program work, and keep cargo's token out" {
    put ~/.cargo/credentials.toml PRIVATE
    put ~/.rustup/chosen CHOSEN
    put ~/.cargo/bin/rustup '#!/bin/sh' 'cat ~/.rustup/chosen ~/.cargo/credentials.toml'
    put "$BOX/brew/lib/shared" SHARED
    put "$BOX/brew/Cellar/tool/1/bin/tool" '#!/bin/sh' "cat $BOX/brew/lib/shared"
    put ~/.claude/.credentials.json PRIVATE
    put ~/.claude/local/agent '#!/bin/sh' 'echo AGENT; cat ~/.claude/.credentials.json'
    put "$BOX/plain.yml" 'fs_read: [.]' 'toolchains: none'
    for pair in ~/.cargo/bin/rustup=CHOSEN "$BOX/brew/Cellar/tool/1/bin/tool=SHARED" \
        ~/.claude/local/agent=AGENT; do
        chmod +x "${pair%=*}"
        try cordon run --profile "$BOX/plain.yml" "${pair%=*}"
        read -ra flags <<<"${stderr##*or pass }"
        try cordon run --profile "$BOX/plain.yml" "${flags[@]}" "${pair%=*}"
        expect_output "${pair##*=}"
        try cordon run --ceiling "$BOX/plain.yml" "${pair%=*}"
        stderr_has base_read
        stderr_lacks --read
    done
}

@test "a .git file cannot choose what a hint names, and no ceiling is blamed that was not chosen" {
    put .git "gitdir: $HOME/.ssh"
    try cordon run --trace cat "$OUTSIDE/file"
    stderr_has 'git will not work here' "$OUTSIDE/file: it is outside the grant"
    stderr_lacks .ssh ceiling
}
