#!/usr/bin/env bats
# Ordinary programs work confined.

load helpers

git_with_identity() {
    git -c user.name=test -c user.email=test@example.com "$@"
}

@test "make and gcc build a program that runs" {
    need_tool make gcc
    put main.c '#include <stdio.h>' 'int answer(void);' 'int main(void) { printf("%d\n", answer()); }'
    put answer.c 'int answer(void) { return 42; }'
    put Makefile 'main: main.o answer.o'
    confined --write . 'make -s -j2 && ./main'
    expect_success 42
    [[ $(./main) == 42 ]]
}

@test "git commits, branches and clones" {
    need_tool git
    confined --ceiling ci 'set -e; git init -q -b main; git add -A
        git -c user.name=test -c user.email=test@example.com commit -qm first
        git switch -qc topic; git gc -q; git clone -q . /tmp/copy; cat /tmp/copy/data/in.txt'
    expect_success INPUT
    [[ $(git log --format=%s topic) == first ]]
}

@test "git works in a linked worktree once the main .git is granted" {
    need_tool git
    git init -q -b main
    git_with_identity commit -q --allow-empty -m first
    git worktree add -q ../linked
    cd ../linked
    commit='git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m second'
    confined --write . "$commit"
    expect_status 128
    confined --write . --write "$WS/.git" "$commit"
    expect_success
    [[ $(git log -1 --format=%s) == second ]]
}

@test "Python makes a venv that later runs can use" {
    need_python_module venv
    try cordon run --write . python3 -m venv --without-pip venv
    expect_success
    try cordon run venv/bin/python -c 'import sys; print(sys.prefix)'
    expect_success "$WS/venv"
}

@test "Python's multiprocessing works with every start method" {
    put pool.py <<'PY'
import multiprocessing
if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, sum(pool.map(abs, [-1, -2])))
PY
    try cordon run python3 pool.py
    expect_success 'fork 3' 'spawn 3' 'forkserver 3'
}

@test "Python's asyncio serves TLS on localhost and runs a subprocess" {
    need_tool openssl
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -keyout key.pem -out cert.pem 2>/dev/null
    put tls.py <<'PY'
import asyncio, ssl

async def greet(_, writer):
    child = await asyncio.create_subprocess_exec("echo", "hello", stdout=asyncio.subprocess.PIPE)
    writer.write((await child.communicate())[0])

async def main():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("cert.pem", "key.pem")
    server = await asyncio.start_server(greet, "127.0.0.1", 0, ssl=context)
    reader, _ = await asyncio.open_connection("localhost", server.sockets[0].getsockname()[1],
                                              ssl=ssl.create_default_context(cafile="cert.pem"))
    print((await reader.readline()).decode(), end="")

asyncio.run(main())
PY
    try cordon run python3 tls.py
    expect_success hello
}

@test "Python finds the system's certificate authorities" {
    count='import ssl; print(len(ssl.create_default_context().get_ca_certs()))'
    known=$(python3 -c "$count")
    ((known > 0)) || skip 'this host has no certificate authorities'
    try cordon run python3 -c "$count"
    expect_success "$known"
}

@test "Node spawns, forks and uses worker threads" {
    need_tool node
    put main.js <<'JS'
const { execFileSync, fork } = require("child_process");
const { Worker } = require("worker_threads");
if (process.send) {
  process.send("forked", () => process.disconnect());
} else {
  process.stdout.write(execFileSync("cat", ["data/in.txt"]));
  console.log("lo" in require("os").networkInterfaces());
  fork(__filename).on("message", (text) => {
    console.log(text);
    new Worker("console.log('worker')", { eval: true });
  });
}
JS
    try cordon run node main.js
    expect_success INPUT true forked worker
}

@test "Ruby loads libraries, forks and writes temporary files" {
    need_tool ruby
    try cordon run ruby -rjson -rtempfile -e '
        Tempfile.create { |f| Process.wait(fork { f.write(`cat data/in.txt`.chomp); f.flush })
                              puts JSON.generate([File.read(f.path)]) }'
    expect_success '["INPUT"]'
}

@test "Perl loads modules and edits a file in place" {
    need_tool perl
    try cordon run --write data perl -MPOSIX -i -pe '$_ = lc($_) . floor(1.5)' data/in.txt
    expect_success
    expect_file data/in.txt input 1
}

@test "tar unpacks an archive of someone else's files" {
    ln -s in.txt data/link
    tar -czf data.tgz --owner=4321 --group=4321 data
    try cordon run --write out tar -xzf data.tgz -C out
    expect_success
    expect_quiet
    expect_file out/data/link INPUT
    [[ -O out/data/in.txt ]]
}

@test "gdb stops at a breakpoint and reads a variable" {
    need_tool gcc gdb
    put main.c 'int answer = 42;' 'int main(void) { return 0; }'
    gcc -g -o main main.c
    try cordon run gdb -q -batch -ex 'break main' -ex run -ex 'print answer' ./main
    expect_success
    output_has 'Breakpoint 1, main' '= 42'
}

@test "everyday shell constructs work" {
    confined 'set -e; cd "$(mktemp -d)"; echo a >f; sed -i s/a/b/ f; awk 1 f; cat <(echo c)
        mkfifo pipe; echo d >pipe & cat pipe; head -c 4 /dev/urandom | wc -c; cat /dev/stdin' <<<e
    expect_success b c d 4 e
}

@test "a program can open a pseudo-terminal of its own" {
    try cordon run python3 -c 'import os; print(os.ttyname(os.openpty()[1]))'
    expect_success /dev/pts/0
}

@test "> /dev/stdout reaches a pipe" {
    confined 'echo out >/dev/stdout; echo err >/dev/stderr'
    expect_success out
    stderr_has err
}

@test "> /dev/stdout reaches a file outside the grant" {
    cordon run bash -c 'echo hello >/dev/stdout' >"$OUTSIDE/log"
    expect_file "$OUTSIDE/log" hello
}

@test "> /dev/stdout reaches a terminal" {
    on_terminal -- cordon run bash -c 'echo out >/dev/stdout; echo tty >/dev/tty; test -t 1'
    expect_success out tty
}

@test "a line of shell, an assignment or a program in the wrong place gets the right form" {
    run -127 --separate-stderr cordon run 'sh test.sh'
    expect_error 127 'put sh -c before it'
    run -127 --separate-stderr cordon run A=1 true
    expect_error 127 'put --env before it'
    try cordon ./test.sh
    expect_error 125 'write `cordon run`'
}
