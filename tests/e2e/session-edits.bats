#!/usr/bin/env bats
# The user's edits where a staged session could miss them: in folders that it has replaced, and
# while its jobs run.
# shellcheck disable=SC2016

load helpers
load lib/sessions
load lib/staged

readonly REBUILD='cp -r src /tmp/; rm -r src /tmp/src/sub/gone; cp -r /tmp/src .; echo mine >src/changed'

make_sources() {
    local name
    for name in same changed sub/same sub/gone; do put "src/$name" old; done
}

edit_sources() {
    save src/same USER
    echo MORE >>src/sub/same
    put src/sub/new NEW
}

shows_the_edits() {
    expect_staged 'modified src/changed' 'deleted src/sub/gone'
    inside 'cat src/same src/changed src/sub/*'
    expect_success USER mine NEW old MORE
    expect_quiet
    expect_staged 'modified src/changed' 'deleted src/sub/gone'
}

@test "a folder that was removed and made again shows later edits" {
    make_sources
    open_staged
    inside "$REBUILD"
    edit_sources
    shows_the_edits
    cordon commit --session s src/changed
    save src/changed LATER
    inside 'cat src/changed'
    expect_success LATER
    cordon commit --session s
    expect_absent src/sub/gone
    expect_file src/sub/new NEW
}

@test "it does so while a job runs" {
    make_sources
    open_staged
    keep_busy
    inside "$REBUILD"
    edit_sources
    shows_the_edits
}

@test "a job that works in that folder delays it, and the next command says so" {
    make_sources
    open_staged
    start_job --session s "$REBUILD; cd src; echo ready; sleep 50"
    wait_until job_printed ready
    inside true
    edit_sources
    inside 'ls src/sub'
    expect_success same
    stderr_has 'src/same (and 2 more) was changed outside'
    cordon kill "$JOB"
    shows_the_edits
}

@test "a save of a file that went with the folder is a conflict" {
    make_sources
    open_staged
    inside "$REBUILD"
    save src/sub/gone USER
    try cordon commit --session s
    expect_error 126 src/sub/gone
    expect_file src/sub/gone USER
}

@test "deleting a folder is in conflict only with edits that the session was never shown" {
    local name
    for name in shown/f hidden/f remade/f; do put "$name" old; done
    open_staged
    inside 'touch shown/new; echo mine >hidden/f; rm -r remade'
    for name in shown hidden remade; do save "$name/f" USER; done
    inside true
    inside 'rm -r shown hidden; mkdir remade; echo mine >remade/f'
    for name in hidden remade; do
        try cordon commit --session s "$name"
        expect_error 126 "$name/f"
    done
    cordon commit --session s shown
    expect_absent shown
}

@test "a file that a job holds open shows the user's save, and the job's write is kept" {
    put held old
    put removed old
    put data/touched old
    open_staged
    start_job --session s 'touch data/touched; exec 3<held 4<data/touched 5<removed; echo holding
        await /tmp/go; cat <&3; echo job >>data/touched'
    wait_until job_printed holding
    inside true
    save held USER
    save data/touched USER
    rm removed
    expect_staged
    inside 'cat held data/touched; ls -A data; test ! -e removed'
    expect_success USER USER in.txt touched
    expect_quiet
    expect_staged
    inside 'touch /tmp/go'
    cordon watch "$JOB"
    job_printed old
    inside 'cat data/touched'
    expect_success USER job
}

@test "a file that is masked for a job stays masked" {
    put secret old
    open_staged
    start_job --session s --deny secret 'echo ready; await /tmp/go; cat secret'
    wait_until job_printed ready
    save secret USER
    inside 'touch /tmp/go'
    stderr_has 'secret was changed outside'
    cordon watch "$JOB" || true
    not job_printed USER
    inside 'cat secret'
    expect_success USER
}

@test "a save during a job is no conflict for a file tool, unless the job may have undone it" {
    local name
    for name in tool undone; do put "$name" one; done
    open_staged
    start_job --session s 'old=$(<undone); echo read; await /tmp/go; echo "$old job" >undone'
    wait_until job_printed read
    for name in tool undone; do
        save "$name" 'one user'
        cordon fs edit --session s --old one --new two "$name"
        cordon fs edit --session s --old two --new three "$name"
    done
    inside 'touch /tmp/go'
    cordon watch "$JOB"
    inside 'echo later >>tool'
    try cordon commit --session s undone
    expect_error 126 undone
    cordon commit --session s tool
    expect_file tool 'three user' later
}

@test "a job that may not write makes no conflict, and one that may write does" {
    put reads.yml 'fs_read: [.]'
    open_staged
    start_job --session s --declare reads.yml 'exec 3<data/in.txt; echo holding; sleep 50'
    wait_until job_printed holding
    save data/in.txt USER
    inside 'echo session >>data/in.txt'
    cordon kill "$JOB"
    cordon commit --session s
    expect_file data/in.txt USER session
    start_job --session s 'old=$(<data/in.txt); echo read; await /tmp/go; echo "$old job" >data/in.txt'
    wait_until job_printed read
    save data/in.txt AGAIN
    inside 'touch /tmp/go'
    cordon watch "$JOB"
    try cordon commit --session s
    expect_error 126 data/in.txt
}
