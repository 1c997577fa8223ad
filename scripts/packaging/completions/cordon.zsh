#compdef cordon
# Completion of cordon for zsh.

local program='
@COMPLETE_AWK@
'
local -a answer candidates
local matches=$compstate[nmatches]
answer=("${(@f)$(print -rl -- "${(@)words[1,CURRENT-1]}" "$PREFIX" | awk "$program")}")

if [[ $answer[1] == command* ]]; then
    local count=${answer[1]#command }
    shift $((CURRENT - count)) words
    CURRENT=$count
    _normal
    return
fi

compset -P 1 '--[^=]#='
candidates=(${${answer[2,-1]%$'\t'}/$'\t'/:})
_describe cordon candidates
case $answer[1] in
files) _files ;;
folders) _files -/ ;;
esac
((compstate[nmatches] > matches))
