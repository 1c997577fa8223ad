# learns [LINE...] -- [OPTION...] COMMAND...: `cordon learn` succeeds and prints those lines, if any
# are given. Then, with the home folder as it was, a strict run under that declaration succeeds and
# is refused nothing.
# shellcheck disable=SC2154
learns() {
    local expected=()
    while [[ $1 != -- ]]; do expected+=("$1") && shift; done
    shift
    cp -a "$HOME" "$BOX/before"
    try cordon learn "$@"
    expect_success "${expected[@]}" || return
    put "$BOX/learnt.yml" "$output"
    rm -rf "$HOME" && mv "$BOX/before" "$HOME" && cd "$PWD" || return
    try cordon run --strict --trace --report "$BOX/report" --declare "$BOX/learnt.yml" "$@"
    expect_success || return
    [[ $(jq -c .denied "$BOX/report") == '[]' ]] || fail 'expected no refusal'
}
