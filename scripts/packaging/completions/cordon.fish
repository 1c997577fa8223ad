# Completion of cordon for fish.

function __cordon_answer
    awk '
@COMPLETE_AWK@
'
end

function __cordon_complete
    set -l current (commandline -ct)
    set -l words (commandline -opc)
    set -l answer (printf '%s\n' $words "$current" | __cordon_answer)
    set -l option (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")
    set -l candidates $answer[2..-1]

    switch $answer[1]
        case 'command *'
            set -l line (string escape -- $words) "$current"
            set -l first (string replace 'command ' - $answer[1])
            complete -C (string join -- ' ' $line[$first..-1])
            return
        case files
            set -a candidates (__fish_complete_path "$value")
        case folders
            set -a candidates (__fish_complete_directories "$value")
    end
    printf '%s\n' "$option"$candidates
end

complete -c cordon -f -a '(__cordon_complete)'
