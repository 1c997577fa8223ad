#!/usr/bin/env bats
# memory and pids over the whole process tree, and the container profile.

load helpers

setup() {
    enter_box
    put hold.py 'import sys, time' 'held = b"x" * (int(sys.argv[1]) << 20)' 'time.sleep(float(sys.argv[2]))'
}

@test "a command within its limits runs, and the result names the mechanism" {
    try cordon run --json --memory 128m --pids 16 python3 hold.py 32 0.2
    expect_success
    expect_result '(.limits == "cgroup" or .limits == "rlimits") and .peak_memory >= 32 * 1048576'
}

@test "a command over its memory is killed, and cordon says why" {
    try cordon run --json --timeout 20 --memory 64m python3 hold.py 128 50
    expect_status 137
    expect_result '.status == "memory"'
    stderr_has 'memory limit'
}

@test "a brief peak over the limit is killed or reported, never passed over" {
    try cordon run --memory 16m python3 hold.py 24 0
    stderr_has 'memory limit'
}

@test "memory counts all processes together, detached ones too" {
    confined --json --timeout 20 --memory 96m 'for _ in 1 2 3 4; do (setsid python3 hold.py 32 50 &); done; sleep 50'
    expect_json '.status == "memory"'
}

@test "memory that forked processes share counts once" {
    put share.py 'import os, time' 'held = b"x" * (48 << 20)' 'os.fork(); os.fork()' 'time.sleep(0.4)'
    try cordon run --memory 128m python3 share.py
    expect_success
}

@test "files in the private /tmp count as memory" {
    confined --json --timeout 20 --memory 32m 'head -c 64M /dev/zero >/tmp/big; sleep 50'
    expect_json '.status == "memory"'
}

@test "address space that is only reserved does not count" {
    try cordon run --memory 64m python3 -c 'import mmap, time
held = mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, prot=0); time.sleep(0.1)'
    expect_success
}

@test "Node runs under --memory 512m" {
    need_tool node
    try cordon run --memory 512m node -e 'new WebAssembly.Memory({initial: 1})
        setTimeout(() => console.log(Buffer.alloc(1 << 25, 1).length), 100)'
    expect_success 33554432
}

@test "Java runs under --memory 512m" {
    need_tool java javac
    put Hello.java 'class Hello { public static void main(String[] a) { System.out.println(6 * 7); } }'
    try cordon run --memory 512m java Hello.java
    expect_success 42
}

@test "pids bounds processes and threads" {
    put spawn.py <<'PY'
import os, sys, threading, time
for count in range(1, 41):
    if sys.argv[1] == "threads":
        threading.Thread(target=time.sleep, args=[50], daemon=True).start()
    elif os.fork() == 0:
        time.sleep(50)
time.sleep(0.3)
print("all started")
PY
    for kind in processes threads; do
        try cordon run --pids 64 python3 spawn.py $kind
        expect_success 'all started'
        try cordon run --pids 10 python3 spawn.py $kind
        ((status != 0))
        expect_output ''
    done
}

@test "a run that fails at its process limit has the status pids" {
    try cordon run --json --pids 5 sh -c 'for _ in 1 2 3 4 5 6 7 8; do sleep 50 & done; wait'
    expect_result '.status == "pids"'
    stderr_has 'limit of 5'
    try cordon run --json --pids 5 sh -c 'sleep 50 & exit 2'
    expect_json '.status == "exited"'
}

@test "pids counts neither finished processes nor the caller's" {
    for _ in 1 2 3 4 5; do background sleep 50; done
    for profile in default off; do
        confined --ceiling $profile --pids 4 'for _ in {1..50}; do /bin/true; done; echo done'
        expect_success 'done'
        stderr_lacks fork
    done
}

@test "the ceiling's limits clamp a flag, and hold for a job" {
    ceiling 'memory: 48m' 'pids: 20' 'timeout: 20'
    try cordon start --json --memory 1g --pids 500 python3 hold.py 96 50
    expect_result '.status == "memory" and .grant.memory == 48 * 1048576 and .grant.pids == 20'
}

@test "the container profile shows only the workspace, writable, at /work" {
    confined --ceiling container "pwd; cat /work/data/in.txt; echo made >new; ls -d $WS $OUTSIDE 2>/dev/null"
    expect_output /work INPUT
    expect_file new made
    try cordon run --json --ceiling container true
    expect_result '.grant | .pids == 256 and .memory == 1073741824 and .network == false and .timeout == null'
}

@test "under workspace_at, --cwd and a skill's script follow the workspace" {
    try cordon run --ceiling container --cwd data pwd
    expect_success /work/data
    skill 'fs_read: [./data]' 'cat data/in.txt; echo "$CORDON_SKILL_DIR"'
    try cordon run --ceiling container "$SCRIPT"
    expect_success INPUT /work/skills/demo
}
