#!/usr/bin/env bats
# learn: the declaration is small, and a strict run under it works.
# shellcheck disable=SC2016,SC2088

load helpers
load lib/learning

setup() {
    enter_box
    ceiling 'fs_write: ["~"]' "fs_read: [/]"
}

teardown() {
    [[ -z ${IN_TMP-} ]] || rm -rf "$IN_TMP"
    leave_box
}

@test "only the declaration is on stdout, and the status is the command's" {
    try cordon learn bash -c 'cat data/in.txt; exit 3'
    expect_status 3
    expect_output fs_read: '- ./data/in.txt'
    stderr_has INPUT 'status 3'
    try cordon learn --json cat data/in.txt
    expect_result '.declaration == {fs_read: ["./data/in.txt"]}'
    learns '{}' -- true
}

@test "what the ceiling refuses stays refused, and is listed apart" {
    ceiling 'fs_read: [./data]'
    try cordon learn bash -c 'cat data/in.txt ~/.ssh/key; : >data/new; true'
    expect_success fs_read: '- ./data/in.txt'
    stderr_has 'refused read ~/.ssh/key: the ceiling' 'refused create ./data/new: the ceiling'
    stderr_lacks PRIVATE
    expect_absent data/new
}

@test "many files fold into their folder, but never into the home folder or /" {
    touch data/{a,b,c,d} ~/{a,b,c,d,e,f,g,h,i}
    learns fs_read: '- ./data' -- cat data/{a,b,c,d}
    learns fs_read: '- ~/'{a,b,c,d,e,f,g,h,i} -- bash -c 'cat ~/{a,b,c,d,e,f,g,h,i}'
    learns fs_read: '- ~/'{a,b,c} -- bash -c 'cat ~/[abc]'
    learns fs_read: '- ./data' -- bash -c 'cat data/*.txt'
}

@test "an edit takes the file, and a new or removed name its folder" {
    learns fs_write: '- ./data/in.txt' -- bash -c 'echo >>data/in.txt'
    learns fs_write: '- ./data' -- sed -i s/I/O/ data/in.txt
    learns fs: '- path: .' '  allow:' '  - list' fs_write: '- ./out' '- ./v1.0/' -- \
        bash -c 'mkdir -p out/a v1.0; : >out/a/b'
    learns fs_write: '- .' -- bash -ec 'rm -rf built; mkdir built'
    learns fs_write: '- .' -- bash -ec 'rm -rf work; mkdir work; rm -r work'
    learns '{}' -- rm -f missing
    learns fs_write: '- ~/new.txt' -- bash -ec ': >~/new.txt; : >~/lock; rm ~/lock; mktemp'
}

@test "a rename across folders takes the folder that holds both" {
    need_tool perl
    put queue/new/job JOB
    mkdir queue/done
    learns fs_write: '- ./queue' -- perl -e 'rename "queue/new/job", "queue/done/job" or die'
    learns fs_write: '- ./queue' -- mv queue/done/job queue/new/
}

@test "paths are spelled through the links that were used" {
    ln -s "$OUTSIDE" outside
    ln -s data/in.txt short
    learns fs_read: '- ./outside/file' '- ./short' -- cat outside/file short
    mkdir detour
    learns -- cat detour/../data/in.txt
    ln -s missing data/dangling
    learns fs_read: '- ./data' -- readlink data/dangling
}

@test "odd names survive, and one that YAML cannot spell gives way to its folder" {
    touch 'data/#a: b, c' $'data/new\nline' 'data/ é ' '~'
    learns -- cat 'data/#a: b, c' $'data/new\nline' 'data/ é ' ./~
    touch $'data/\xff' ~/$'\xff'
    learns fs_read: '- ./data' -- cat $'data/\xff'
    try cordon learn cat ~/$'\xff'
    expect_success '{}'
    stderr_has 'is left out'
}

@test "a make build" {
    need_tool make cc
    put src/main.c '#include "answer.h"' 'int main(void) { return ANSWER; }'
    put include/answer.h '#define ANSWER 0'
    put Makefile 'build/main: src/main.c' $'\tmkdir -p build && cc -Iinclude -o $@ $< && $@'
    learns -- make
    [[ -x build/main && $(grep -A9 fs_write "$BOX/learnt.yml") == $'fs_write:\n- ./build' ]]
}

@test "a Python script with imports, one of them from the user's own packages" {
    need_tool /usr/bin/python3
    put "$(/usr/bin/python3 -m site --user-site)/installed.py" 'WORD = "installed"'
    put lib/local.py 'WORD = "local"'
    skill '' 'import json, sqlite3, sys; sys.path.append("lib"); import installed, local, sibling
print(installed.WORD, local.WORD, sibling.WORD)' run.py
    put "$SKILL/scripts/sibling.py" 'WORD = "sibling"'
    learns -- /usr/bin/python3 "$SCRIPT"
    expect_output 'installed local sibling'
    not grep -e fs_write -e skills "$BOX/learnt.yml"
}

@test "Ruby and git" {
    need_tool ruby git
    learns fs_read: '- ./data/in.txt' -- ruby --disable-gems -rjson -e 'File.read("data/in.txt")'
    git init -q
    learns fs_read: '- ./data' fs: '- path: .' '  allow:' '  - list' fs_write: '- ./.git' -- git add .
}

@test "every example skill" {
    need_tool node
    cp -R "$ROOT/examples/workspace/." .
    cp -R "$ROOT/examples/skills" .
    ceiling "$(<"$ROOT/examples/ceiling.yml")"
    local -A arguments=([csv-summary]=data/sales.csv [checksums]=record)
    for folder in skills/*; do
        # shellcheck disable=SC2086
        learns -- "$folder"/scripts/* ${arguments[${folder#*/}]-}
    done
}

@test "every profile learns the same" {
    for profile in workspace agent ci container jail off; do
        rm -rf out
        learns fs_read: '- ./data/in.txt' fs_write: '- ./out' -- --ceiling "$profile" \
            bash -ec 'mkdir -p out; cat data/in.txt >out/copy; rm -r "$(mktemp -d)"'
    done
}

@test "a workspace below /tmp, and Landlock alone" {
    need_landlock_abi 3
    IN_TMP=$(mktemp -d /tmp/cordon-learn.XXXXXX)
    cp -R data "$IN_TMP"
    cd "$IN_TMP"
    ceiling 'fs_write: [.]'
    local code='ls >/dev/null; mkdir -p out; cat data/in.txt >out/copy; mktemp'
    try cordon learn --json --isolation landlock bash -ec "$code"
    expect_json '.declaration == {fs_read: ["./data/in.txt"], fs_write: ["./out"],
        fs: [{path: ".", allow: ["list"]}]}'
    learns -- bash -ec "$code"
}

@test "--update merges into SKILL.md, keeps the rest, and then has nothing to add" {
    skill $'metadata:\n  cordon:\n    fs_read: [./docs] # kept' 'cat data/in.txt'
    sed -i 's/$/\r/' "$SKILL/SKILL.md"
    chmod 640 "$SKILL/SKILL.md"
    sed 's,\./docs,&\, ./data/in.txt,' "$SKILL/SKILL.md" >"$BOX/expected"
    for message in updated 'nothing to add'; do
        try cordon learn --update "$SCRIPT"
        stderr_has "$message"
        cmp "$BOX/expected" "$SKILL/SKILL.md"
    done
    [[ $(stat -c %a "$SKILL/SKILL.md") == 640 ]]
}

@test "--update indents as the map beside it, which the reference validator requires" {
    skill $'metadata:\n  other:\n      a: b' 'cat data/in.txt'
    cordon learn --update "$SCRIPT"
    grep -x '      fs_read:' "$SKILL/SKILL.md"
    cordon run --strict "$SCRIPT"
}

@test "--update raises a timeout that the run comes close to" {
    skill 'metadata: {cordon: {timeout: 0.1}}' 'sleep 0.1'
    cordon learn --update "$SCRIPT"
    try cordon explain --json "$SCRIPT"
    expect_json '.grant.timeout == 60'
    skill 'timeout: 0.1' 'sleep 0.1'
    try cordon learn --update "$SCRIPT"
    stderr_has 'SKILL.md:4: the run took over half of this timeout'
}

@test "--update needs a skill whose SKILL.md is no link, before anything runs" {
    try cordon learn --update touch ran
    expect_error 125 'no SKILL.md'
    skill '' 'touch ran'
    mv "$SKILL/SKILL.md" "$OUTSIDE/"
    ln -s "$OUTSIDE/SKILL.md" "$SKILL/"
    try cordon learn --update "$SCRIPT"
    expect_error 125 'not a regular file'
    expect_absent ran
}

@test "a secret's value reaches neither the declaration nor SKILL.md" {
    export TOKEN=sesame-opens
    ceiling 'secrets: {token: TOKEN}'
    put "data/$TOKEN" CACHED
    skill 'metadata: {cordon: {secrets: [token]}}' 'cat "data/$TOKEN"'
    try cordon learn --update "$SCRIPT"
    expect_success fs_read: '- ./data' secrets: '- token'
    not grep "$TOKEN" "$SKILL/SKILL.md"
    try cordon run --strict "$SCRIPT"
    expect_success CACHED
}

@test "--trace, learn --update and --strict confine an undeclared skill" {
    cp -R "$ROOT/examples/workspace/." .
    cp -R "$ROOT/examples/skills" .
    unset CORDON_CEILING
    put skills/csv-summary/SKILL.md --- 'name: csv-summary' ---
    summarise=skills/csv-summary/scripts/summarise.py
    try cordon run --trace "$summarise" data/sales.csv
    stderr_has 'refused read ./data/sales.csv'
    cordon learn --update --ceiling workspace "$summarise" data/sales.csv
    rm -r out
    try cordon run --strict --ceiling workspace "$summarise" data/sales.csv
    expect_success 'wrote out/sales.md'
    cp data/sales.csv next.csv
    try cordon run --strict --ceiling workspace "$summarise" next.csv
    expect_success 'wrote out/next.md'
}

@test "a skill's inputs and outputs become fs_args, which fits the next ones" {
    put notes PRIVATE
    mkdir out
    ln -s data linked
    skill '' 'cat "$1" >"${2#--out=}"; [ -z "$3" ] || cat notes'
    learns 'fs_args: read' -- "$SCRIPT" linked/in.txt /dev/null
    learns 'fs_args: read' fs_write: '- ./out' -- "$SCRIPT" data/in.txt out/plain
    learns 'fs_args: read' fs_write: '- ./out' -- "$SCRIPT" data/in.txt --out=out/copy.txt
    learns 'fs_args: read' fs_write: '- ./out' -- "$SCRIPT" data/in.txt out/copy.txt
    learns 'fs_args: write' -- "$SCRIPT" data/in.txt --out=copy.txt
    put next.txt NEXT
    try cordon run --strict --declare "$BOX/learnt.yml" "$SCRIPT" next.txt other.txt more
    expect_output ''
    expect_file other.txt NEXT
    ceiling 'fs_read: [.]' 'fs_write: [./out]'
    learns 'fs_args: read' fs_write: '- ./out' -- "$SCRIPT" data/in.txt out/new.txt
}

@test "an output that is named after an input gives its folder, even if an earlier run left it" {
    put out/in.txt.count OLD
    put logs/index.log OLD
    skill '' 'wc -w <"$1" >"out/${1##*/}.count"; echo ran >>logs/index.log'
    learns 'fs_args: read' fs_write: '- ./logs/index.log' '- ./out' -- "$SCRIPT" data/in.txt
}

@test "learn says which targets cordon will make in the command's place" {
    try cordon learn bash -c 'mkdir out && : >out/a'
    stderr_has 'once declared, ./out will already exist'
    try cordon learn bash -c 'mkdir -p out && : >out/b'
    stderr_lacks 'already exist'
    try cordon learn bash -c ': >~/.toolrc'
    stderr_has '~/.toolrc must exist before each run'
}

@test "a folder that holds credentials is not folded into, or else it is said" {
    put ~/.cargo/credentials.toml PRIVATE
    touch ~/.cargo/{a,b,c,d,e}
    learns fs_read: '- ~/.cargo/'{a,b,c,d,e} -- bash -c 'cat ~/.cargo/{a,b,c,d,e}'
    try cordon learn bash -c ': >~/.cargo/lock'
    stderr_has "opens credentials: ~/.cargo/credentials.toml (cargo's token)"
}

@test "a routine place is declared if the command came for it" {
    mkdir ~/.terminfo && touch ~/.terminfo/{1..30}
    learns fs_read: '- ~/.terminfo' -- bash -c 'cat ~/.terminfo/{1..30}'
    try cordon learn cat ~/.terminfo/1
    expect_success '{}'
    stderr_has 'leaves out ~/.terminfo'
}

@test "--update writes nothing in flow style, and no three dashes" {
    need_landlock_abi 3
    put a---b DASHES
    skill '' 'cat a---b; ls data'
    cordon learn --update "$SCRIPT"
    not grep '[][{}]\|.---' "$SKILL/SKILL.md"
    try cordon run --strict "$SCRIPT"
    expect_success DASHES in.txt
}

@test "--save takes the place of the skill's own declaration, keeps its limits, and adds up" {
    touch a b
    skill 'metadata: {cordon: {fs_read: [~/.ssh], deny: ["*.key", "!a.key"], memory: 1g}}' \
        'cat "$1" && cat "${2#-}"'
    cp "$SKILL/SKILL.md" "$BOX/manifest"
    cordon learn --save "$SCRIPT" data/in.txt -a
    cordon learn --save "$SCRIPT" data/in.txt -b
    cmp "$SKILL/SKILL.md" "$BOX/manifest"
    put next.txt NEXT
    for name in a b; do
        try cordon run --strict "$SCRIPT" next.txt "-$name"
        expect_success NEXT
    done
    try cordon explain --json "$SCRIPT"
    expect_json '.grant | .memory == 1073741824 and .deny == ["*.key", "!a.key"]'
    try cordon run --trace "$SCRIPT" next.txt "-$HOME/.ssh/key"
    expect_output NEXT
    stderr_has 'under `declaration`, set fs_read: [./a, ./b, ~/.ssh/key]'
    try cordon learn --update "$SCRIPT" a -a
    stderr_has 'takes its place'
}

@test "--save needs a skill and goes without --update, before anything runs" {
    try cordon learn --save touch ran
    expect_error 125 '--save: there is no SKILL.md'
    skill '' 'touch ran'
    try cordon learn --save --update "$SCRIPT"
    expect_error 125 'pass one of them'
    expect_absent ran
}

@test "--save keeps the variables and secrets that the run was not granted" {
    skill 'metadata: {cordon: {env: [COLOUR], secrets: [npm]}}' true
    cordon learn --save "$SCRIPT"
    try cordon run "$SCRIPT"
    stderr_has COLOUR npm
}

@test "--save says when the ceiling kept it from looking for the skill" {
    skill '' true
    ceiling 'skills: false' 'fs_read: [.]'
    try cordon learn --save "$SCRIPT"
    expect_error 125 'skills: false'
    cordon learn --save --skill "$SKILL" "$SCRIPT"
}

@test "advice for mkdir is the parent, or says that the folder will exist" {
    ceiling 'fs_write: [.]'
    skill '' 'mkdir "$1"'
    try cordon run --trace --read data "$SCRIPT" data/new
    stderr_has '--write ./data'
    stderr_lacks '--write ./data/new'
    cordon run --write ./data "$SCRIPT" data/new
    try cordon run --trace --read . "$SCRIPT" new
    stderr_has '--write ./new' './new will already exist'
}
