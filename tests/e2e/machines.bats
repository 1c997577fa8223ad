#!/usr/bin/env bats
# Real machines: links in names, what programs check, mounts that do not answer, and builds.

load helpers

# with_mounts SETUP CODE: tries bash code as uid 1000, in a mount namespace that SETUP prepared.
with_mounts() {
    unshare -Urm true || skip 'no user namespace for mounts of our own'
    try unshare -Urm bash -ec "$1"'; unshare -U --map-user=1000 --map-group=1000 bash -c "$0" 9>&-' "$2"
}

# with_fuse FOLDER stalled|dead CODE: the same, with a mount there that no server answers.
with_fuse() {
    [[ -r /dev/fuse && -w /dev/fuse ]] || skip '/dev/fuse cannot be opened'
    mkdir -p "$1"
    with_mounts "exec 9<>/dev/fuse
        mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 none $1
        [[ $2 == stalled ]] || exec 9>&-" "$3"
}

@test "spellings: the workspace is there as typed and as \$PWD has it" {
    ln -s "$WS" "$BOX/link"
    confined "cat $BOX/link/data/in.txt"
    expect_status 1
    confined --workspace "$BOX/link" "cat $BOX/link/data/in.txt"
    expect_success INPUT
    cd "$BOX/link"
    confined "cat $BOX/link/data/in.txt"
    expect_success INPUT
}

@test "spellings: a link in \$HOME leads to what is granted, and to no more" {
    ln -s home "$BOX/link"
    HOME=$BOX/link confined "cat $BOX/link/ws/data/in.txt $BOX/link/.ssh/key"
    expect_output INPUT
}

@test "spellings: a skill and its script are there as typed" {
    put "$BOX/real/demo/SKILL.md" --- 'name: demo' 'description: A demo.' ---
    put "$BOX/real/demo/run.sh" 'echo ran'
    ln -s real "$BOX/link"
    try cordon run -- sh "$BOX/link/demo/run.sh"
    expect_success ran
    try cordon run --skill "$BOX/link/demo" -- cat "$BOX/link/demo/run.sh"
    expect_success 'echo ran'
}

@test "spellings: a socket is there through a link, and in the private home" {
    need_tool /usr/bin/python3
    /usr/bin/python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("../real.sock")'
    ln -s real.sock "$HOME/link.sock"
    confined "test -S $HOME/link.sock"
    expect_status 1
    confined --unix-socket "$HOME/link.sock" "test -S $HOME/link.sock -a -S ~/link.sock"
    expect_success
}

@test "modes: made-up folders have those of the folders that they stand for" {
    put "$HOME/.gnupg/gpg.conf" ''
    chmod 700 "$HOME/.gnupg"
    chmod 750 "$OUTSIDE"
    confined --read "$HOME/.gnupg/gpg.conf" --read "$OUTSIDE/file" \
        "stat -c %a /tmp /dev/shm ~ ~/.gnupg $HOME/.gnupg $OUTSIDE; touch $OUTSIDE/new"
    expect_output 1777 1777 700 700 700 750
    expect_status 1
}

@test "names: localhost has both addresses, also with AI_ADDRCONFIG and under a wider grant" {
    need_tool getent
    [[ -e /proc/net/if_inet6 ]] || skip 'the kernel has no IPv6'
    for grant in . /etc /; do
        confined --read "$grant" 'getent ahostsv4 localhost && getent ahostsv6 localhost &&
            getent ahosts "$HOSTNAME"'
        expect_success
        output_has 127.0.0.1 '::1 '
    done
}

@test "users: one that the host's passwd lacks has a name and a home under a wider grant" {
    put "$BOX/passwd" 'daemon:x:1:1::/:/bin/false'
    with_mounts "mount --bind $BOX/passwd /etc/passwd; mount --bind $BOX/passwd /etc/group" \
        "USER=ldap cordon run --read /etc -- sh -c 'id -un; id -gn; id -un 1; echo ~ldap'"
    expect_success ldap ldap daemon /.sandbox/home
}

@test "users: a denied passwd is not copied into the made-up one" {
    confined --read /etc 'cat /etc/passwd'
    output_has daemon:
    confined --read /etc --deny /etc/passwd 'echo ran; cat /etc/passwd'
    output_has ran
    output_lacks daemon:
}

@test "ssh accepts root's included settings" {
    need_tool ssh setpriv
    ((EUID == 0)) && [[ -d /etc/ssh ]] || skip "takes root, to make a file of root's"
    put "$BOX/ssh/ssh_config" 'Include conf.d/*.conf'
    put "$BOX/ssh/conf.d/site.conf" 'ServerAliveInterval 7'
    cp "$BUILD/cordon" "$BOX"
    chmod 755 "$BOX"
    unshare -m true || skip 'no mount namespace'
    try unshare -m sh -ec "mount --bind $BOX/ssh /etc/ssh
        setpriv --reuid 1 --regid 1 --clear-groups $BOX/cordon run --read /etc/ssh -- ssh -T -G box"
    expect_success
    output_has 'serveraliveinterval 7'
}

@test "/sys shows the processors, and not the network or the firmware" {
    [[ -d /sys/devices/system/cpu ]] || skip 'the host has no /sys'
    confined 'cat /sys/devices/system/cpu/online; ls -d /sys/class /sys/firmware /sys/fs'
    expect_output "$(</sys/devices/system/cpu/online)"
}

@test "PHP's settings are there without the web server's" {
    put "$BOX/etc/php/8.2/cli/php.ini" CLI
    put "$BOX/etc/php/8.2/fpm/pool.d/www.conf" PRIVATE
    with_mounts "mount --bind $BOX/etc /etc" \
        'cordon run -- cat /etc/php/8.2/cli/php.ini /etc/php/8.2/fpm/pool.d/www.conf'
    expect_output CLI
}

# certificates BUNDLE KEY [LINK=TARGET...]: a distribution's layout, as paths below /. Every name of
# the bundle leads to it, and the key is closed.
certificates() {
    local tree pair names=("/$1")
    tree=$(mktemp -d "$BOX/tree.XXXXXX")
    mkdir -p "$tree/var/lib"
    put "$tree/$1" BUNDLE
    put "$tree/$2" PRIVATE
    for pair in "${@:3}"; do
        mkdir -p "$tree/$(dirname "${pair%=*}")"
        ln -s "${pair#*=}" "$tree/${pair%=*}"
        [[ $pair == */ ]] || names+=("/${pair%=*}")
    done
    with_mounts "mount --bind $tree/etc /etc; mount --bind $tree/var/lib /var/lib" \
        "cat /$2 && cordon run -- sh -c 'cat ${names[*]} | uniq -c | xargs; cat /$2'"
    expect_output PRIVATE "${#names[@]} BUNDLE"
}

@test "certificates: those of Fedora, openSUSE, Arch and Alpine are there without the keys" {
    local bundle=etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem
    certificates $bundle etc/pki/tls/private/key etc/pki/tls/{cert.pem,certs/ca-bundle.crt}=/$bundle \
        etc/ssl/certs=../pki/tls/certs/ etc/ssl/cert.pem=certs/ca-bundle.crt
    bundle=var/lib/ca-certificates/pem/root.pem
    certificates $bundle etc/ssl/private/key etc/ssl/certs=../../${bundle%/*}/ \
        etc/ssl/ca-bundle.pem=../../$bundle etc/ssl/cert.pem=certs/root.pem
    bundle=ca-certificates/extracted/tls-ca-bundle.pem
    certificates etc/$bundle etc/ssl/private/key etc/ssl/cert.pem=../$bundle \
        etc/ssl/certs/ca-certificates.crt=../../$bundle
    certificates etc/ssl/certs/ca-certificates.crt etc/ssl/private/key \
        etc/ssl/cert.pem=certs/ca-certificates.crt etc/ssl1.1/certs=/etc/ssl/certs/ \
        etc/ssl1.1/cert.pem=/etc/ssl/cert.pem
}

@test "mounts: a stalled one on PATH is left out, also behind a link" {
    ln -s net/bin "$BOX/link"
    with_fuse "$BOX/net" stalled \
        "timeout -s KILL 30 env PATH=$BOX/link:$PATH:$BOX/net/bin $BUILD/cordon run -- echo ran"
    expect_success ran
    stderr_has "$BOX/link is left out of PATH" "$BOX/net/bin is left out of PATH"
}

@test "mounts: a dead or stalled one in the workspace is held back" {
    for state in dead stalled; do
        with_fuse "$WS/remote" "$state" \
            'timeout -s KILL 30 cordon run --ceiling workspace --changes -- cat data/in.txt'
        expect_success INPUT
        stderr_has './remote cannot be searched'
    done
}

@test "mounts: writes beside a dead or stalled one are staged, and none gets past" {
    put .env PRIVATE
    put far/near/file OLD
    local mode run='timeout -s KILL 30 cordon run --ceiling workspace --write-mode'
    local code='for f in top data/new far/near/file made far/made; do echo NEW >$f && echo $f; done'
    for state in dead stalled; do
        put top OLD
        rm -f data/new
        for mode in ephemeral atomic; do
            expect_file top OLD
            expect_absent data/new
            with_fuse "$WS/far/remote" "$state" "$run $mode -- sh -c '$code; ! cat .env'"
            expect_success top data/new far/near/file
            stderr_has './far/remote is a mount that does not answer'
        done
        expect_file top NEW
        expect_file data/new NEW
        expect_absent made far/made
    done
    with_fuse "$WS/far/remote" dead 'cordon session open --write . --write-mode staged --idle 5s work'
    expect_error 125 'mount point'
}

@test "setgid: a folder takes the bit by name, by descriptor and through cp -a" {
    need_tool git /usr/bin/python3
    for option in --syscalls=default --syscalls=strict --trace; do
        confined --write . "$option" "set -e; mkdir ./$option; cd ./$option
            mkdir d f; ln -s \$PWD/d link; chmod g+s ../$option/link; chmod 750 \$PWD/d
            cp -a d e; git init -q --shared r
            /usr/bin/python3 -c 'import os; os.fchmod(os.open(\"f\", 0), 0o2700)'
            stat -c %a d e f"
        expect_success 2750 2750 2700
    done
}

@test "setgid: a shared tree works when read-only, under learn and in an inner root" {
    need_tool bwrap
    chmod -R g+s data .
    chmod g-s data/in.txt
    confined 'cp -a data /tmp && stat -c %a /tmp/data'
    expect_success 2755
    try cordon learn --write . -- sh -c 'mkdir new && chmod 750 new && test -g new'
    expect_success
    for option in --quiet --trace; do
        confined --syscalls nested "$option" "bwrap --unshare-user --ro-bind / / --tmpfs $WS/data \
            sh -c 'mkdir data/d; chmod 2700 $WS/data/d; touch data/f; chmod 2700 data/f
                stat -c %a data/d data/f'"
        expect_success 2700 644
    done
}

@test "setgid: a traced command reaches no folder of the host's by a link, and refusals are listed" {
    ln -s "$OUTSIDE" absolute
    ln -s "../../../../../../../../..$OUTSIDE" relative
    for grant in "$OUTSIDE" .; do
        confined --write . --read "$grant" --read "$BUILD" --trace "for path in absolute relative $OUTSIDE; do
            probe chmod \$path 02755; done; probe chmod data 02755"
        if [[ $grant == . ]]; then error=ENOENT; else error=EROFS; fi
        expect_output $error $error $error ok
    done
    [[ ! -g $OUTSIDE ]]
    confined --write . --trace --json 'chmod g+s data/in.txt; chown 7 data/in.txt'
    expect_json '[.denied[] | select(.operation == "syscall").target] == ["chmod", "chown"]
        and (.stderr | contains("Invalid") | not)'
}

@test "setgid: the command keeps the seccomp listener where it can, and is told where not" {
    need_landlock_abi 3
    local inner='cordon run --trace cat data/in.txt'
    for options in "--read=. :;$inner" "--write=. $inner" "--syscalls=nested :;$inner"; do
        confined --read "$BUILD" "${options%% *}" "${options#* }"
        expect_success INPUT
        stderr_lacks listener
    done
    confined --read "$BUILD" --write . ":; $inner"
    expect_success INPUT
    stderr_has 'was refused a seccomp listener' '--syscalls nested'
    ceiling 'fs_write: [.]' 'deny_syscalls: [getcpu]' # libseccomp asks what the kernel knows
    confined true
    expect_quiet
}

@test "setgid: a file never takes it, nor a folder that is read-only" {
    touch file
    ln -s file link
    confined --write . --read "$OUTSIDE" "chmod 750 file && echo ran
        chmod g+s file; chmod g+s link; chmod g+s /dev/fd/5 5<file; chmod g+s $OUTSIDE; chmod u+s data"
    expect_output ran
    for option in --trace --syscalls=nested --isolation=landlock; do
        confined --write . "$option" 'chmod 750 file && ! chmod g+s file'
        expect_success
    done
    chmod g+s .
    for option in --quiet --trace; do
        confined --write . $option --syscalls nested 'chmod 750 file && ! chmod g+s file'
        expect_success
    done
    chmod g-s .
    confined 'touch /tmp/file && ! chmod g+s /tmp/file'
    expect_success
    [[ -z $(find "$BOX" -perm /6000) ]]
}

@test "root is told of a write grant that is another user's" {
    ((EUID == 0)) || skip 'it takes root to give a folder away'
    mkdir theirs && chown 1001:1001 theirs
    for isolation in namespaces landlock; do
        chmod 775 theirs
        confined --isolation $isolation --write theirs 'touch theirs/f'
        expect_status 1
        stderr_has './theirs belongs to uid 1001' 'chown it to root'
        chmod 777 theirs
        confined --isolation $isolation --write theirs 'touch theirs/f && rm theirs/f'
        expect_success
        stderr_lacks belongs
    done
}

@test "fakeroot gives files away" {
    need_tool fakeroot
    confined --write . "touch f; chown \$(id -u):\$(id -g) f &&
        fakeroot sh -c 'chown 0:0 f && chown 7:8 f && stat -c %u:%g f'"
    expect_success 7:8
}

@test "jobserver: a confined make shares the slots, and not the variables" {
    need_tool make
    # Each job waits for the other, so they end only if both run at once.
    put inner.mk 'all: a b' 'a: ; @echo "x$(TOKEN)" >/tmp/pipe' 'b: ; @cat /tmp/pipe'
    put Makefile "all: ; +@cordon run --timeout 30 -- sh -c 'mkfifo /tmp/pipe; make -s -f inner.mk'"
    try make -s -j2 TOKEN=PRIVATE
    expect_success x
    expect_quiet
}

@test "jobserver: a named pipe is passed as descriptors, and a file is not passed" {
    mkfifo "$BOX/slots"
    local code='fds=${MAKEFLAGS##*=}; echo + >&"${fds#*,}" && head -n1 <&"${fds%,*}"'
    MAKEFLAGS="-j2 --jobserver-auth=fifo:$BOX/slots" confined "$code"
    expect_success +
    MAKEFLAGS='-j2 --jobserver-auth=7,8' confined 'echo "x$MAKEFLAGS"; cat <&7' \
        7<"$OUTSIDE/file" 8>>"$BOX/log"
    expect_output x
}

@test "a key that a package ships does not pin its folder" {
    put node_modules/x/test/key.pem ''
    put keys/key.pem PRIVATE
    confined --ceiling workspace 'rm -r node_modules && ! cat keys/key.pem'
    expect_success
}
