#!/usr/bin/env bats
# Where a declaration comes from, and what it may ask for.

load helpers

# declares LINE...: front matter with these keys under metadata.cordon.
declares() {
    printf '%s\n' metadata: '  cordon:' "${@/#/    }"
}

@test "fs_args: read asks for the paths among the arguments, within the ceiling" {
    put notes.txt NOTES
    skill "$(declares 'fs_args: read')" 'cat "${1#--in=}" notes.txt; echo >"${1#--in=}"'
    try cordon run --ceiling workspace --strict bash "$SCRIPT" --in=data/in.txt /dev/null absent.txt
    expect_output INPUT
    expect_file data/in.txt INPUT
    try cordon run --ceiling workspace "$SCRIPT" "$OUTSIDE/file"
    expect_output ''
    stderr_has "dropped fs_read $OUTSIDE/file"
}

@test "fs_args: write also makes a new file, but none for a word, a number or a URL" {
    skill "$(declares 'fs_args: write')" 'cat "$1" >"${2#--out=}"; ls'
    try cordon run --ceiling workspace --strict "$SCRIPT" data/in.txt --out=copy.txt fast 0.5 \
        https://a.test/b.html
    expect_success copy.txt data skills
    expect_file copy.txt INPUT
}

@test "under fs_args: write a mistyped input looks missing, and the output stays" {
    put keep.txt KEEP
    skill "$(declares 'fs_args: write')" 'text=$(cat "$1" || ls "$1") && echo "$text" >"$2"'
    for flags in '' '--write-mode atomic' --trace '--read .'; do
        for typo in typo.txt data/../data/typo; do
            # shellcheck disable=SC2086
            try cordon run --ceiling workspace $flags "$SCRIPT" "$typo" keep.txt
            stderr_has "cat: $typo: No such file"
            stderr_lacks 'did not exist'
            expect_file keep.txt KEEP
            expect_absent "$typo"
        done
    done
    cordon run --ceiling workspace "$SCRIPT" data/in.txt keep.txt
    expect_file keep.txt INPUT
}

@test "a missing argument can be made as any new name can, and is then there" {
    chmod 700 data/in.txt
    skill "$(declares 'fs_args: write')" 'set -eC; [ ! -e "$2" ]; rm -f "$2"; cp "$1" "$2"
        echo MORE >>"$2"; cat "$2"; mkdir "$3"; cd "$3"; echo NEW >a; cat "../$3a"'
    for mode in direct atomic; do
        try cordon run --ceiling workspace --write-mode "$mode" "$SCRIPT" data/in.txt "$mode.txt" \
            "$mode/" unused.log
        expect_success INPUT MORE NEW
        expect_quiet
        expect_file "$mode.txt" INPUT MORE
        expect_file "$mode/a" NEW
        expect_absent unused.log
    done
    [[ $(stat -c %a direct.txt) == 700 ]]
}

@test "a missing folder gets the mode that mkdir asks for, and stays though it is empty" {
    skill "$(declares 'fs_args: write')" 'perl -e "mkdir shift, 0700 or die" "$1"; mkdir "$2"'
    umask 022
    for mode in direct atomic; do
        cordon run --ceiling workspace --write-mode "$mode" "$SCRIPT" own/ open/ unused/
        [[ $(stat -c %a own open) == $'700\n755' ]]
        expect_absent unused
        rmdir own open
    done
}

@test "beside a missing argument a folder can be setgid, and what is refused stays so, unlisted" {
    skill "$(declares 'fs_args: write')" 'mkdir "$1"; cd "$1"; mkdir d; : >f; chmod g+s d
        chmod g+s f || chmod u+s f || unshare -U true || echo REFUSED'
    try cordon run --ceiling workspace --json --fail-on-denied "$SCRIPT" new/
    expect_json '.exit_code == 0 and .stdout == "REFUSED\n" and .denied == []'
    [[ -g new/d && ! -g new/f && ! -u new/f ]]
}

@test "a missing argument of the other type fails, and says what to do" {
    skill "$(declares 'fs_args: write')" 'cp "$1" "$2"'
    try cordon run --ceiling workspace "$SCRIPT" data/in.txt data/Makefile
    expect_error 1 './data/Makefile did not exist' 'create it first'
    expect_absent data/Makefile
    touch data/Makefile
    cordon run --ceiling workspace "$SCRIPT" data/in.txt data/Makefile
    expect_file data/Makefile INPUT
}

@test "a missing argument that is also declared by name is there at the start" {
    skill "$(declares 'fs_args: write' 'fs_write: [./out]')" 'cd "$1" && echo NEW >a'
    cordon run --ceiling workspace "$SCRIPT" ./out
    expect_file out/a NEW
}

@test "where a missing argument cannot be hidden, cordon says so and keeps what was overwritten" {
    ceiling 'extends: workspace' 'syscalls: nested'
    skill "$(declares 'fs_args: write' 'syscalls: nested')" 'cat "$1" >"$2"'
    try cordon run --json "$SCRIPT" typo.txt new.txt
    expect_json '[.warnings[] | select(contains("did not exist"))] ==
        ["./typo.txt did not exist, and the command saw an empty file"]'
    for mode in direct atomic; do
        put keep.txt KEEP
        try cordon run --write-mode "$mode" --json "$SCRIPT" typo.txt keep.txt
        expect_file "$(jq -r '.warnings[-1] | split("kept as ")[1]' <<<"$output")" KEEP
    done
    try cordon run "$SCRIPT" data/in.txt other.txt unused.log
    expect_file other.txt INPUT
    stderr_lacks kept
}

@test "with Landlock alone a mistyped input looks missing too" {
    need_landlock_abi 3
    put keep.txt KEEP
    skill "$(declares 'fs_args: write')" 'text=$(cat "$1") && echo "$text" >"$2"'
    ceiling 'fs_write: [.]' 'isolation: landlock'
    try cordon run --json "$SCRIPT" typo.txt keep.txt
    expect_json '.stderr | contains("typo.txt: No such file")'
    expect_file keep.txt KEEP
    expect_absent typo.txt
    cordon run "$SCRIPT" data/in.txt new.txt
    expect_file new.txt INPUT
}

@test "a skill that fails on an undeclared argument is led to fs_args" {
    skill '' 'cat "$1"'
    try cordon run "$SCRIPT" data/in.txt
    stderr_has 'does not declare its argument ./data/in.txt' 'cordon learn'
    try cordon run --trace "$SCRIPT" data/in.txt
    stderr_has './data/in.txt is an argument'
    try cordon run "$SCRIPT" data/typo.txt
    stderr_lacks cordon:
    cordon learn --update "$SCRIPT" data/in.txt
    try cordon run "$SCRIPT" data/in.txt
    expect_success INPUT
}

@test "fs_args: write makes nothing in a folder that is writable anyway" {
    put data/keep.txt KEEP
    skill "$(declares 'fs_args: write' 'fs_write: [./data]')" '[ -f "$1" ] || exit 1; cat "$1" >"$2"'
    try cordon run --ceiling workspace "$SCRIPT" data/typo.txt data/keep.txt
    expect_status 1
    expect_file data/keep.txt KEEP
    cordon run --ceiling workspace "$SCRIPT" data/in.txt data/Makefile
    expect_file data/Makefile INPUT
}

@test "fs_args warns when a line of shell hides the arguments" {
    skill "$(declares 'fs_args: read')" 'cat "$1"'
    chmod +x "$SCRIPT"
    for rest in 'data/in.txt | wc -l' 'data/{in,out}.txt'; do
        try cordon run --ceiling workspace --skill "$SKILL" bash -c "$SCRIPT $rest"
        stderr_has 'fs_args cannot see'
    done
    try cordon run --ceiling workspace --json --skill "$SKILL" bash -c "$SCRIPT data/in.txt"
    expect_json '.stdout == "INPUT\n" and .warnings == []'
}

@test "a script that is named by a pattern gets the notice" {
    skill '' 'echo ran'
    for pattern in "${SCRIPT%/*}/*" "${SCRIPT%?}?" "${SCRIPT%?}[a-z]"; do
        try cordon run --ceiling workspace bash -c "for f in $pattern; do bash \$f; done"
        stderr_has 'is not held'
    done
    try cordon run --ceiling workspace --json bash -c 'for f in data/*; do cat $f; done'
    expect_json '.warnings == []'
}

@test "a glob with a variation selector, an open bracket or a misplaced root gets a warning" {
    put private.txt PRIVATE
    for glob in $'private.txt\xef\xb8\x8f' 'private.[tx' /private.txt; do
        ceiling 'fs_read: [.]' "deny: ['$glob']"
        try cordon run true
        stderr_has 'may match nothing'
    done
    ceiling 'fs_read: [.]' "deny: ['private.[t]xt', 'a\\[b', /absent.txt]"
    try cordon run --json true
    expect_json '.warnings == []'
}

@test "a secret goes to the listed skills alone, and is announced without a list" {
    export TOKEN=tok-0123456789
    skill "$(declares 'secrets: [npm]')" 'echo ${#TOKEN}'
    ceiling 'secrets: {npm: TOKEN}'
    try cordon run --json "$SCRIPT"
    expect_json '.stdout == "14\n" and (.warnings[0] | contains("secret npm"))'
    ceiling 'secrets: {npm: {env: TOKEN, skills: [skills]}}' 'fs_write: [.]'
    try cordon run bash "$SCRIPT"
    expect_success 14
    expect_quiet
    confined --secret npm 'echo ${#TOKEN}; touch free skills/planted'
    expect_output 0
    expect_file free
    expect_absent skills/planted
    ceiling 'secrets: {npm: {env: TOKEN, skills: [~/skills]}}'
    try cordon run "$SCRIPT"
    expect_success 0
    stderr_has 'dropped secrets npm'
    ln -s skills listed
    ceiling 'secrets: {npm: {env: TOKEN, skills: [listed]}}'
    try cordon run "$SCRIPT"
    expect_success 0
    ceiling 'secrets: {npm: {env: TOKEN, skill: [skills]}}'
    try cordon run "$SCRIPT"
    expect_error 125 'skill: unknown key'
}

@test "skills: false ends the search, and leaves --skill" {
    skill '' 'cat data/in.txt'
    ceiling 'skills: false'
    try cordon run "$SCRIPT"
    expect_success INPUT
    try cordon run --skill "$SKILL" "$SCRIPT"
    expect_status 1
}

@test "skill.md counts, and a SKILL.md never takes its place unannounced" {
    skill '' 'cat data/in.txt'
    mv "$SKILL/SKILL.md" "$SKILL/skill.md"
    try cordon run "$SCRIPT"
    expect_status 1
    put "$SKILL/SKILL.md" --- 'fs_read: [data]' ---
    try cordon run "$SCRIPT"
    expect_success INPUT
    stderr_has 'skill.md is ignored'
}

@test "a saved declaration takes the place of the skill's own" {
    put notes.txt NOTES
    skill 'fs_read: [notes.txt]' 'cat notes.txt data/in.txt'
    ln -s skills/demo linked
    saved=$HOME/.config/cordon/declarations$SKILL/declaration.yml
    put "$saved" 'version: 1' 'declaration: {fs_read: [data]}'
    try cordon run linked/scripts/run.sh
    expect_output INPUT
    put "$saved" 'version: 2' 'declaration: {}'
    try cordon run "$SCRIPT"
    expect_error 125 "$saved" 'only version 1'
    rm "$saved"
    try cordon run "$SCRIPT"
    expect_output NOTES
}

@test "another program's broken metadata is passed over, but not ours" {
    skill $'fs_read: [data]\nnetwork: none\nmetadata: {"other": {"bins": ["x"]}' 'cat data/in.txt'
    try cordon run "$SCRIPT"
    expect_success INPUT
    expect_quiet
    skill 'metadata: {"cordon": {"deny": ["x"]}' true
    try cordon run "$SCRIPT"
    expect_error 125 'not valid YAML'
}

@test "a declaration that is not read gets a warning, and an example in the text none" {
    skill '' true
    for text in $'<!-- licence -->\n---\nname: a\nnetwork: true\n---' $'name: a\nfs_read: [.]' \
        $'---\nname: a\n---\n---\nmetadata:\n  cordon: {}\n---' $'```md\n---\ntimeout: 5\n---\n```' \
        $'---\nmetadata:\n  fs_read: [.]\n---' $'---\nmetadata:\n  a:\n    cordon: {}\n---'; do
        put "$SKILL/SKILL.md" "$text"
        try cordon run --strict --json "$SCRIPT"
        expect_json '.exit_code == 0 and (.warnings[0] | test("SKILL.md:[0-9]: .* is ignored"))'
    done
    put "$SKILL/SKILL.md" --- 'name: a' --- 'timeout: see below' '```yaml' 'fs_read: [.]' '```'
    try cordon run "$SCRIPT"
    expect_quiet
}

@test "without a chosen ceiling a drop blames none, and names the flag that helps" {
    skill $'fs_write: [out]\nfs_read: [~/.ssh]\ntimeout: 5m\nnetwork: true' true
    try cordon run "$SCRIPT"
    stderr_has '--write allows' '--read allows' '--timeout allows' '--host-net allows'
    stderr_lacks ceiling
    try cordon run --strict --write out --read ~/.ssh --timeout 5m --host-net "$SCRIPT"
    expect_success
    try cordon run --ceiling default "$SCRIPT"
    stderr_has 'outside the ceiling'
    stderr_lacks ' --'
}
