#!/usr/bin/env bats
# Installation, packages and manual pages. Everything is installed inside the box.

load helpers

setup() {
    need_tool make cc pkg-config
    enter_box
}

# project_make ARGUMENT...: make in the checkout, with the binary under test in place of a new one.
project_make() {
    install -D "$BUILD/cordon" "$BOX/build/cordon"
    make -sC "$ROOT" BUILD="$BOX/build" --old-file="$BOX/build/cordon" "$@"
}

# The package's binary is linked anew, from the objects of the one under test.
make_deb() {
    install -D "$BUILD/cli/main.o" "$BOX/build/cli/main.o"
    cp "$BUILD/libcordon.a" "$BOX/build"
    project_make --old-file="$BOX/build/cli/main.o" --old-file="$BOX/build/libcordon.a" deb
}

only_once() {
    if ((EUID == 0)) || grep -q __asan_init "$BUILD/cordon"; then
        skip 'builds and packages are tested once: unprivileged, without sanitizers'
    fi
}

files_in() {
    (cd "$1" && find . -type f | LC_ALL=C sort)
}

# runs_a_skill BINARY
runs_a_skill() {
    skill 'fs_read: [./data]' "cat data/in.txt $OUTSIDE/file"
    try "$1" run "$SCRIPT"
    expect_status 1
    expect_output INPUT
}

# fake_apparmor STATUS: a parser that logs its arguments to $BOX/parser.log and exits with STATUS.
fake_apparmor() {
    put "$BOX/bin/apparmor_parser" '#!/bin/sh' "echo \"\$*\" >>$BOX/parser.log" "exit $1"
    chmod +x "$BOX/bin/apparmor_parser"
    PATH=$BOX/bin:$PATH
}

@test "install and uninstall honour PREFIX and DESTDIR" {
    local stage="$BOX/a stage"
    put "$stage/opt/x/bin/other" kept
    project_make install PREFIX=/opt/x DESTDIR="$stage"
    try files_in "$stage/opt/x"
    output_has ./share/man/man1/cordon.1 ./share/man/man5/cordon.5 ./share/doc/cordon/jobs.md \
        ./share/bash-completion/completions/cordon ./share/zsh/site-functions/_cordon \
        ./share/fish/vendor_completions.d/cordon.fish
    runs_a_skill "$stage/opt/x/bin/cordon"
    project_make uninstall PREFIX=/opt/x DESTDIR="$stage"
    try files_in "$stage"
    expect_output ./opt/x/bin/other
    expect_absent "$stage/opt/x/share/cordon" "$stage/opt/x/share/doc/cordon"
}

@test "a PREFIX under ~ means the home folder" {
    project_make install 'PREFIX=~/.local'
    runs_a_skill ~/.local/bin/cordon
}

@test "the AppArmor profile is written only if the parser accepts it" {
    local stage=$BOX/stage profile=$BOX/stage/etc/apparmor.d/usr.local.bin.cordon
    try project_make install-apparmor DESTDIR="$stage"
    expect_status 2
    stderr_has 'run `make install` first'
    fake_apparmor 1
    try project_make install install-apparmor DESTDIR="$stage"
    expect_success
    stderr_has 'AppArmor 4'
    expect_absent "$profile"
    fake_apparmor 0
    project_make install-apparmor DESTDIR="$stage"
    grep -Fx 'profile usr.local.bin.cordon "/usr/local/bin/cordon" flags=(unconfined) {' "$profile"
    project_make uninstall DESTDIR="$stage"
    expect_absent "$profile"
    try sort -u "$BOX/parser.log"
    expect_output '--skip-kernel-load --skip-cache'
}

@test "the AppArmor profile is refused for a path that would match other programs" {
    fake_apparmor 0
    try project_make install install-apparmor DESTDIR="$BOX/stage" 'PREFIX=/opt/*'
    expect_status 2
    stderr_has 'plainer path'
    expect_absent "$BOX/stage/etc"
}

@test "the .deb installs, runs a skill and is removed without a trace" {
    only_once
    need_tool dpkg dpkg-shlibdeps
    local system=$BOX/root
    in_system() {
        dpkg --root="$system" --log=/dev/null --force-not-root --force-script-chrootless \
            --force-depends "$@"
    }
    make_deb
    mkdir -p "$system"/var/lib/dpkg/{info,updates}
    fake_apparmor 0
    in_system --install "$BOX"/build/cordon_*.deb
    rm -r "$BOX/build"
    try dpkg-query --admindir="$system/var/lib/dpkg" -Wf 'cordon ${Version}\n${Depends}' cordon
    output_has "$(cordon --version)" 'libc6 (>= ' libseccomp2 libcap2 libyaml libtre
    runs_a_skill "$system/usr/bin/cordon"
    grep -F '"/usr/bin/cordon"' "$system/etc/apparmor.d/usr.bin.cordon"
    in_system --remove cordon
    expect_absent "$system/usr" "$system/etc/apparmor.d/usr.bin.cordon"
}

@test "the .deb has this version's changelog, and lintian misses only a licence" {
    only_once
    need_tool dpkg-shlibdeps lintian
    make_deb
    try zcat "$BOX/build/deb/debian/cordon/usr/share/doc/cordon/changelog.gz"
    [[ ${lines[0]} == "cordon ($(cordon --version | cut -d ' ' -f 2)) "* ]]
    try lintian "$BOX"/build/cordon_*.deb
    expect_output 'E: cordon: no-copyright-file'
}

@test "built from a git URL by way of make dist, it runs a skill with the sources gone" {
    only_once
    need_tool git
    git init -q "$BOX/origin"
    git -C "$BOX/origin" --work-tree="$ROOT" add --all
    git -C "$BOX/origin" -c user.name=test -c user.email=test@localhost commit -qm Sources
    git clone -q "file://$BOX/origin" "$BOX/clone"
    env -u BUILD make -sC "$BOX/clone" dist
    tar -xzf "$BOX"/clone/build/cordon-*.tar.gz -C "$BOX"
    env -u BUILD make -sC "$BOX"/cordon-* -j"$(nproc)" CFLAGS=-O0 install PREFIX="$BOX/prefix"
    rm -rf "$BOX"/{origin,clone,cordon-*}
    runs_a_skill "$BOX/prefix/bin/cordon"
}

@test "the arm64 filters answer as the x86-64 ones do" {
    only_once
    need_tool python3
    local arch
    for arch in x86_64 aarch64; do
        project_make ARCH=$arch CC_FOR_BUILD=cc --what-if=Makefile "$BOX/build/generated/filters.c"
        cp "$BOX/build/generated/filters.c" $arch.c
    done
    try python3 "$ROOT/scripts/packaging/arm64/compare_filters.py" x86_64.c aarch64.c
    expect_success
    try python3 "$ROOT/scripts/packaging/arm64/compare_filters.py" x86_64.c x86_64.c
    output_has 'default: openat(0x0, ...) gets different answers'
}

@test "docs/commands.md names every command and option in --help" {
    local name option page
    page=$(<"$ROOT/docs/commands.md")
    mapfile -t names < <(cordon --help | sed -nE 's/^  ([a-z]+( [a-z]+)?) .*/\1/p')
    ((${#names[@]} > 20))
    for name in "${names[@]}"; do
        [[ $page == *"| \`$name"[\ \`]* ]] || fail "docs/commands.md lacks the command $name"
        # shellcheck disable=SC2086 # a name may be two words
        cordon $name --help
    done >help
    while read -r option; do
        [[ $page == *"$option"[\ \`]* ]] || fail "docs/commands.md lacks the option $option"
    done < <(grep -oE '^  --[a-z-]+' help | sort -u)
}

@test "the manual pages are valid, and hold every word of the docs that is set as code" {
    need_tool mandoc
    local pair page code text
    for pair in 1:commands 5:policy; do
        page=$BOX/build/share/cordon.${pair%:*}
        project_make "$page"
        mandoc -T lint -W warning "$page"
        text=$(mandoc -T utf8 -O width=1000 "$page" | sed 's/.\x08//g')
        [[ $text != *'`'* && $text != *']('* && $text != *'|--'* ]] || fail "Markdown is left in $page"
        code=$(grep -v '^[`#]' "$ROOT/docs/${pair#*:}.md" | grep -oE '`[^ `]+`' | tr -d '`' |
            sed 's/\\|/|/g; s/…/.../g' | sort -u)
        try comm -23 <(echo "$code") <(grep -oFf <(echo "$code") <<<"$text" | sort -u)
        expect_output ''
    done
}
