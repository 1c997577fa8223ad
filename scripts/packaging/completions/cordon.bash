# Completion of cordon for bash.

_cordon_answer() {
    awk '
@COMPLETE_AWK@
'
}

_cordon() {
    local line=${COMP_LINE:0:COMP_POINT} current=$2 words answer word action=
    # COMP_WORDS would split at = and : too.
    # shellcheck disable=SC2162 # a backslash is to join words
    read -a words <<<"$line"
    [[ $line == *[^\\]' ' ]] && words+=('')
    mapfile -t answer < <(printf '%s\n' "${words[@]}" | _cordon_answer)

    case ${answer[0]-} in
    folders) action=directory ;;
    'command 1') action='command' ;;
    files | command*) action='file' ;;
    esac
    [[ $action == command && $current == */* ]] && action='file'

    COMPREPLY=()
    if [[ $action ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -A "$action" -- "$current")
    fi
    for word in "${answer[@]:1}"; do
        [[ $word != "$current"* ]] || COMPREPLY+=("${word%%$'\t'*}")
    done
}

complete -F _cordon cordon
