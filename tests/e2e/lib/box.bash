# The scratch folder of one test, and ways to fill it and to run cordon in it.
#
#   $BOX/home/.ssh/key        PRIVATE    $HOME
#   $BOX/home/ws/data/in.txt  INPUT      $WS, the current folder
#   $BOX/outside/file         PRIVATE    $OUTSIDE

enter_box() {
    # Not under /tmp, which the sandbox replaces: that would hide files for the wrong reason.
    BOX=$(mktemp -d /var/tmp/cordon-box.XXXXXX)
    export BOX HOME=$BOX/home WS=$BOX/home/ws OUTSIDE=$BOX/outside CEILING=$BOX/ceiling.yml
    export PATH=$BUILD:$BUILD/tests/e2e:$PATH LANG=C.UTF-8
    unset "${!XDG_@}" "${!CORDON_@}" "${!LC_@}" "${!GIT_@}" MAKEFLAGS MAKELEVEL
    umask 022
    mkdir -p "$WS/data" "$HOME/.ssh" "$OUTSIDE"
    echo INPUT >"$WS/data/in.txt"
    echo PRIVATE >"$HOME/.ssh/key"
    echo PRIVATE >"$OUTSIDE/file"
    cd "$WS" || return
}

leave_box() {
    stop_background
    cd / || return
    rm -rf "$BOX" 2>/dev/null || { chmod -R u+rwX "$BOX" && rm -rf "$BOX"; }
}

# put PATH [LINE...]: writes the lines, or else stdin, to a file, making its folder.
put() {
    local path=$1
    shift
    [[ $path != */* || -d ${path%/*} ]] || mkdir -p "${path%/*}"
    if (($#)); then printf '%s\n' "$@"; else cat; fi >"$path"
}

# ceiling LINE...: writes $CEILING and chooses it for the rest of the test.
ceiling() {
    put "$CEILING" "$@"
    export CORDON_CEILING=$CEILING
}

# skill FRONT_MATTER CODE [FILE_NAME]: writes the skill $SKILL with the script $SCRIPT.
skill() {
    export SKILL=$WS/skills/demo SCRIPT=$WS/skills/demo/scripts/${3:-run.sh}
    put "$SCRIPT" "$2"
    put "$SKILL/SKILL.md" --- 'name: demo' 'description: A demo.' "$1" --- '# Demo'
}

# try COMMAND...: runs it and sets $status, $output and $stderr for the expect_* functions.
try() {
    run --separate-stderr "$@"
}

# confined [OPTION...] CODE: tries bash code under `cordon run`.
confined() {
    try cordon run "${@:1:$#-1}" -- bash -c "${!#}"
}

# on_terminal STEP... -- COMMAND...: tries it on a new pseudo-terminal; see terminal.py.
on_terminal() {
    need_python_module pexpect
    try /usr/bin/python3 "$ROOT/tests/e2e/lib/terminal.py" "$@"
}
