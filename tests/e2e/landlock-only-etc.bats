#!/usr/bin/env bats
# The system's settings, where Landlock confines alone. Each test has an /etc of its own.

load helpers
load lib/landlock-only

# with_etc ARG...: tries `cordon run` with $BOX/etc as /etc.
with_etc() {
    need_landlock_abi 4
    unshare -rm true || skip 'it takes a mount namespace to make one'
    mkdir -p "$BOX/etc" && cp -n /etc/{passwd,group} "$BOX/etc"
    try unshare -rm sh -c 'mount --bind "$BOX/etc" /etc && exec cordon run --quiet "$@"' sh "$@"
}

@test "a file that is made up is the same file for stat and open, by any spelling" {
    put "$BOX/etc/hosts" '10.9.9.9 db.mine'
    with_etc --trace sh -ec 'cp /etc/hosts /etc/passwd out; echo "# mine" >>out/hosts; cd /etc
        cmp hosts //etc/../etc/hosts; test hosts -ef /etc/hosts; stat -c %a passwd'
    expect_success 644
    grep -q localhost out/hosts
    not grep -q db.mine out/hosts
}

@test "a file that the command may change is not made up, so an edit keeps the rest of it" {
    put "$BOX/etc/hosts" '10.9.9.9 db.mine'
    put out/resolv.conf 'nameserver 10.9.9.9'
    ln -s "$PWD/out/resolv.conf" "$BOX/etc"
    alone_ceiling 'fs_write: [/etc, ./out]' 'network: [a.test]'
    with_etc sh -ec 'sed -i s/db/cache/ /etc/hosts; cp /etc/resolv.conf /tmp; cp /tmp/resolv.conf /etc'
    expect_success
    expect_file "$BOX/etc/hosts" '10.9.9.9 cache.mine'
    alone_ceiling 'fs_write: [./out]' 'network: [a.test]'
    with_etc sh -ec 'cp /etc/resolv.conf /tmp; cp /tmp/resolv.conf /etc'
    expect_success
    expect_file out/resolv.conf 'nameserver 10.9.9.9'
}

@test "a file that is not granted looks missing, so programs do without it" {
    put "$BOX/etc/toolrc" 'echo read'
    put "$OUTSIDE/rc" 'echo read'
    ln -s "$OUTSIDE/rc" "$BOX/etc/linked"
    local code='for rc in /etc/toolrc /etc/linked; do [ ! -f $rc ] || . $rc; done; echo started'
    with_etc sh -c "$code"
    expect_success started
    with_etc --trace --json cat /etc/toolrc
    expect_json '.exit_code == 1 and (.stderr | test("No such file")) and .denied[0].target == "/etc/toolrc"'
    alone_ceiling 'fs_read: [/etc/toolrc, /etc/linked]'
    with_etc sh -c "$code"
    expect_success read read started
}

@test "a git library that reads no variable gets the caller's name, and no more" {
    need_tool git
    put "$BOX/etc/gitconfig" '[user]' 'name = System' '[http]' 'extraHeader = PRIVATE'
    with_etc env -i git config --system --list
    expect_success user.name=System
}
