# Tests where Landlock confines alone. Scratch folders are made in $TMPDIR, so that leftovers show.
# shellcheck disable=SC2154

setup() {
    enter_box
    need_landlock_abi 3
    mkdir bin out "$BOX/tmp"
    cp "$BUILD/tests/e2e/probe" bin/
    export TMPDIR=$BOX/tmp
    alone_ceiling 'fs_read: [./bin, ./data]' 'fs_write: [./out]'
}

alone_ceiling() {
    ceiling 'isolation: landlock' "$@"
}

is_tidy() {
    [[ -z $(ls -A "$TMPDIR") ]]
}

# as_if_abi N ARG...: tries cordon, telling it that this is the kernel's Landlock ABI.
as_if_abi() {
    need_tool strace
    need_landlock_abi "$1"
    ASAN_OPTIONS=detect_leaks=0 try strace -o /dev/null -e trace=landlock_create_ruleset \
        -e "inject=landlock_create_ruleset:retval=$1" cordon "${@:2}"
}
