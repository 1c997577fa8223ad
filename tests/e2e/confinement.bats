#!/usr/bin/env bats
# Each refused with its exact errno, beside a control that gets through.

load helpers

readonly CLONE_NEWUSER=0x10000000 TIOCSTI=0x5412 TIOCLINUX=0x541c TIOCGWINSZ=0x5413
readonly AF_UNIX=1 AF_INET=2 AF_NETLINK=16 AF_PACKET=17 AF_ALG=38 AF_VSOCK=40
readonly SOCK_STREAM=1 SOCK_DGRAM=2 SOCK_SEQPACKET=5

setup() {
    enter_box
    mkdir bin out
    cp "$BUILD/tests/e2e/probe" bin/
    ceiling 'fs_read: [./bin, ./data]' 'fs_write: [./out]'
}

# inside|outside ANSWER ACTION...: the probe, confined or not, gives this answer.
inside() {
    try cordon run bin/probe "${@:2}"
    expect_success "$1"
}

outside() {
    try bin/probe "${@:2}"
    expect_success "$1"
}

# refused ANSWER ACTION...: an action that works outside is refused inside.
refused() {
    inside "$@"
    outside ok "${@:2}"
}

# filtered ANSWER ACTION...: the same, for an action that the kernel itself may also turn down.
filtered() {
    inside "$@"
    [[ $(bin/probe "${@:2}") != "$1" ]] || skip "this host answers $1 to '${*:2}' anyway"
}

@test "files: what is not granted does not exist" {
    put notes.txt PRIVATE
    inside ok read data/in.txt
    refused ENOENT read notes.txt
    refused ENOENT read data/../notes.txt
    refused ENOENT read "$OUTSIDE/file"
    refused ENOENT read "$HOME/.ssh/key"
}

@test "files: a link in a granted folder does not lead out" {
    ln -s in.txt data/near
    ln -s "$OUTSIDE/file" data/far
    inside ok read data/near
    refused ENOENT read data/far
}

@test "files: a read grant cannot be changed" {
    refused EROFS write data/in.txt
    refused EROFS create data/new
    refused EROFS chmod data/in.txt 0600
    refused EROFS truncate data/in.txt
    refused EROFS unlink data/in.txt
}

@test "files: a write grant allows every change" {
    mkdir out/a out/b
    inside ok create out/a/file
    inside ok write out/a/file
    inside ok truncate out/a/file
    inside ok rename out/a/file out/b/file
    inside ok link out/b/file out/a/twin
    inside ok unlink out/b/file
    [[ $(find out -type f) == out/a/twin ]]
}

@test "files: a read-only file cannot be linked or moved into a write grant" {
    refused EXDEV link data/in.txt out/twin
    refused EXDEV rename data/in.txt out/moved
}

@test "files: a write outside the grant fails instead of vanishing" {
    inside ok create /tmp/new
    refused EROFS create new
    refused EROFS create ../new
    inside EROFS create /new
    inside EROFS create /etc/new
}

@test "files: setuid and setgid bits cannot be set" {
    touch out/file
    inside ok chmod out/file 0755
    refused EPERM chmod out/file 04755
    refused EPERM chmod out/file 02755
}

@test "files: /etc holds only its harmless parts" {
    inside ok read /etc/os-release
    [[ -e /etc/shadow ]]
    inside ENOENT read /etc/shadow
    inside ENOENT read /etc/ssl/private
}

@test "network: the host's loopback answers only with network: true" {
    serve tcp
    refused ECONNREFUSED connect-loopback "$PORT"
    ceiling 'network: true'
    inside ok connect-loopback "$PORT"
}

@test "network: the only interface is loopback, and there is no route" {
    confined 'tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d " "; tail -n +2 /proc/net/route'
    expect_success lo
}

@test "network: the host's abstract sockets are out of reach" {
    serve "@$BOX"
    refused ECONNREFUSED connect-unix "@$BOX"
}

@test "network: network: true does not open the host's abstract sockets" {
    need_landlock_abi 6
    serve "@$BOX"
    ceiling 'network: true'
    refused EPERM connect-unix "@$BOX"
}

@test "network: a host socket outside the grant does not exist" {
    serve "$OUTSIDE/socket"
    refused ENOENT connect-unix "$OUTSIDE/socket"
}

@test "network: a host socket in a granted folder does not answer" {
    need_landlock_abi 9
    serve data/socket
    refused EACCES connect-unix data/socket
}

@test "network: only the usual socket families open" {
    inside ok socket $AF_UNIX $SOCK_STREAM
    inside ok socket $AF_INET $SOCK_DGRAM
    inside ok socket $AF_NETLINK $SOCK_DGRAM
    inside EPERM socket $AF_PACKET $SOCK_DGRAM
    filtered EPERM socket $AF_ALG $SOCK_SEQPACKET
    filtered EPERM socket $AF_VSOCK $SOCK_STREAM
}

@test "processes: one outside cannot be seen, signalled or traced" {
    background sleep 50
    refused ESRCH signal "$PID"
    refused ENOENT read "/proc/$PID/cmdline"
    inside ESRCH trace "$PID"
    confined 'bin/probe signal $$'
    expect_success ok
}

@test "processes: PID 1 cannot be traced or read" {
    inside ok read /proc/self/environ
    inside EPERM trace 1
    inside EACCES read /proc/1/environ
    inside EACCES read /proc/1/mem
    confined 'readlink /proc/self/fd/0 /proc/1/fd/{0..63}' </dev/null
    expect_output /dev/null
}

@test "processes: strict also refuses ptrace" {
    inside ok trace-me
    inside EINVAL syscall process_vm_readv
    ceiling 'syscalls: strict'
    inside EPERM trace-me
    inside EPERM syscall process_vm_readv
}

@test "syscalls: the i386 entry point is shut" {
    need_architecture x86_64
    [[ $(bin/probe i386) == ok ]] || skip 'this kernel has no i386 entry point'
    inside ENOSYS i386
}

@test "syscalls: the x32 entry point is shut" {
    need_architecture x86_64
    filtered ENOSYS x32
}

@test "syscalls: keyrings, mounts, bpf, perf and io_uring are refused" {
    inside EFAULT syscall uname
    for call in keyctl add_key mount setns bpf perf_event_open io_uring_setup; do
        filtered EPERM syscall $call
    done
    inside EPERM syscall userfaultfd
}

@test "syscalls: deny_syscalls refuses a call that is otherwise allowed" {
    inside EFAULT syscall uname
    ceiling 'deny_syscalls: [uname]'
    inside EPERM syscall uname
}

@test "namespaces: no new one can be made" {
    inside ok clone 0
    refused EPERM unshare $CLONE_NEWUSER
    refused EPERM clone $CLONE_NEWUSER
    filtered ENOSYS syscall clone3
}

@test "namespaces: syscalls: nested allows one, if both sides say so" {
    try cordon run --syscalls nested bin/probe unshare $CLONE_NEWUSER
    expect_success EPERM
    ceiling 'syscalls: nested'
    try cordon run --syscalls nested bin/probe unshare $CLONE_NEWUSER
    expect_success ok
}

@test "namespaces: all seven differ from the caller's" {
    confined 'readlink /proc/self/ns/{user,mnt,pid,net,ipc,uts,cgroup}'
    expect_success
    ((${#lines[@]} == 7))
    mapfile -t ours < <(readlink /proc/self/ns/{user,mnt,pid,net,ipc,uts,cgroup})
    output_lacks "${ours[@]}"
}

@test "terminal: input cannot be injected" {
    on_terminal -- cordon run bin/probe ioctl $TIOCGWINSZ
    expect_success ok
    # The kernel ignores the upper half of the request, so the filter must too.
    for request in $TIOCSTI $((TIOCSTI | 1 << 32)) $TIOCLINUX; do
        on_terminal -- cordon run bin/probe ioctl "$request"
        expect_success EPERM
        # Off a terminal only the filter says EPERM, whatever the host's own setting.
        inside EPERM ioctl "$request" </dev/null
        outside ENOTTY ioctl "$request" </dev/null
    done
}

@test "/proc: kernel settings are read-only" {
    inside ok read /proc/sys/kernel/hostname
    inside ok write /proc/self/comm
    # The kernel checks a file's mode before its mount, and only root passes that check.
    if ((EUID == 0)); then answer=EROFS; else answer=EACCES; fi
    inside $answer write /proc/sys/kernel/hostname
}

@test "/proc: root can neither change its machine-wide files nor read the private ones" {
    ((EUID == 0)) || skip "only root owns them"
    # shellcheck disable=SC2016
    confined 'for path in /proc/[!0-9]*; do
        [ -L "$path" ] || grep -q " $path ro," /proc/self/mountinfo || echo "$path is writable"
    done'
    expect_success
    inside ok read /proc/meminfo
    outside ok read /proc/vmallocinfo
    inside EACCES read /proc/vmallocinfo
}

@test "/proc: the root link does not lead to the host's files" {
    inside ok read "/proc/self/root$WS/data/in.txt"
    refused ENOENT read "/proc/self/root$OUTSIDE/file"
    refused ENOENT read /proc/self/cwd/../.ssh/key
}

@test "privileges: no capability is left, and none can be gained" {
    confined 'grep -E "^(Cap|NoNewPrivs|Seccomp:)" /proc/self/status | tr -d "\t"'
    expect_success Cap{Inh,Prm,Eff,Bnd,Amb}:0000000000000000 NoNewPrivs:1 Seccomp:2
}
