# usage: zsh -f complete.zsh FOLDER LINE
# Types LINE and Tab into an interactive zsh that has FOLDER's completions, and prints the line.
zmodload zsh/zpty
found=$HOME/zsh-line
cat >$HOME/.zshrc <<END
fpath=(${(q)1} \$fpath)
autoload compinit && compinit -u -D
finish() { zle complete-word; print -r -- \$BUFFER >${(q)found}; exit }
zle -N finish && bindkey '^I' finish
print READY
END
zpty shell zsh -d -i
zpty -r shell seen '*READY*'
zpty -w -n shell $2$'\t'
zpty -r shell >/dev/null
cat $found
