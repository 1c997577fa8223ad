#!/usr/bin/env bats
# Background jobs: start, watch, logs, jobs, kill and prune.

load helpers

teardown() {
    stop_jobs
    leave_box
}

# monitor_of COMMAND: prints the pid of the cordon that monitors this running command.
monitor_of() {
    local init
    read -r init < <(ps -o ppid= -p "$(pgrep -fx "$1")")
    ps -o ppid= -p "$init" | tr -d ' '
}

@test "a job that ends within the wait gives its merged output and its status" {
    try cordon start bash -c 'echo one; echo two >&2; echo three; exit 3'
    expect_status 3
    expect_output one two three
    try cordon start --json echo hello
    expect_result '.status == "exited" and .output == "hello\n" and .command == ["echo", "hello"]'
}

@test "a wait that runs out names the job and kills nothing" {
    try cordon start --wait 0.1 bash -c 'until [[ -e go ]]; do sleep 0.02; done; echo finished'
    expect_status 75
    job=$(cordon jobs --json | jq -r '.jobs[0].job')
    output_has 'STILL RUNNING' "$job"
    touch go
    try cordon watch "$job"
    expect_success finished
}

@test "watch prints only what is new, and logs prints everything" {
    start_job 'await first; echo one; await second; echo two; exit 4'
    expect_result '.status == "running"'
    touch first
    wait_until job_printed one
    try cordon watch --json --wait 0 "$JOB"
    expect_status 75
    expect_json '.output == "one\n"'
    touch second
    try cordon watch "$JOB"
    expect_status 4
    expect_output two
    try cordon watch "$JOB"
    expect_output ''
    try cordon logs "$JOB"
    expect_success one two
}

@test "watch holds back half a character, and puts STILL RUNNING on a line of its own" {
    start_job 'await first; printf "a\303"; await second; printf "\251"'
    touch first
    wait_until job_printed a
    try cordon watch --wait 0 "$JOB"
    [[ $output == $'a\nSTILL RUNNING'* ]]
    touch second
    try cordon watch --json "$JOB"
    expect_json '.output == "é"'
}

@test "watch does not read what it will not show" {
    start_job --max-output 100 'await go; seq 100'
    touch go
    cordon logs --follow "$JOB"
    truncate -s 1T "$JOB_FOLDER/output"
    echo last >>"$JOB_FOLDER/output"
    try cordon watch --json "$JOB"
    expect_result '.output_truncated and (.output | startswith("1\n2\n") and endswith("last\n"))'
}

@test "output that could not be shown is still new" {
    start_job 'await go; echo precious'
    touch go
    try bash -c 'cordon watch "$JOB" >/dev/full'
    expect_error 125 'No space left'
    try cordon watch "$JOB"
    expect_success precious
}

@test "logs --follow prints output as it comes and ends with the job" {
    start_job 'echo one; await first; echo two; await second; echo three'
    background cordon logs --follow "$JOB"
    wait_for_output one
    touch first
    wait_for_output two
    touch second
    finish
    expect_success one two three
}

@test "jobs lists each job, oldest first" {
    try cordon jobs --json
    expect_json '. == {version: 1, jobs: []}'
    cordon start echo $'odd\e[31m'
    start_job 'await never'
    try cordon jobs --json
    expect_json '[.jobs[].status] == ["exited", "running"] and .jobs[1].job == env.JOB
        and .jobs[0].command[0] == "echo" and .jobs[1].duration_ms >= 0'
    try cordon jobs
    output_has "$JOB" running 'exited 0'
    output_lacks $'\e'
}

@test "kill lets handlers finish, and ends the whole tree" {
    hidden=$(sleeper)
    start_job "trap 'echo tidied; exit' TERM; setsid $hidden & wait"
    wait_until is_running "$hidden"
    cordon kill "$JOB"
    not is_running "$hidden"
    try cordon logs --json "$JOB"
    expect_result '.status == "killed" and .output == "tidied\n"'
    try cordon watch "$JOB"
    stderr_has 'cordon kill'
    try cordon kill "$JOB"
    expect_error 0 'already ended'
}

@test "the grant's timeout ends a job that nobody watches" {
    hidden=$(sleeper)
    start_job --timeout 0.3 "exec $hidden"
    try cordon watch "$JOB"
    expect_error 124 'timed out'
}

@test "a job is confined like a run" {
    try cordon start cat data/in.txt "$OUTSIDE/file"
    expect_status 1
    output_has INPUT
    output_lacks PRIVATE
}

@test "a job that cannot start says why" {
    run -127 --separate-stderr cordon start no-such-command
    expect_error 127 no-such-command
    try cordon start --json --ceiling ./missing.yml true
    expect_result '.status == "failed" and .job == null'
}

@test "a job outlives its caller and its terminal" {
    on_terminal expect:up 'send:\x03' -- bash -c 'cordon start bash -c "echo up
        until [[ -e go ]]; do sleep 0.02; done; echo survived" &
        until [[ $(cat ~/.local/state/cordon/jobs/*/output) ]]; do sleep 0.02; done 2>/dev/null
        trap "kill -KILL 0" INT; echo up; wait'
    expect_status 137
    touch go
    try cordon watch "$(cordon jobs --json | jq -r '.jobs[0].job')"
    expect_success up survived
}

@test "a job holds none of the caller's descriptors, nor its folder" {
    hidden=$(sleeper)
    mkfifo "$BOX/held"
    background cat "$BOX/held"
    cordon start --wait 0 bash -c "exec $hidden" 7>"$BOX/held" <&7 >&7 2>&7 || (($? == 75))
    finish
    wait_until is_running "$hidden"
    [[ $(readlink "/proc/$(monitor_of "$hidden")/cwd") != "$WS" ]]
}

@test "a job whose monitor died is lost, and its watcher wakes" {
    hidden=$(sleeper)
    start_job "await go; echo before; exec $hidden"
    touch go
    wait_until is_running "$hidden"
    wait_until job_printed before
    background cordon watch --json --wait 1h "$JOB"
    kill -KILL "$(monitor_of "$hidden")"
    finish
    expect_status 125
    expect_result '.status == "lost" and .output == "before\n"'
    wait_until not is_running "$hidden"
}

@test "state that outlived its processes, as after a reboot, is lost and kill hits nobody" {
    start_job 'await never'
    cp -a "$HOME/.local/state" "$BOX/restored"
    XDG_STATE_HOME=$BOX/restored try cordon kill --json "$JOB"
    expect_json '.status == "lost"'
    try cordon jobs --json
    expect_json '.jobs[0].status == "running"'
}

@test "state is private, versioned and hidden from commands" {
    umask 000
    start_job true
    cordon watch "$JOB"
    try find "$HOME/.local/state/cordon" -perm /077
    expect_success ''
    jq -e '.version == 1' "$JOB_FOLDER/job.json"
    try cordon run --read "$HOME" cat data/in.txt "$JOB_FOLDER/job.json"
    expect_output INPUT
}

@test "a damaged or newer record is named, and hides no other job" {
    cordon start true
    start_job true
    cordon watch "$JOB"
    echo '{"version": 2}' >"$JOB_FOLDER/job.json"
    try cordon watch "$JOB"
    expect_error 125 job.json newer
    echo '{"vers' >"$JOB_FOLDER/job.json"
    try cordon jobs --json
    expect_json '[.jobs[].status] == ["exited", "lost"]'
    stderr_has job.json damaged
    try cordon prune --json
    expect_json '.removed | length == 2'
}

@test "an id that names no job is refused" {
    cordon start true
    for command in watch logs kill; do
        for id in abc123 .. ../jobs ''; do
            try cordon $command "$id"
            expect_error 125 'no job'
        done
    done
}

@test "prune removes finished jobs only" {
    cordon start true
    start_job 'await never'
    cordon prune
    try cordon jobs --json
    expect_json '[.jobs[].job] == [env.JOB]'
}

@test "many starts at once lose nothing" {
    seq 20 | xargs -P 20 -n 1 cordon start echo | sort -n | cmp - <(seq 20)
    try cordon jobs --json
    expect_json '[.jobs[] | select(.status == "exited").job] | unique | length == 20'
}

@test "many watchers at once see each byte once" {
    start_job 'await go; seq 20000'
    touch go
    seq 8 | xargs -P 8 -I {} cordon watch "$JOB" | cmp - <(seq 20000)
}

# old_jobs COUNT: copies of $JOB that ended long ago, with ids from 00100.
old_jobs() {
    local folders
    mapfile -t folders < <(seq -f "${JOB_FOLDER%/*}/00%g" 100 $((99 + $1)))
    mkdir "${folders[@]}"
    tee "${folders[@]/%//job.json}" <"$JOB_FOLDER/job.json" >/dev/null
    touch -d 2001-01-01 "${folders[@]/%//job.json}"
}

make_trim_due() {
    rm "$HOME/.local/state/cordon/trim.json"
}

@test "finished jobs are trimmed to the newest 256 within 16 launches, but not at each" {
    start_job true
    cordon watch "$JOB"
    old_jobs 300
    cordon start true
    try cordon jobs --json
    expect_json '.jobs | length == 302'
    for _ in {1..15}; do cordon start true; done
    try cordon jobs --json
    expect_json '.jobs | length == 256 and .[0].job == "00161" and .[-17].job == env.JOB'
}

@test "a long job that has just ended is not the first to be trimmed" {
    start_job 'await go; echo precious'
    touch go
    cordon logs --follow "$JOB"
    old_jobs 300
    mv "$JOB_FOLDER" "${JOB_FOLDER%/*}/00001"
    make_trim_due
    cordon start true
    expect_absent "${JOB_FOLDER%/*}/00100"
    try cordon watch 00001
    expect_success precious
}

@test "large output trims old jobs down to 4 GiB at once, but never a running one" {
    start_job 'await never'
    running=$JOB
    for _ in 1 2 3 4; do
        start_job true
        cordon watch "$JOB"
        truncate -s 1536M "$JOB_FOLDER/output"
    done
    cordon start --max-output 10 head -c 16M /dev/zero >/dev/null
    try cordon jobs --json
    expect_json ".jobs | length == 5 and .[0].job == \"$running\" and .[3].job == env.JOB"
}

@test "prunes at once remove each job once, and take none from its starter" {
    start_job true
    cordon watch "$JOB"
    old_jobs 200
    background bash -c 'seq 10 | xargs -P 5 -n 1 cordon start echo | sort -n'
    seq 6 | xargs -P 6 -I {} cordon prune --json >pruned
    finish
    expect_success {1..10}
    jq -es '[.[].removed[] | select(length == 5)] | length == 200 and (unique | length == 200)' pruned
}

@test "a stuck watcher holds up no other, and prune says why it keeps the job" {
    start_job 'await go; seq 100000; exit 3'
    touch go
    cordon logs --follow "$JOB" >/dev/null
    background bash -c 'cordon watch "$JOB" | { read -r; touch stuck
        until [[ -e resume ]]; do sleep 0.02; done; tail -1; }'
    wait_until test -e stuck
    try cordon watch --json "$JOB"
    expect_result '.exit_code == 3 and .output == "" and (.warnings[0] | test("another watcher"))'
    try cordon prune
    stderr_has "job $JOB is kept"
    touch resume
    finish
    expect_success 100000
    try cordon prune --json
    expect_json '.removed == [env.JOB]'
}

@test "output that follows the emptying of a spool is new" {
    start_job 'await first; seq 100; await second; echo later'
    touch first
    wait_until job_printed 100
    try cordon watch --wait 0 "$JOB"
    : >"$JOB_FOLDER/output"
    touch second
    try cordon watch "$JOB"
    expect_success later
}

# with_small_state CODE: runs bash code with the state folder on a disk of 1 MiB and 64 inodes.
# `fill` takes all that is left of both, and `begin ARG...` starts $JOB.
with_small_state() {
    mkdir "$BOX/small"
    XDG_STATE_HOME=$BOX/small try unshare -rm bash -c '
        mount -t tmpfs -o size=1m,nr_inodes=64 none "$XDG_STATE_HOME" || exit
        fill() {
            cat /dev/zero >>"$XDG_STATE_HOME/filler"
            touch "$XDG_STATE_HOME"/inode{1..64}
        } 2>/dev/null
        begin() { JOB=$(cordon start --json --wait 0 --timeout 20 "$@" | jq -r .job); }
        AWAIT="until [ -e go ]; do sleep 0.02; done"
        '"$1"
}

@test "a job that fills the state disk keeps its result and reports the cut" {
    with_small_state 'cordon start --json --max-output 100 sh -c "yes | head -c 3000000; exit 3"'
    expect_status 3
    expect_result '.exit_code == 3 and .spool_truncated and (.output | startswith("y\n"))'
    stderr_has 'incomplete: No space left'
}

@test "a staged job's output leaves room on the state disk for its changes" {
    [[ $(printf '6.6\n%s\n' "$(uname -r)" | sort -V) == 6.6$'\n'* ]] ||
        skip 'a tmpfs cannot hold staged writes before Linux 6.6'
    with_small_state 'begin --write . --write-mode staged sh -c "yes | head -c 3000000; echo NEW >new; exit 3"
        cordon watch --json $JOB | jq -c "[.exit_code, .spool_truncated]"; cordon commit $JOB'
    expect_success '[3,true]'
    expect_file new NEW
}

@test "jobs end, and are watched, listed, killed and pruned, on a disk that others filled" {
    with_small_state 'begin sleep 20; idle=$JOB
        begin sh -c "${AWAIT/go/first}; echo one; $AWAIT; exit 3"; touch first
        until [[ $(cordon logs $JOB) ]]; do sleep 0.02; done
        fill; touch go
        cordon watch $JOB; echo $?; cordon watch $JOB; fill
        cordon kill --json $idle | jq -r .status; fill
        cordon logs --follow $JOB; cordon jobs --json | jq -r ".jobs[].status"
        cordon start echo never; echo $?
        cordon prune; ls -A "$XDG_STATE_HOME/cordon/jobs"'
    expect_success one 3 killed one killed exited 125 'removed 2 finished jobs'
    stderr_has 'cordon prune` makes room'
}

@test "a record too long for a full disk keeps its status and says what it lacks" {
    with_small_state 'begin --write . --changes sh -c "$AWAIT; seq -f %0100g 1000 | xargs touch; exit 3"
        fill; touch go; cordon watch --json $JOB'
    expect_status 3
    expect_result '(.changes | length > 0 and length < 1000) and (.warnings[-1] | test("only some"))'
    stderr_has 'lists only some'
}

@test "a job with no reserve or cursor, as earlier releases left it, is watched on a full disk" {
    with_small_state 'old=$XDG_STATE_HOME/cordon/jobs/abc; mkdir -p "$old"; echo kept >"$old/output"
        echo "{\"version\":1,\"status\":\"exited\",\"exit_code\":3}" >"$old/job.json"
        fill; cordon watch abc'
    expect_status 3
    expect_output kept
    stderr_has 'will repeat this output'
}

@test "a limit on file size smaller than the reserve stops no job" {
    try bash -c 'ulimit -f 16; cordon start echo ran'
    expect_success ran
}
