#!/usr/bin/env bats
# Landlock alone: each denied beside a control, and the grants that it must refuse.

load helpers
load lib/landlock-only

readonly AF_UNIX=1 CLONE_NEWUSER=0x10000000

# inside ANSWER ACTION...: the confined probe gives this answer.
inside() {
    try cordon run bin/probe "${@:2}"
    expect_success "$1"
}

# denied ANSWER ACTION...: and unconfined it succeeds.
denied() {
    inside "$@"
    try bin/probe "${@:2}"
    expect_success ok
}

# refused TEXT OPTION...: the command does not run, and nothing is left behind.
refused() {
    confined "${@:2}" 'echo ran'
    expect_error 125 'Landlock alone cannot' "$1" && is_tidy
}

@test "the result and one line name what is weaker, and --strict does not accept it" {
    try cordon run --json true
    expect_result '.isolation == "landlock" and .unenforced[:2] == ["metadata", "processes"]'
    try cordon run true
    expect_error 0 'confine alone; not enforced: metadata, processes'
    try cordon run --quiet true
    expect_quiet
    confined --strict 'touch out/ran'
    expect_error 125 --strict metadata
    expect_absent out/ran
    is_tidy
}

@test "files: only granted contents can be read" {
    ln -s "$OUTSIDE/file" data/far
    inside ok read data/in.txt
    inside ok read /etc/os-release
    for path in "$OUTSIDE/file" "$HOME/.ssh/key" data/far "/proc/self/root$OUTSIDE/file" .; do
        denied EACCES read "$path"
    done
}

@test "files: only a write grant can be changed" {
    mkdir out/a
    inside ok create out/new
    inside ok rename out/new out/a/new
    denied EXDEV link data/in.txt out/twin
    denied EACCES write data/in.txt
    denied EACCES create data/new
    denied EACCES create "$TMPDIR/new"
    denied EACCES truncate "$OUTSIDE/file"
    denied EACCES rename data/in.txt out/moved
    denied EACCES unlink "$OUTSIDE/file"
    denied EPERM chmod out/moved 04755
}

@test "files: operations are told apart" {
    alone_ceiling 'fs: [{path: ./bin, allow: [read, execute]}, {path: ./data, allow: [read, edit]}]'
    inside ok write data/in.txt
    denied EACCES read data
    denied EACCES create data/new
    denied EACCES unlink data/in.txt
}

@test "files: a grant of / leaves out /tmp, /dev and the state folder" {
    alone_ceiling 'fs_read: [/]'
    cordon approvals allow ls
    inside ok read "$OUTSIDE/file"
    denied EACCES read "$HOME/.local/state/cordon/approvals.json"
    for folder in /tmp /dev/shm; do
        file=$(mktemp -p $folder)
        answer=$(cordon run --trace bin/probe read "$file"; cordon run bin/probe read "$file")
        rm "$file"
        [[ $answer =~ ^E(ACCES|NOENT).E(ACCES|NOENT)$ ]]
    done
}

@test "files: a granted path under the home folder is linked into HOME" {
    alone_ceiling 'fs_read: [~/.gitconfig]'
    put ~/.gitconfig MINE
    confined 'cat ~/.gitconfig; ls -A ~'
    expect_success MINE .gitconfig
}

@test "network: the host's loopback does not answer, unless the network is granted" {
    need_landlock_abi 4
    serve tcp
    denied ECONNREFUSED connect-loopback "$PORT"
    alone_ceiling 'network: true'
    inside ok connect-loopback "$PORT"
}

@test "network: the host's Unix sockets do not answer" {
    alone_ceiling 'fs_write: [.]' 'network: true'
    if (($(probe landlock-abi) >= 9)); then by_path=EACCES; else by_path=ECONNREFUSED; fi
    local abstract=ECONNREFUSED
    (($(probe landlock-abi) >= 4)) || by_path=EPERM abstract=EPERM
    serve "$OUTSIDE/socket"
    serve out/socket
    serve "@$BOX"
    denied $by_path connect-unix "$OUTSIDE/socket"
    denied $by_path connect-unix out/socket
    denied "$abstract" connect-unix "@$BOX"
}

@test "network: unix_sockets opens one socket" {
    need_landlock_abi 9
    serve "$OUTSIDE/granted"
    serve "$OUTSIDE/other"
    alone_ceiling "unix_sockets: [$OUTSIDE/granted]"
    inside ok connect-unix "$OUTSIDE/granted"
    denied EACCES connect-unix "$OUTSIDE/other"
}

@test "network: an older kernel gets no Unix sockets that could send to any name" {
    as_if_abi 6 run bin/probe socket $AF_UNIX 2
    expect_success EPERM
    as_if_abi 6 run perl -e 'print socketpair(A, B, 1, $_, 0) ? "ok" : "no" for 1, 2, 3'
    expect_success oknono
    serve "$OUTSIDE/socket"
    serve "$OUTSIDE/other"
    alone_ceiling "unix_sockets: [$OUTSIDE/socket]" 'fs_read: [./bin]'
    as_if_abi 6 run bash -c "bin/probe connect-unix $OUTSIDE/socket; bin/probe connect-unix $OUTSIDE/other"
    expect_success ok ECONNREFUSED
    as_if_abi 3 run true
    expect_error 125 'one Unix socket from another'
}

@test "processes: one outside is visible, but cannot be read, traced or limited" {
    background sleep 50
    inside ok read "/proc/$PID/cmdline"
    denied EACCES read "/proc/$PID/environ"
    inside EPERM trace "$PID"
    inside ok trace-me
    confined "prlimit --pid $PID --core=0"
    expect_status 1
    prlimit --pid "$PID" --core=0
    confined 'bin/probe read /proc/$PPID/environ'
    expect_success EACCES
}

@test "processes: one outside cannot be signalled" {
    need_landlock_abi 6
    background sleep 50
    denied EPERM signal "$PID"
    confined 'bin/probe signal $$; bin/probe signal $PPID'
    expect_success ok EPERM
}

@test "the host's System V IPC, namespaces and capabilities are out of reach" {
    local ask='print shmread($ARGV[0], $_, 0, 1) ? "read" : "refused"' id answers
    id=$(perl -e 'print shmget(0, 1, 0600) + 0')
    answers=$(perl -e "$ask" "$id"; cordon run perl -e "$ask" "$id"; as_if_abi 3 run perl -e "$ask" "$id"; printf %s "$output")
    ipcrm -m "$id"
    [[ $answers == readrefusedrefused ]]
    denied EPERM unshare $CLONE_NEWUSER
    confined 'grep -E "^(Cap(Prm|Eff|Amb)|NoNewPrivs|Seccomp:)" /proc/self/status | tr -d "\t"'
    expect_success Cap{Prm,Eff,Amb}:0000000000000000 NoNewPrivs:1 Seccomp:2
}

@test "syscalls: nested allows no namespace, and says so" {
    alone_ceiling 'syscalls: nested'
    try cordon run --syscalls nested bin/probe unshare $CLONE_NEWUSER
    expect_success EPERM
    stderr_has 'nested acts as default'
}

# The same, on a kernel that is too old for a broker.
refused_without_broker() {
    as_if_abi 3 run "${@:2}" echo ran
    expect_error 125 'Landlock alone cannot' "$1" 'without its broker' && is_tidy
}

@test "refused: what takes a mount or a network of its own" {
    confined 'echo ran'
    expect_success ran
    refused 'stage writes' --write-mode atomic
    refused tmp_size --tmp-size 1m
    alone_ceiling 'network: [localhost:1]'
    as_if_abi 3 run true
    expect_error 125 'host list without its broker'
    alone_ceiling 'listen: [8080]'
    as_if_abi 3 run true
    expect_error 125 'publish a port without its broker'
    alone_ceiling 'workspace_at: /work'
    refused workspace_at
    put "$BOX/image/usr/bin/bash" '#!/usr/bin/bash'
    alone_ceiling "rootfs: $BOX/image"
    refused rootfs
}

@test "refused without a broker: a glob, but only if it matches what it would have to hold back" {
    as_if_abi 3 run --deny '**/.env' --protect data/in.txt echo ran
    expect_success ran
    refused_without_broker 'matches deny' --deny data/in.txt
    touch out/kept
    refused_without_broker 'matches protect' --protect out/kept
}

@test "refused without a broker: a write grant that holds a ceiling, a link to one, or a SKILL.md" {
    put limits.yml 'isolation: landlock' 'fs_write: [.]'
    refused_without_broker 'a ceiling file' --ceiling ./limits.yml
    alone_ceiling 'fs_write: [.]'
    ln -s "$CEILING" link.yml
    refused_without_broker 'from being moved' --ceiling ./link.yml
    skill 'fs_write: [.]' 'echo ran'
    refused_without_broker "the skill's" --skill "$SKILL"
    refused_without_broker SKILL.md --skill "$SKILL" --workspace "$SKILL"
    skill 'fs_write: [./out]' 'echo ran'
    as_if_abi 3 run "$SCRIPT"
    expect_success ran
}

@test "refused without a broker: a write grant that holds one of cordon's folders, even a missing one" {
    alone_ceiling 'fs_write: [~/.config]'
    refused_without_broker 'config folder'
    alone_ceiling 'fs_write: [~/.local]'
    refused_without_broker 'state folder'
    alone_ceiling 'fs_write: [.]' "trusted: [$WS/trusted]"
    refused_without_broker 'trusted folder'
}

@test "a command cannot approve itself at the gate" {
    alone_ceiling 'fs_read: ["~"]' "base_read: [$BUILD]" \
        'exec: {security: allowlist, ask: on-miss, allow: [env]}'
    try setsid --wait cordon run --json true
    id=$(jq -er .approval <<<"$output")
    try cordon run env "HOME=$HOME" cordon approvals approve "$id"
    expect_error 125 "no request $id"
    try cordon run env probe write "$HOME/.local/state/cordon/approvals/$id"
    expect_success EACCES
    try setsid --wait cordon run true
    expect_status 75
    cordon approvals approve "$id"
    try setsid --wait cordon run true
    expect_success
}

@test "without a broker, changing the mode of cordon's files stops later runs, and never widens them" {
    ((EUID)) || skip 'modes do not stop root'
    mkdir -p ~/.config/cordon
    mv "$CEILING" ~/.config/cordon/ceiling.yml
    unset CORDON_CEILING
    cordon approvals set allowlist off
    cordon approvals allow chmod
    for path in ~/.config{,/cordon{,/ceiling.yml}} ~/.local/state{,/cordon{,/approvals.json}}; do
        as_if_abi 3 run chmod 0 "$path"
        expect_success
        CORDON=1 try cordon run true
        expect_error 125 'Permission denied'
        chmod 700 "$path"
    done
}
