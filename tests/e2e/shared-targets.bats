#!/usr/bin/env bats
# Runs that are granted the same missing path share its placeholder, and the last one removes it.

load helpers

# held_run NAME CODE WORD...: starts these words, which end in `cordon run` and its options. The
# command waits for `release NAME`, and then does CODE.
held_run() {
    background "${@:3}" --read "$OUTSIDE" \
        bash -ec "echo READY; until [[ -e $OUTSIDE/$1 ]]; do sleep 0.02; done; $2"
    wait_for_output READY
    echo "$PID" >"$BOX/$1.pid"
}

release() {
    PID=$(<"$BOX/$1.pid")
    touch "$OUTSIDE/$1"
    finish
}

need_strace() {
    need_tool strace
    need_no_sanitizer 'LeakSanitizer cannot work under strace'
}

@test "the end of one run leaves a target that another run or program is using" {
    local first
    background cordon run --read "$OUTSIDE" --write log.txt --write out --write open.txt \
        bash -c "echo READY; until [[ -e $OUTSIDE/one ]]; do sleep 0.02; done"
    wait_for_output READY
    first=$PID
    background cordon run --read "$OUTSIDE" --write log.txt --write out \
        bash -c "echo READY; until [[ -e $OUTSIDE/two ]]; do sleep 0.02; done; ls out && echo NEW >log.txt"
    wait_for_output READY
    exec 7>>open.txt
    touch "$OUTSIDE/one"
    wait "$first"
    echo MINE >&7
    touch "$OUTSIDE/two"
    finish
    expect_status 0
    expect_file log.txt NEW
    expect_file open.txt MINE
    expect_absent out
}

@test "a run with very many targets keeps another run's, even one that has been used and emptied" {
    local first
    mkdir a{1..100}
    background cordon run --read "$OUTSIDE" --write used --write unused bash -c \
        "touch used/t; rm used/t; echo READY; until [[ -e $OUTSIDE/one ]]; do sleep 0.02; done"
    wait_for_output READY
    first=$PID
    background cordon run --read "$OUTSIDE" --write=a{1..100} --write used --write unused bash -c \
        "echo READY; until [[ -e $OUTSIDE/two ]]; do sleep 0.02; done; echo NEW >used/new"
    wait_for_output READY
    touch "$OUTSIDE/one"
    wait "$first"
    [[ -d unused ]]
    touch "$OUTSIDE/two"
    finish
    expect_status 0
    expect_file used/new NEW
    expect_absent unused
}

@test "unused write targets go when cordon is killed while it removes them" {
    need_tool strace
    mkdir kept
    # The first three calls mark the two targets, and the fourth restores the outer one's mark.
    try strace -qq -o "$BOX/calls" -e trace=utimensat,unlinkat -e inject=utimensat:signal=KILL:error=EIO:when=4 \
        cordon run --write kept --write new/inner true
    expect_status 137
    grep -q 'unlinkat(.*"inner"' "$BOX/calls"
    wait_until not test -e new
    [[ -d kept ]]
}

@test "a kill while they are removed does not take another run's empty output" {
    need_strace
    held_run one true strace -D -o /dev/null -e inject=unlinkat:signal=KILL:error=EIO:when=1 \
        cordon run --write done.flag --write zz
    held_run two 'touch done.flag' cordon run --write done.flag
    release one
    expect_status 137
    release two
    expect_status 0
    # The cleanup process takes zz at once, and ends when nothing is in its way.
    wait_until not test -e zz
    sleep 0.3
    [[ -f done.flag ]]
}

@test "a run that only joined them removes them when it is killed" {
    held_run one true cordon run --write out/a --write o.txt
    held_run two true cordon run --write out/b --write o.txt
    release one
    [[ -d out/b && -f o.txt ]]
    kill -KILL "$(<"$BOX/two.pid")"
    wait_until not test -e out -o -e o.txt
}

@test "a run that starts while another has yet to mark one still joins it" {
    need_strace
    for call in 1 2 3; do
        rm -f "$OUTSIDE"/{one,two}
        background strace -D -o "$BOX/$call" -e trace=utimensat -e "inject=utimensat:delay_enter=200ms:when=$call" \
            cordon run --read "$OUTSIDE" --write n/a bash -c "until [[ -e $OUTSIDE/one ]]; do sleep 0.02; done"
        echo "$PID" >"$BOX/one.pid"
        wait_until test -e "$( ((call == 1)) && echo n || echo n/a)"
        held_run two true cordon run --write n/a
        release one
        [[ -d n/a ]]
        release two
        expect_absent n
    done
}

@test "many runs that come and go at once can all write, and leave only what they wrote" {
    local lane lanes=()
    for lane in 1 2 3 4; do
        for _ in {1..15}; do
            cordon run --write "n/$lane" --write n/deep/er --write o.txt \
                sh -ec "test -f o.txt -a -d n/deep/er; test -w n/$lane" || echo "lane $lane failed"
        done >"$BOX/lane$lane" 2>&1 3>&- &
        lanes+=($!)
    done
    wait "${lanes[@]}"
    try cat "$BOX"/lane?
    expect_output ''
    expect_absent n o.txt
}

@test "they are shared in any number of folders" {
    mkdir d{1..150}
    held_run one true cordon run --write=d{1..150}/out.txt
    held_run two 'for file in d*/out.txt; do echo NEW >$file; done' \
        prlimit --nofile=128: cordon run --write=d{1..150}/out.txt
    release one
    release two
    expect_status 0
    [[ $(cat d*/out.txt | grep -c NEW) == 150 ]]
}

@test "with too few descriptors for that, the run says so, and still removes them" {
    mkdir d{1..150}
    try prlimit --nofile=128 cordon run --write=d{1..150}/out.txt true
    expect_success
    stderr_has 'another run may remove one' 'ulimit -Hn'
    [[ -z $(find d* -name out.txt) ]]
}

@test "one that is another run's workspace stays for it" {
    held_run one true cordon run --write out
    held_run two 'echo NEW >new' env -C out cordon run --write .
    release one
    release two
    expect_status 0
    expect_file out/new NEW
}

@test "a folder whose mode was changed is kept, whoever is last, and the run says so" {
    held_run one true cordon run --write out --write o.txt --write unused
    chmod 700 out o.txt
    held_run two true cordon run --write out --write o.txt --write unused
    release one
    stderr_has "$WS/out stays"
    release two
    [[ $(stat -c %a out) == 700 && $(date -r out +%Y) != 1970 ]]
    expect_absent unused o.txt
    confined --json --write own 'mkdir -p own && chmod 700 own'
    expect_json '.warnings[0] | test("own stays")'
    [[ -d own ]]
}

@test "a program that locks the folder for good holds no run up for long" {
    need_tool /usr/bin/python3
    background /usr/bin/python3 -uc 'import fcntl, os, time
fcntl.lockf(os.open(".", os.O_RDONLY), fcntl.LOCK_SH); print("READY"); time.sleep(500)'
    wait_for_output READY
    confined --write=new{1..300} 'touch new1/f'
    expect_success
    [[ -f new1/f ]]
}
