#!/usr/bin/env bats
# Landlock alone: real programs, supervision, and what is left afterwards.

load helpers
load lib/landlock-only

teardown() {
    [[ ! -d ~/.local/state ]] || stop_jobs
    leave_box
}

@test "make and gcc build a program" {
    need_tool make gcc
    put out/hello.c '#include <stdio.h>' 'int main(void) { return puts("built") < 0; }'
    confined 'make -sC out hello && out/hello'
    expect_success built
}

@test "git commits, though the system's git settings cannot be read" {
    need_tool git
    mkdir "$BOX/etc" && cp /etc/{passwd,group} "$BOX/etc"
    put "$BOX/etc/gitconfig" '[user]' 'name = System'
    put "$BOX/etc/gitattributes" '* text'
    try unshare --user --map-root-user --mount sh -c 'mount --bind "$BOX/etc" /etc && exec "$@"' sh \
        cordon run --quiet --cwd out sh -ec 'git init -qb main; echo >file; git add file
            git -c user.name=A -c user.email=a@b commit -qm first; git log --format=%s'
    expect_success first
    expect_quiet
}

@test "Python, Node and Ruby use temporary files and start children" {
    need_tool /usr/bin/python3 /usr/bin/node /usr/bin/ruby
    try cordon run /usr/bin/python3 -c 'import asyncio, subprocess, tempfile
asyncio.run(asyncio.sleep(0)); subprocess.run(["echo", "python"], cwd=tempfile.mkdtemp())'
    expect_success python
    try cordon run /usr/bin/node -p \
        'child_process.execSync("echo node", {cwd: fs.mkdtempSync(os.tmpdir() + "/")}) + ""'
    expect_success node
    try cordon run /usr/bin/ruby -rtmpdir -e 'system("echo ruby", chdir: Dir.mktmpdir)'
    expect_success ruby
}

@test "tar unpacks another user's files as the caller's, even for root" {
    tar -cf data/in.tar --owner=7 --group=7 -C data in.txt
    confined 'tar -xf data/in.tar -C out'
    expect_success
    [[ $(stat -c %u out/in.txt) == "$EUID" ]]
}

@test "TMPDIR and HOME are private, and removed whatever was left in them" {
    background cordon run bash -c 'echo FIRST >~/file && echo "$HOME" && exec sleep 50'
    wait_for_output home
    first=$(<"$BOX/$PID.out")
    expect_file "$first/file" FIRST
    confined "bin/probe read $first/file"
    expect_success EACCES
    kill "$PID"
    finish
    confined 'set -e; cd "$TMPDIR"; mkdir -p shut/{a,b} $(printf "d/%.0s" {1..300})
        touch shut/a/file; ln -s '"$OUTSIDE"' shut/out; chmod 0 shut/a shut ~ .'
    expect_success
    is_tidy
    expect_file "$OUTSIDE/file" PRIVATE
}

@test "an unusable TMPDIR is passed over" {
    TMPDIR=$BOX/missing confined 'touch "$TMPDIR/file" && echo "$TMPDIR"'
    expect_success
    expect_absent "${output%/tmp}"
}

@test "a TMPDIR that is full, noexec or in a write grant is passed over" {
    unshare -rm true || skip 'it takes a mount namespace to make one'
    for options in noexec size=4k nr_inodes=2; do
        try unshare -rm sh -c 'mount -t tmpfs -o "$0" none "$TMPDIR" &&
            cordon run sh -c "cp /bin/echo \$TMPDIR && \$TMPDIR/echo ran"' $options
        expect_success ran
    done
    TMPDIR=$WS/out confined 'ls -A out; echo end'
    expect_success end
}

@test "where all scratch space is noexec, the run says so" {
    unshare -rm true || skip 'it takes a mount namespace to make one'
    try unshare -rm sh -c 'for folder in /tmp /var/tmp /dev/shm "$TMPDIR"; do
        mount --rbind "$folder" "$folder" && mount -o remount,bind,noexec "$folder" || exit; done
        "$0" run true' "/proc/self/fd/9" 9<"$(command -v cordon)"
    expect_status 0
    stderr_has "$TMPDIR, which is mounted noexec"
}

# A child in a session of its own, with no parent left, that ignores SIGTERM.
stray() {
    echo "(trap '' TERM; setsid $1 >/dev/null 2>&1 &); until pgrep -fx '$1'; do :; done"
}

@test "the end of the command ends every descendant" {
    sleep=$(sleeper)
    confined "$(stray "$sleep")"
    expect_success
    not is_running "$sleep"
}

@test "the timeout ends every descendant, and no other process" {
    sleep=$(sleeper)
    background sleep 50
    confined --timeout 1 "touch ~/file; $(stray "$sleep"); sleep 50"
    expect_status 124
    [[ $output ]]
    not is_running "$sleep"
    kill -0 "$PID"
    is_tidy
}

@test "a child can save its work in the grace period, after the command itself has ended" {
    put data/child 'trap "sleep 0.2; echo saved >/tmp/work; cp /tmp/work out; exit" TERM; sleep 50 & wait'
    confined --timeout 1 'bash data/child; :'
    expect_status 124
    expect_file out/work saved
    is_tidy
}

@test "what the command leaves running sees no call fail" {
    for _ in 1 2 3 4 5; do
        confined --quiet 'for job in 1 2 3 4; do while :; do : <bin/probe; done & done; sleep 0.05'
        expect_success
        [[ -z $stderr ]]
    done
}

@test "SIGKILL of cordon ends every descendant, and leaves no folder" {
    sleep=$(sleeper)
    background cordon run bash -c "touch ~/file; $(stray "$sleep"); echo ready; sleep 50"
    wait_for_output ready
    kill -KILL "$PID"
    wait_until is_tidy
    not is_running "$sleep"
}

@test "where signals are not fenced, that is said, and the clock is still out of reach" {
    sleep=$(sleeper)
    as_if_abi 5 run bash -c "$(stray "$sleep") >/dev/null
        kill -0 \$PPID && echo reached; kill -KILL \$PPID || kill -STOP \$PPID || echo refused"
    expect_success reached refused
    stderr_has 'metadata, processes, signals'
    not is_running "$sleep"
}

@test "memory and pids are held" {
    confined --memory 200m --pids 20 'sleep 0.1 & wait'
    expect_success
    try cordon run --json --memory 20m perl -e '$_ = "x" x 4e7; sleep 50'
    expect_json '.status == "memory"'
    try cordon run --json --pids 5 sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 50 & done; wait'
    expect_json '.status == "pids"'
    is_tidy
}

@test "a job runs, and kill tidies up after it" {
    start_job 'echo started; await never'
    wait_until job_printed started
    not is_tidy
    cordon kill "$JOB"
    try cordon watch --json "$JOB"
    expect_json '.status == "killed" and .isolation == "landlock"'
    is_tidy
}

@test "on a terminal, /dev/tty and Ctrl-C work, and input cannot be injected" {
    on_terminal 'expect:name?' 'send:Ada\n' 'expect:hello Ada' 'send:\x03' -- cordon run bash -c \
        'bin/probe ioctl 0x5412; stty size; echo name? >/dev/tty; read -r name </dev/tty
        echo "hello $name"; read -r'
    expect_status 130
    output_has EPERM '24 80'
    is_tidy
}

@test "--changes, --trace and the file tools work" {
    confined --json --changes --trace "echo >out/new; cat $OUTSIDE/file"
    expect_json '.changes == [{operation: "created", path: "out/new"}]'
    expect_json '[.denied[].target] == [env.OUTSIDE + "/file"]'
    try refusing clone cordon fs read data/in.txt
    output_has INPUT
    try refusing clone cordon fs read "$OUTSIDE/file"
    expect_error 126
}
