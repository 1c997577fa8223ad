#!/usr/bin/env bats
# deny, protect and guarded paths inside a write grant, where the broker holds them.

load helpers
load lib/landlock-only

holding() {
    need_landlock_abi 4
    alone_ceiling 'fs_write: [.]' "$@"
    put .env PRIVATE
    put keys/a/.env PRIVATE
    put .git/config KEPT
    put .git/hooks/hook KEPT
    put free -
}

both() {
    holding 'deny: ["**/.env"]' 'protect: [.git/config, .git/hooks, .tool/settings.json]'
}

# outcomes CODE...: prints "ok" or the errno for each line of Python.
outcomes() {
    try cordon run "${OPTIONS[@]}" /usr/bin/python3 -c 'import ctypes, errno, sys
from os import *
def exchange(a, b):
    if ctypes.CDLL(None, use_errno=True).renameat2(-100, a.encode(), -100, b.encode(), 2):
        raise OSError(ctypes.get_errno(), "")
def unnamed(name):
    link(f"/proc/self/fd/{open(curdir, O_TMPFILE | O_RDWR)}", name, src_dir_fd=0)
for code in sys.argv[1:]:
    try: exec(code); print("ok")
    except OSError as error: print(errno.errorcode[error.errno])' "$@"
}

@test "a denied file cannot be read by any way to its name" {
    both
    # shellcheck disable=SC2016
    local ways=('open(N, 0)' 'open(N, O_RDWR)' 'symlink(N, "l" + N); open("l" + N, 0)'
        'open(f"/proc/self/fd/{open(N, O_PATH)}", 0)' 'open(f"/dev/fd/{open(curdir, 0)}/{N}", 0)'
        'open(f"/proc/{getpid()}/cwd/{N}", 0)' 'open(f"/proc/thread-self/root{getcwd()}/{N}", 0)'
        'open("../" + N, 0, dir_fd=open("keys", 0))' 'chdir("keys"); open("../" + N, 0)')
    outcomes 'N = "free"' "${ways[@]}" 'chdir(".."); N = ".env"' "${ways[@]}"
    expect_success ok ok ok ok ok ok ok ok ok ok ok EACCES{,,,,,,,,}
}

@test "what is held back keeps its name and contents, with the errnos of the mounts" {
    both
    local calls=('open(".git/config", O_WRONLY)' 'truncate(".git/config", 0)' 'chmod(".git/config", 0)'
        'open(".git/hooks/new", O_CREAT)' 'mkdir(".git/hooks/new")' 'mkfifo(".git/hooks/new")'
        'symlink("a", ".git/hooks/new")' 'unlink(".git/hooks/hook")' 'unlink(".git/config")'
        'unlink(".env")' 'rename(".env", "a")' 'rename("free", ".git/config")' 'rename(".git", "a")'
        'rename("keys", "a")' 'exchange("data", "keys")' 'link(".env", "a")' 'link(".git/config", "a")'
        'mkdir(".git/hooks")' 'unlink(".git/hooks/none")' 'open(".git/config", 0)')
    local expected=(EROFS{,,,,,,,} EBUSY{,,,,,,} EXDEV EXDEV EEXIST ENOENT ok)
    outcomes "${calls[@]}"
    expect_success "${expected[@]}"
    expect_file .git/config KEPT
    expect_file keys/a/.env PRIVATE
    alone_ceiling 'fs_write: [.]'
    outcomes "${calls[@]:0:4}" "${calls[@]:8:2}" 'rename("keys", "a")'
    expect_success ok{,,,,,,}
}

@test "a name that is not there yet cannot be made, nor brought by a folder or a link" {
    both
    put ready/settings.json '{}'
    local calls=('open("data/.env", O_CREAT | O_WRONLY)' 'rename("free", "data/.env")'
        'link("free", "data/.env")' 'unnamed("data/.env")' 'rename("ready", ".tool")'
        'symlink("ready", ".tool")' 'rename(mkdtemp(), ".tool")' 'mkdir(".tool")'
        'exchange("ready", ".tool")' 'symlink(".tool/settings.json", "l"); open("l", O_CREAT)')
    outcomes 'from tempfile import mkdtemp' "${calls[@]}" 'unnamed("a")' 'rename("ready", "b")'
    expect_success ok EACCES{,,,} EROFS EROFS EXDEV ok EROFS EROFS ok ok
    expect_absent data/.env .tool/settings.json
}

@test "what another program adds or replaces during the run is held back too" {
    both
    mkfifo go ready.fifo
    (read -r <go && put data/.env PRIVATE && put new PRIVATE && mv new .env && echo >ready.fifo) 3>&- &
    outcomes 'old = open(".env", O_PATH); write(open("go", O_WRONLY), b"\n"); read(open("ready.fifo", 0), 1)' \
        'open("data/.env", 0)' 'open(f"/proc/self/fd/{old}", 0)' 'open("data/in.txt", 0)'
    expect_success ok EACCES EACCES ok
}

@test "a workspace that another program moves is held as before" {
    both
    mkfifo go ready.fifo
    (read -r <go && mv "$WS" "$WS.moved" && echo >ready.fifo) 3>&- &
    outcomes 'write(open("go", O_WRONLY), b"\n"); read(open("ready.fifo", 0), 1)' 'open(".env", 0)' \
        'open(".git/config", O_RDWR)' 'rename(".git", "a")' 'open("free", O_RDWR)' 'rename("data", "a")'
    mv "$WS.moved" "$WS"
    expect_success ok EACCES EROFS EBUSY ok ok
}

@test "a granted folder that the command moves is judged by its new name" {
    need_landlock_abi 4
    alone_ceiling 'deny: ["**/.tool/settings.json"]' \
        'fs: [{path: ., allow: [list, read, create, edit, delete]}, {path: out, allow: [read, execute]}]'
    outcomes 'rename("out", ".tool")' 'open(".tool/settings.json", O_CREAT)' 'open(".tool/a", O_CREAT)'
    expect_success ok EACCES ok
}

@test "a second mount of the workspace leads to nothing that is held back" {
    both
    mkdir "$BOX/alias"
    unshare -rm true || skip 'it takes a mount namespace to make one'
    local code='cat "$0/.env" || echo x 1<>"$0/.git/config" || : <>"$0/.git/hooks/new" || cat free'
    try unshare -rm sh -c 'mount --bind . "$1" && cordon run bash -c "$0" "$1"' "$code" "$BOX/alias"
    expect_success -
    expect_file .git/config KEPT
    expect_absent .git/hooks/new
    try unshare -rm sh -c 'mount --bind . "$1" && bash -c "$0" "$1"' "$code" "$BOX/alias"
    expect_success PRIVATE
}

@test "access agrees with open, and a file that was handed over can be opened again" {
    both
    confined 'test -r .env; echo $?; test -w .git/config; echo $?; test -r .git/config -a -w free'
    expect_success 1 1
    put "$OUTSIDE/input" given
    try sh -c 'cordon run sh -c "cat /dev/stdin; ! echo >/dev/stdin" <"$0"' "$OUTSIDE/input"
    expect_success given
}

@test "a folder is copied, not renamed, to where protect would match more, as another run may fill it" {
    both
    outcomes 'rename("data", ".tool")'
    expect_success EXDEV
    confined 'mv data .tool && ls .tool; touch .tool/settings.json'
    expect_output in.txt
    stderr_has "refused to create $WS/.tool/settings.json: it matches protect: .tool/settings.json"
}

@test "a link cannot take the place of a protected folder that is missing" {
    holding 'protect: ["tasks/**"]'
    outcomes 'symlink("data", "tasks")' 'symlink("data", "l")' 'rename("l", "tasks")' \
        'link("l", "tasks", follow_symlinks=False)' 'rename("free", "tasks")'
    expect_success EROFS ok EROFS EROFS ok
}

@test "a path that changes during the call reaches nothing that is held back" {
    both
    cp "$BUILD/tests/e2e/flipping" bin/
    put .git/confit -
    confined 'for action in read unlink rename; do bin/flipping $action free .env; done
        bin/flipping write .git/confit .git/config; bin/flipping mkdir data/.enw data/.env'
    expect_success 'some some'{,,,,}
    expect_file .env PRIVATE
    expect_file .git/config KEPT
    expect_absent data/.env
    holding 'protect: [.git/config]'
    confined 'bin/flipping write .git/confit .git/config; bin/flipping write /dev/null .git/config'
    expect_success 'some some'{,}
    expect_file .git/config KEPT
    [[ $(bin/flipping read free .env) == *PRIVATE* ]]
}

@test "a denied program cannot be started, even by a race, and new ones can" {
    holding 'deny: [bin/echo, "**/.env"]'
    cp "$BUILD/tests/e2e/flipping" /bin/echo /bin/true bin/
    confined 'bin/flipping exec bin/true bin/echo; cp /bin/echo out/ && out/echo new'
    expect_success 'some some' new
    stderr_has 'bin/echo is hidden and may hold a program'
    [[ $(bin/flipping exec bin/true bin/echo) == *started* ]]
    rm bin/echo
    chmod +x .env
    confined 'cp /bin/echo . && ./echo new; ./.env'
    expect_status 126
    expect_output new
}

@test "the broker opens nothing of its own for the command, which cannot take on rules that it would pass" {
    both
    outcomes 'open(f"/proc/{getppid()}/mem", 0)' 'open(f"/proc/{getppid()}/fd/3", 0)' \
        'assert read(open("/proc/self/stat", 0), 20).split()[0] == b"%d" % getpid()'
    expect_success EACCES EACCES ok
    confined 'bin/probe landlock-abi'
    [[ $output != [1-9]* ]]
    holding
    confined 'bin/probe landlock-abi'
    [[ $output == [1-9]* ]]
}

@test "the umask, FIFOs, /dev/stdin and setgid folders work as ever" {
    both
    confined 'umask 027; mkdir d; touch f; chmod g+s d; chmod g+s f; stat -c %a d f
        mkfifo p; cat p & echo piped >p; wait; echo late >p & sleep .05; cat p
        echo in | cat /dev/stdin <(echo sub); timeout .05 cat p; timeout .05 sh -c "echo >p"; echo $?'
    expect_success 2750 640 piped late in sub 124
}

@test "a ceiling, a link to one and cordon's own folders stay as they are inside a write grant" {
    need_landlock_abi 4
    put ci/limits.yml 'isolation: landlock' 'fs_write: [., "~"]'
    ln -s ci/limits.yml link.yml
    OPTIONS=(--ceiling ./link.yml)
    outcomes 'open("ci/limits.yml", O_WRONLY)' 'rename("ci", "a")' 'unlink("link.yml")' \
        "chdir('$HOME')" 'mkdir(".config/cordon/a")' 'rename(".config", "a")' \
        'listdir(".local/state/cordon")' 'mkdir(".config/other")'
    expect_success EROFS EBUSY EBUSY ok EROFS EBUSY EACCES ok
}

@test "git cannot make a protected hook or config, and the run names a way that works" {
    need_landlock_abi 4
    need_tool git
    unset CORDON_CEILING
    local alone=(cordon run --isolation landlock) fix='(take that step in a run without that glob)'
    try "${alone[@]}" --profile workspace git init -q .
    stderr_has "refused to create $WS/.git/" "$fix"
    expect_absent .git/hooks .git/config
    "${alone[@]}" --write . git init -q .
    "${alone[@]}" --profile workspace git -c user.name=a -c user.email=a@b commit -qm a --allow-empty
    try "${alone[@]}" --profile workspace git worktree add -qb one tree
    stderr_has "it matches protect: .git/worktrees/*/commondir $fix"
    "${alone[@]}" --write . git worktree add -qb two tree
    confined --isolation landlock --profile workspace 'git -C tree branch --show-current'
    expect_success two
}

@test "the claude profile builds and commits, with the caller's name and a kept home" {
    need_landlock_abi 4
    need_tool git cc
    unset CORDON_CEILING
    put ~/.gitconfig '[user]' 'name = Ann' 'email = ann@example.com'
    git init -q .
    put a.c 'int main(void) { return 0; }'
    confined --isolation landlock --profile claude 'cc a.c && ./a.out && git add a.c &&
        git commit -qm a && git log --format=%an && echo kept >~/note && ! touch .mcp.json'
    expect_success Ann
    confined --isolation landlock --profile claude 'cat ~/note'
    expect_success kept
}

@test "a match that the other case of its name also reaches stops the run" {
    both
    put .ENV another
    try cordon run cat .ENV
    expect_success another
    ln -f .env .ENV # as every name is where case is ignored
    try cordon run cat .ENV
    expect_error 125 ./.env 'ignores case'
    output_lacks PRIVATE
}

@test "a tree that is made as deep as it can be is also removed" {
    need_tool perl
    holding 'protect: ["**/.hook"]'
    confined 'perl -e "\$n = q(d) x 200; 1 while mkdir(\$n) && chdir(\$n); print qq(\$!\n)"; rm -r ddd*'
    expect_success 'File name too long'
}
