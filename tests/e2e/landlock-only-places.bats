#!/usr/bin/env bats
# /tmp, /dev/shm and new terminals, by those names, where Landlock confines alone.

load helpers
load lib/landlock-only

# The broker opens files itself only under `deny`, so each test runs both ways.
both_ways() {
    need_landlock_abi 4
    confined "$1"
    expect_success "${@:2}"
    confined --deny '**/.env' "$1"
    expect_success "${@:2}"
    is_tidy
}

@test "/tmp and /dev/shm are the run's own, even for a name that the host has" {
    for folder in /tmp /dev/shm; do
        theirs=$(mktemp -p $folder)
        echo PRIVATE >"$theirs"
        both_ways "ls -A $folder | grep -c ${theirs##*/}; test -e $theirs || rm $theirs || echo absent
            echo mine >$theirs; cat $theirs; touch $theirs.new" 0 absent mine || echo >>"$theirs"
        kept=$(cat "$theirs" && echo . && rm "$theirs")
        [[ $kept == $'PRIVATE\n.' ]]
        expect_absent "$theirs.new"
    done
}

@test "a shell works in /tmp" {
    both_ways 'mkdir -p /tmp/a/b && cd /tmp/a && /bin/pwd -P && echo x >b/f && mv /tmp/a/b /tmp/c &&
        ln /tmp/c/f /tmp/g && ln -s /tmp/g l && cat l && realpath l && chmod 604 /tmp/g &&
        stat -c "%a %h" /tmp/c/f && stat -c %a /tmp && cd ../.. && /bin/pwd && find tmp/c &&
        rm -r /tmp/[acg] && mktemp -p /tmp | cut -c-9' \
        /tmp/a x /tmp/g '604 2' 1777 / tmp/c tmp/c/f /tmp/tmp.
}

@test "every way up from /tmp leads to the root" {
    both_ways 'mkdir /tmp/a; cd /tmp; for up in ./.. a/../.. ./../.. a/.././/..; do
        ls -d $up/usr/bin >/dev/null && (cd -P $up; /bin/pwd); done' / / / /
}

@test "a link that was made before the run leads to the run's own /tmp" {
    theirs=$(mktemp -p /tmp)
    name=${theirs##*/}
    ln -s /tmp data/folder
    ln -s "$theirs" data/file
    ln -s ../out data/other
    # Each is the first use of /tmp in its run.
    both_ways "echo a >data/file; cat $theirs" a
    both_ways "echo b >$theirs; cat data/file data/folder/$name; stat -Lc %s data/file" b b 2
    both_ways "mkdir data/folder/$name; stat -c %F $theirs" directory
    both_ways "cd -P data/folder; echo c >$name; cat $theirs" c
    both_ways "ls -a data/folder/ | grep -Fx -e .. -e $name" ..
    both_ways "perl -MIO::Socket -e 'IO::Socket::UNIX->new(Local => q($theirs))'; stat -Lc %F data/file" socket
    both_ways 'echo d >data/other/f; cat out/f' d
    [[ -f $theirs && ! -s $theirs ]]
    rm "$theirs"
}

@test "a program, a script and an interpreter in /tmp can be started" {
    both_ways 'cp /bin/sh /tmp/sh; echo "#!/bin/sh" >/tmp/a; echo "#! /tmp/sh -e" >out/b
        echo "echo \$0 \$- \$@" | tee -a /tmp/a >>out/b; chmod +x /tmp/a out/b
        /tmp/sh -c "echo program"; /tmp/a 1; out/b 2 3; out/b $(seq 5000) | wc -w' \
        program '/tmp/a 1' 'out/b e 2 3' 5002
}

@test "a script can be the interpreter of a script, wherever each is" {
    both_ways 'cp /bin/echo /tmp/echo; echo "#!/tmp/echo one" | tee /tmp/a >out/a
        echo "#!out/a two" >out/b; echo "#!/tmp/a" >/tmp/b; echo "#!out/b" >out/c
        echo "#!/tmp/loop" >/tmp/loop; chmod +x out/[abc] /tmp/[ab] /tmp/loop
        out/b 1; /tmp/b 2; out/c 3; env /tmp/loop 2>/dev/null || echo failed' \
        'one out/a two out/b 1' 'one /tmp/a /tmp/b 2' 'one out/a two out/b out/c 3' failed
}

@test "a workspace in /tmp is there, and what lies beside it is not" {
    work=$(mktemp -d -p /tmp)
    alone_ceiling 'fs_write: [.]'
    cd "$work"
    echo PRIVATE >"$work.beside"
    TMPDIR=/tmp confined "echo a >$work/a; cat ../${work##*/}/a; ls /tmp; cat $work.beside; cd /tmp/*; cat a"
    made=$(cat a)
    rm -r "$work" "$work.beside"
    expect_success a "${work##*/}" a
    [[ $made == a ]]
}

@test "a walk of /tmp finds what is granted there, and every spelling reaches the real one" {
    work=$(mktemp -d -p /tmp) file=$(mktemp -p /tmp)
    name=${work##*/}
    echo needle | tee "$work/f" >"$file"
    alone_ceiling "fs_write: [$work, $file]"
    confined "find /tmp -type f | sort; cd /tmp; grep -rl needle . | wc -l; mkdir a
        echo 1 >>./$name/f; echo 2 >>a/../$name/f; ln -s $name l; echo 3 >>l/f; cat .//${file##*/}"
    written=$(xargs <"$work/f")
    rm -r "$work" "$file"
    expect_success "$(printf '%s\n' "$file" "$work/f" | sort)" 2 needle
    [[ $written == 'needle 1 2 3' ]]
    is_tidy
}

@test "a walk of /tmp does not fail at a folder that only leads to a grant" {
    outer=$(mktemp -d -p /tmp)
    mkdir "$outer/work"
    alone_ceiling "fs_write: [$outer/work]"
    confined 'touch /tmp/j.tmp; find /tmp -name "*.tmp"'
    rm -r "$outer"
    expect_success /tmp/j.tmp
}

@test "the links of /proc name /tmp as the command does" {
    both_ways 'cp /bin/readlink /tmp; cd /tmp; touch f g; exec 5<f 6<g; rm g
        ./readlink /proc/self/{exe,cwd,fd/5,fd/6,root}' /tmp/readlink /tmp /tmp/f '/tmp/g (deleted)' /
}

@test "a grant that covers other runs' scratch space says so" {
    for read in "$TMPDIR" /tmp ./data; do
        alone_ceiling "fs_read: [$read]"
        confined --json true
        jq 'any(.unenforced[]; . == "scratch")' <<<"$output"
    done >"$BOX/answers"
    [[ $(xargs <"$BOX/answers") == 'true true false' ]]
}

@test "a home or /tmp that is granted whole is the real one, so new files stay" {
    need_landlock_abi 4
    alone_ceiling "fs_write: [$HOME, /tmp]"
    confined 'echo kept >~/.new; mktemp; mkdir -p ~/.config/cordon; echo >~/.config/cordon/ceiling.yml'
    stderr_has ceiling.yml
    rm "$output"
    expect_file "$HOME/.new" kept
    [[ ! -e $HOME/.config/cordon/ceiling.yml ]]
    for isolation in landlock namespaces; do
        ceiling "isolation: $isolation" "fs_write: [$HOME]"
        confined 'getent passwd $UID | cut -d: -f6'
        expect_success "$HOME"
    done
}

@test "Python's semaphores and shared memory work, under threads and signals" {
    put data/a.py 'import multiprocessing.shared_memory, os, signal, threading' \
        'with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))' \
        'memory = multiprocessing.shared_memory.SharedMemory(create=True, size=9); memory.unlink()' \
        'signal.signal(signal.SIGALRM, lambda *_: 0); signal.siginterrupt(signal.SIGALRM, False)' \
        'signal.setitimer(signal.ITIMER_REAL, .001, .001)' \
        'def work(name):' '    for _ in range(50): os.mkdir(name); os.rmdir(name)' \
        '    os.write(1, b"end\n")' \
        'threads = [threading.Thread(target=work, args=["/tmp/" + n * 250]) for n in "bc"]' \
        '[thread.start() for thread in threads], work("/tmp/a"), [thread.join() for thread in threads]' \
        'signal.setitimer(signal.ITIMER_REAL, 0)'
    both_ways '/usr/bin/python3 -u data/a.py' '[1, 2]' end end end
}

@test "a path that changes during the call reaches nothing in the host's /tmp" {
    need_landlock_abi 4
    cp "$BUILD/tests/e2e/flipping" bin/
    theirs=$(mktemp -p /tmp)
    echo PRIVATE >"$theirs"
    put data/free -
    confined "bin/flipping read data/free $theirs"
    control=$(bin/flipping read data/free "$theirs")
    rm "$theirs"
    expect_success 'some some'
    [[ $control == *PRIVATE* ]]
}

@test "a new terminal works, and the host's stay closed" {
    put data/a.py 'import os, pty, sys' \
        'child, master = pty.fork()' \
        'if not child: os.execlp("sh", "sh", "-c", "echo a >/dev/tty; echo b >/dev/stderr; echo c >$(tty)")' \
        'lines = open(master); print(*(lines.readline().strip() for _ in range(3))); os.wait()' \
        'try: os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY); print("opened")' \
        'except PermissionError: print("closed")'
    mkfifo name
    background /usr/bin/python3 -c 'import os, time
print(os.ttyname(os.openpty()[1]), file=open("name", "w"), flush=True); time.sleep(50)'
    read -r theirs <name
    both_ways "/usr/bin/python3 data/a.py $theirs" 'a b c' closed
    try /usr/bin/python3 data/a.py "$theirs"
    expect_success 'a b c' opened
}

@test "the end of a background job gives a shell no wrong answer about a file" {
    need_tool dash
    put data/a.sh 'for job in $(seq 150); do' ': &' \
        'for try in 1 2 3 4 5 6 7 8 9; do [ -f data/a.sh ] || echo wrong; done' 'done; echo end'
    both_ways 'dash data/a.sh' end
}

@test "explain knows that /tmp can be written, but not that another folder can" {
    need_landlock_abi 4
    try cordon explain --can create:/tmp/new
    expect_status 0
    try cordon explain --can create:/var/tmp/new
    expect_status 1
}

@test "explain knows the files that the broker makes up" {
    need_landlock_abi 4
    try cordon explain --can read:/etc/hosts
    expect_status 0
    try cordon explain --can edit:/etc/hosts
    expect_status 1
}
