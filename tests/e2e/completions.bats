#!/usr/bin/env bats
# The completions for bash, zsh and fish.

load helpers

setup_file() {
    export SHARE=$BATS_FILE_TMPDIR/share
    need_tool make
    MAKEFLAGS='' make -sC "$ROOT" BUILD="$BATS_FILE_TMPDIR" "$SHARE"/cordon.{bash,zsh,fish}
    cp "$SHARE/cordon.zsh" "$SHARE/_cordon"
}

teardown() {
    stop_jobs
    leave_box
}

# bash_offers LINE WORD...: bash offers exactly these words for the end of the line.
bash_offers() {
    try bash -c 'source "$SHARE/cordon.bash"; COMP_LINE=$1 COMP_POINT=${#1}
        _cordon cordon "${1##*[ =]}"; printf "%s\n" "${COMPREPLY[@]}" | LC_ALL=C sort -u' - "$1"
    expect_success && expect_output "${@:2}" && expect_quiet
}

@test "bash completes commands, and the options that each takes" {
    bash_offers 'cordon ex' explain
    bash_offers 'cordon f' fs
    bash_offers 'cordon --v' --version
    bash_offers 'cordon approvals a' allow approve audit
    bash_offers 'cordon run --write . --spool' --spool --spool-limit
    bash_offers 'cordon logs --' --follow --help --json
    bash_offers 'cordon fs read data --of' --offset
    bash_offers 'cordon nonsense --'
}

@test "bash completes values and operands" {
    touch dates w.yml
    bash_offers 'cordon run --ceiling w' w.yml workspace
    bash_offers 'cordon run --write-mode ' atomic direct ephemeral staged
    bash_offers 'cordon run --syscalls=n' nested
    bash_offers 'cordon run --workspace d' data
    bash_offers 'cordon run --timeout '
    bash_offers 'cordon fs read --limit 5 d' data dates
    bash_offers 'cordon approvals set full o' off on-miss
    start_job true
    bash_offers 'cordon watch ' "$JOB"
}

@test "bash completes the names of sessions, and paths after one" {
    cordon session open --idle 30 first
    bash_offers 'cordon run --session ' first
    bash_offers 'cordon fs read --session=f' first
    bash_offers 'cordon commit --session first d' data
    bash_offers 'cordon session close ' first
    cordon session close first
    bash_offers 'cordon session close '
}

@test "bash leaves what follows the options to the command" {
    bash_offers 'cordon run --quiet -- sha256su' sha256sum
    bash_offers 'cordon run cat data/' data/in.txt
    bash_offers 'cordon run cat --spoo'
}

@test "completion runs nothing that was typed" {
    bash_offers 'cordon $(touch${IFS}made) --'
    bash_offers './$(touch${IFS}made)/cordon ex' explain
    expect_absent made
}

# shell_completes FUNCTION: it turns each of these lines into the completed one.
shell_completes() {
    local pair
    for pair in 'approvals el:evate' 'run --write-mode=at:omic' 'run --ceiling wo:rkspace' \
        'run --read data/i:n.txt' 'run --quiet sha256su:m'; do
        try "$1" "cordon ${pair%:*}"
        [[ ${output% } == "cordon ${pair/:/}" ]] || fail "expected cordon ${pair/:/}"
    done
}

@test "zsh completes" {
    need_tool zsh
    in_zsh() { zsh -f "$ROOT/tests/e2e/lib/complete.zsh" "$SHARE" "$1"; }
    shell_completes in_zsh
}

@test "fish completes" {
    need_tool fish
    in_fish() {
        printf '%s ' "${1% *}"
        fish --no-config -c 'source $SHARE/cordon.fish; complete -C $argv[1]' "$1" | cut -f 1
    }
    shell_completes in_fish
}
