#!/usr/bin/env bats
# The broker: modes, times and attributes, its own confinement, and runs without it.

load helpers
load lib/landlock-only

@test "modes, times and attributes change inside a write grant, and nowhere else" {
    need_landlock_abi 4
    touch out/file
    ln -s "$OUTSIDE/file" out/far
    before=$(stat -c '%a %y %z' "$OUTSIDE/file" data/in.txt)
    try cordon run /usr/bin/python3 -c 'import os, sys
changes = [lambda file: os.chmod(file, 0o604), lambda file: os.utime(file, (7, 7)),
           lambda file: os.setxattr(file, "user.a", b"b"), lambda file: os.removexattr(file, "user.a")]
def outcome(change, file):
    try: change(file)
    except PermissionError: return "n"
    return "y"
held = [os.open(path, os.O_RDONLY) for path in ("out/file", "data/in.txt")]
for file in "out/file", "data/in.txt", "out/far", "out/../data/in.txt", *held, \
        *[f"/proc/self/fd/{fd}" for fd in held]:
    print("".join(outcome(change, file) for change in changes))
os.utime("out/far", (9, 9), follow_symlinks=False)'
    expect_success yyyy nnnn nnnn nnnn yyyy nnnn yyyy nnnn
    [[ $(stat -c '%a %Y' out/file out/far) == $'604 7\n777 9' ]]
    [[ $(stat -c '%a %y %z' "$OUTSIDE/file" data/in.txt) == "$before" ]]
}

@test "a device that may be written may be touched, and no more" {
    need_landlock_abi 4
    confined 'touch /dev/null && bin/probe chmod /dev/null 0666'
    expect_success EACCES
}

@test "a path that changes during the call changes no mode outside" {
    need_landlock_abi 4
    cp "$BUILD/tests/e2e/flipping" bin/
    touch out/file
    try cordon run bin/flipping chmod out/file data/in.txt
    expect_success 'some some'
    [[ $(stat -c %a out/file) == 700 && $(stat -c %a data/in.txt) != 700 ]]
    bin/flipping chmod out/file data/in.txt
    [[ $(stat -c %a data/in.txt) == 700 ]]
}

@test "System V IPC works among the command's processes, and is removed even if cordon is killed" {
    need_landlock_abi 4
    background cordon run perl -e '$| = 1; $queue = msgget(7, 01600); $memory = shmget(7, 9, 01600);
        fork or msgsnd(msgget(7, 0), pack("l! a*", 1, "sent"), 0), exit;
        msgrcv($queue, $_, 9, 0, 0); $gone = semget(7, 1, 01600); semctl($gone, 0, 0, 0);
        defined semget(7, 1, 0) or defined shmget(7, 9, 03600) or print "made ", $memory + 0, " ",
            unpack("x[l!] a*"), "\n"; sleep 50'
    wait_for_output sent
    id=$(awk '$1 == "made" { print $2 }' "$BOX/$PID.out")
    grep -qE "^ *0 +$id " /proc/sysvipc/shm
    kill -KILL "$PID"
    wait_until is_tidy
    not grep -qE "^ *0 +$id " /proc/sysvipc/shm
}

@test "the broker has no capability, is filtered, and is out of the command's reach" {
    need_landlock_abi 6
    confined 'grep -E "^(Name|CapPrm|NoNewPrivs|Seccomp):" /proc/$PPID/status | tr -d "\t"
        bin/probe signal $PPID; bin/probe trace $PPID'
    expect_success Name:cordon-broker CapPrm:0000000000000000 NoNewPrivs:1 Seccomp:2 EPERM EPERM
}

@test "once the broker is killed its calls fail, and the run says so" {
    need_landlock_abi 4
    mkfifo out/go
    background cordon run bash -c 'exec <>out/go 3>out/told; chmod 600 out/go && echo "$PPID ready"
        read -r; : <data/in.txt || chmod 700 out/go || echo failed >&3'
    wait_for_output ready
    kill -KILL "$(grep -o '^[0-9]* ready' "$BOX/$PID.out" | cut -d' ' -f1)"
    echo >out/go
    finish
    expect_status 125
    expect_file out/told failed
    [[ $(stat -c %a out/go) == 600 ]]
    is_tidy
}

@test "orphans that end, stop and go on are attended to, and spoil no call of another process" {
    need_landlock_abi 4
    put bin/orphans.py 'import os, signal, time' \
        'def orphan(work):' \
        '    if not os.fork():' \
        '        if pid := os.fork(): os.write(told, b"%d" % pid)' \
        '        else: work()' \
        '        os._exit(0)' \
        '    os.wait()' \
        '    return int(os.read(heard, 9))' \
        'def pester():' \
        '    while True:' \
        '        for sent in signal.SIGSTOP, signal.SIGCONT: os.kill(idle, sent); time.sleep(0.0001)' \
        'heard, told = os.pipe()' \
        'idle = orphan(signal.pause)' \
        'busy = orphan(pester)' \
        'wrong = 0' \
        'for _ in range(2000):' \
        '    fd = os.open("data/in.txt", os.O_RDONLY)' \
        '    wrong += fd < 3 or not os.path.samestat(os.fstat(fd), os.stat("data/in.txt"))' \
        '    if fd > 2: os.close(fd)' \
        'for pid in busy, idle:' \
        '    os.kill(pid, signal.SIGKILL)' \
        '    try:' \
        '        while True: os.kill(pid, 0); time.sleep(0.001)' \
        '    except ProcessLookupError: print("reaped")' \
        'print(wrong)'
    confined --timeout 20 --deny '**/.env' '/usr/bin/python3 bin/orphans.py'
    expect_success reaped reaped 0
}

@test "a call that a signal ends before the broker has it gets a warning" {
    need_landlock_abi 4
    need_tool perl
    put bin/timed.pl 'use POSIX; $| = 1; open GO, "<out/go";' \
        'sigaction SIGALRM, POSIX::SigAction->new(sub { print "rang\n" });' \
        'print getppid, " ready\n"; <GO>; alarm 1; print -e "data" ? "found" : "missed"; stat "data"'
    try cordon run perl bin/timed.pl
    output_has found
    stderr_lacks EINTR
    mkfifo out/go
    exec 5<>out/go
    background cordon run perl bin/timed.pl
    wait_for_output ready
    local broker
    read -r broker _ <"$BOX/$PID.out"
    kill -STOP "$broker"
    echo >&5
    wait_for_output rang
    kill -CONT "$broker"
    finish
    expect_status 0
    output_has missed
    stderr_has EINTR
}

@test "without a broker there are no IP sockets, and a host list is refused with the cause" {
    need_landlock_abi 4
    try cordon run bin/probe socket 2 1
    expect_success ok
    as_if_abi 3 run bin/probe socket 2 1
    expect_success EPERM
    alone_ceiling "base_read: [$BUILD]"
    try cordon run --quiet cordon run --net localhost:1 true
    expect_error 125 'host list without its broker' 'already listens'
}

@test "a process that outlives the broker cannot listen to its own calls" {
    need_architecture x86_64
    put bin/listen.py 'import ctypes, os, signal, struct, sys, time' \
        'signal.signal(signal.SIGTERM, signal.SIG_IGN)' \
        'libc, allow = ctypes.CDLL(None), ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))' \
        'libc.prctl(38, 1, 0, 0, 0)' \
        'for _ in range(120):' \
        '    if libc.syscall(317, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow))) >= 0:' \
        '        sys.exit(print("listening"))' \
        '    time.sleep(0.01)' \
        'print("refused")'
    try /usr/bin/python3 bin/listen.py
    expect_success listening
    try cordon run --timeout 0.6 -- bash -c '(trap "" TERM; /usr/bin/python3 bin/listen.py) & wait'
    output_lacks listening
    expect_status 124
}
