#!/usr/bin/env bats
# cordon fs: the file tools obey the grant, bound their output and lose nothing.

load helpers

# fs TOOL ARG...: tries a tool under the `workspace` profile.
fs() {
    try cordon fs "$1" --ceiling workspace "${@:2}"
}

@test "read numbers a window of lines and says how to go on" {
    put five.txt a b c d e
    fs read --offset 2 --limit 2 five.txt
    expect_success 'lines 2-3 of 5' $'     2\tb' $'     3\tc' '[cut: --limit is 2; go on with --offset 4]'
    fs read --json --offset 4 five.txt
    expect_json '.version == 1 and .lines == ["d", "e"] and .total == 5 and .truncated == false'
    fs read --offset 6 five.txt
    expect_error 125 'past its last line, 5'
    fs read --limit 0 five.txt
    expect_error 125 'whole number'
}

@test "read copes with CRLF, empty, binary, special and huge files" {
    printf '\xef\xbb\xbfa\r\nb' >crlf
    printf 'a\0b' >binary
    : >empty
    mkfifo pipe
    { seq 200000; head -c 3000000 /dev/zero | tr '\0' x; } >huge
    fs read --json crlf
    expect_json '.lines == ["a", "b"]'
    fs read empty
    expect_success 'lines 0-0 of 0'
    for case in binary:binary pipe:fifo data:folder missing:'does not exist'; do
        fs read "${case%:*}"
        expect_error 125 "${case#*:}"
    done
    fs read --json huge
    expect_json '.last == 2000 and .total == 200001 and .truncated'
    fs read --offset 200001 huge
    output_has 'x[cut: 2996000 bytes]'
    fs read --max-output 1k huge
    output_has 'max_output is'
    ((${#output} < 1200))
}

@test "a path outside the grant is refused alike whether or not it exists" {
    ln -s "$OUTSIDE" out
    local tool path present
    for tool in list tree read write delete 'grep x' 'edit --old P --new Q'; do
        for path in out/NAME "$OUTSIDE/NAME" ../../outside/NAME "$BOX/NAME/../home/ws/data"; do
            # shellcheck disable=SC2086
            fs $tool "${path/NAME/file}" </dev/null
            expect_error 126 refused
            # shellcheck disable=SC2154
            present=${stderr##*: }
            # shellcheck disable=SC2086
            fs $tool "${path/NAME/outside}" </dev/null
            expect_error 126 "$present"
        done
    done
    expect_file "$OUTSIDE/file" PRIVATE
    expect_absent "$OUTSIDE/outside"
    fs read --json out/file
    expect_json '.status == "refused" and .exit_code == 126'
    fs read ../ws/data/../data/in.txt
    output_has INPUT
}

@test "jail confines the tools and off does not" {
    try cordon fs read --ceiling jail "$OUTSIDE/file"
    expect_error 126
    try cordon fs read --ceiling off "$OUTSIDE/file"
    output_has PRIVATE
}

@test "denied names are out of reach, also as links and behind links" {
    put .env PRIVATE
    put .env.example SAMPLE
    ln -s .env alias
    ln -s in.txt data/.env
    ln -s data .env.d
    for path in .env alias data/.env .env.d/in.txt; do
        fs read "$path"
        expect_error 126 deny
    done
    fs write .env.local <<<x
    expect_error 126 deny
    fs tree
    expect_success .env.example alias@ data/ '  in.txt'
    fs grep 'PRIVATE|SAMPLE'
    expect_success '.env.example:1: SAMPLE'
}

@test "protected paths cannot be changed or sidestepped" {
    fs write .git <<<'gitdir: elsewhere'
    expect_error 126 'passes through'
    fs write .git/hooks/pre-commit <<<x
    expect_error 126 protect
    expect_absent .git
    fs write .git/HEAD <<<x
    expect_success 'created .git/HEAD'
}

@test "cordon's own files and the host's processes stay out of reach" {
    ceiling 'fs_write: [/]'
    put "$HOME/.local/state/cordon/note" PRIVATE
    put "$HOME/.local/state/other" PRIVATE
    try cordon fs grep PRIVATE "$HOME/.local"
    expect_success "$HOME/.local/state/other:1: PRIVATE"
    try cordon fs write "$CEILING" <<<'mode: off'
    expect_error 126 'ceiling file'
    try cordon fs read /proc/self/status
    expect_error 126 /proc
}

@test "a skill's folder is readable, and the system's is not" {
    put "$OUTSIDE/skill/SKILL.md" --- 'name: demo' --- MANUAL
    try cordon fs read --skill "$OUTSIDE/skill" "$OUTSIDE/skill/SKILL.md"
    output_has MANUAL
    for path in data/in.txt "$OUTSIDE/file" /etc/os-release; do
        try cordon fs read --skill "$OUTSIDE/skill" "$path"
        expect_error 126
    done
}

@test "a walk from an ungranted workspace covers only the granted paths" {
    put notes.txt INPUT
    ceiling 'fs_read: [./data]'
    try cordon fs tree
    expect_success data/ '  in.txt'
    stderr_has 'only the granted paths'
    try cordon fs grep INPUT
    expect_success 'data/in.txt:1: INPUT'
    try cordon fs list ..
    expect_error 126
}

@test "each operation is held separately" {
    ceiling 'fs: [{path: ., allow: [list, create]}]'
    try cordon fs write data/new <<<x
    expect_success
    try cordon fs list data
    expect_success in.txt new
    for tool in read write delete 'grep x' 'edit --old x --new y'; do
        # shellcheck disable=SC2086
        try cordon fs $tool data/new </dev/null
        expect_error 126
    done
    expect_file data/new x
}

@test "list and tree are bounded and follow no link" {
    put node_modules/x/index.js x
    put a/b/c x
    touch $'new\nline'
    ln -s "$OUTSIDE" out
    fs tree --depth 2
    output_has '  b/' 'node_modules/ [skipped]' out@
    output_lacks index.js file '  c' $'new\nline'
    stderr_has 'unopened at this --depth: 1'
    fs list --limit 2
    expect_success a/ data/ '[cut: --limit is 2]'
    fs list --json data
    expect_json '.entries == [{path: "data/in.txt", type: "file", size: 6}]'
}

@test "grep takes patterns, skips what is not text and bounds its matches" {
    printf 'Port 80\r\nd (x\r\n' >conf
    printf 'Port 80\0' >binary
    mkfifo pipe
    printf '%5000sNEEDLE%5000s\n' '' '' >long
    fs grep --ignore-case '^port \d+$'
    expect_success 'conf:1: Port 80'
    stderr_has 'binary files skipped: 1'
    fs grep --json --fixed '(x' conf
    expect_json '.matches == [{path: "conf", line: 2, text: "d (x"}]'
    fs grep NEEDLE
    output_has '[cut: 4900 bytes]' NEEDLE
    fs grep --limit 1 . conf
    expect_success 'conf:1: Port 80' '[cut: --limit is 1]'
    fs grep absent
    expect_status 1
    for pattern in '(x' '(a{999}){999}'; do
        fs grep "$pattern"
        expect_error 125 'bad pattern'
    done
}

@test "a pattern finds in a long line what it finds in a short one" {
    local pattern text='foo_1 ÉTÉ, 345 (x) aab'
    printf '%s\n%9000s\377 %s\n%9000s\n' "$text" '' "$text" '' >text
    for pattern in '\w{5} \S+,' '[[:upper:]]{3}' '\b\d+\b' '(a{1,2}b){1,}$' '[](]x+\)' '(a+)\1b' \
        '(^|\b)foo+' '.{0,300}aab' '\x+'; do
        fs grep --json "$pattern" text
        expect_json '[.matches[].line] == [1, 2] and (.matches[1].text | endswith("aab"))'
    done
    fs grep --json --ignore-case 'é+t' text
    expect_json '[.matches[].line] == [1, 2]'
    fs grep '\w{6}' text
    expect_status 1
}

@test "a repetition does not make a long line take hours" {
    head -c 1000000 /dev/zero | tr '\0' a >long
    fs grep '[^#]+NEEDLE' long
    expect_status 1
}

@test "a search that would take hours times out" {
    head -c 1000000 /dev/zero | tr '\0' a >long
    fs grep --json --timeout 0.2 '(a*)*\1b' long
    expect_status 124
    expect_json '.status == "timeout"'
}

@test "secrets are redacted before anything is cut or matched" {
    export TOKEN=$'hunter2-first\nhunter2-second'
    put keys "$(printf '%3995s' '')$TOKEN" last
    fs read --secret TOKEN keys
    output_has '[reda' $'3\tlast'
    output_lacks hunte
    fs grep --secret TOKEN hunter2
    expect_status 1
    fs grep hunter2
    expect_success
    export TOKEN=hunter2-name
    touch "$TOKEN"
    for arguments in list 'list --json' "read --json $TOKEN.missing"; do
        # shellcheck disable=SC2086
        fs $arguments --secret TOKEN
        output_has '[redacted:TOKEN]'
        output_lacks hunter2
        stderr_lacks hunter2
    done
}

@test "write replaces in one step, keeps the mode and makes folders" {
    put script old
    chmod 750 script
    ln script before
    fs write script <<<new
    expect_success 'modified script'
    expect_file script new
    expect_file before old
    [[ $(stat -c %a script) == 750 ]]
    fs write --json a/b/c <<<x
    expect_json '.operation == "created" and .path == "a/b/c"'
    [[ $(stat -c %a a/b/c) == 644 ]]
    mkfifo pipe
    fs write pipe <<<x
    expect_error 125 fifo
}

@test "a write that fails leaves the old file and no draft" {
    try bash -c 'ulimit -f 1; seq 10000 | cordon fs write --write . data/in.txt'
    expect_error 125 'too large'
    expect_file data/in.txt INPUT
    [[ $(ls -A data) == in.txt ]]
}

@test "a granted file is written but not replaced" {
    local inode
    inode=$(stat -c %i data/in.txt)
    try cordon fs write --write data/in.txt data/in.txt <<<x
    expect_success
    expect_file data/in.txt x
    [[ $(stat -c %i data/in.txt) == "$inode" ]]
    try cordon fs delete --write data/in.txt data/in.txt
    expect_error 126 'not replaced'
    try cordon fs write --write out/new.txt out/new.txt <<<y
    expect_file out/new.txt y
}

@test "edit needs exactly one match and keeps CRLF" {
    printf 'one\r\ntwo\r\naaa\r\n' >text
    fs edit --old aa --new b text
    expect_error 125 'more than once'
    fs edit --old three --new b text
    expect_error 125 'not in it'
    fs edit --old one text
    expect_error 125 --new
    fs edit --old $'one\ntwo' --new $'1\n2\n3' text
    expect_success
    fs edit --old $'\naaa' --new '' text
    cmp text <(printf '1\r\n2\r\n3\r\n')
}

@test "edits at the same time lose nothing" {
    local number editors=()
    seq -f 'old%g.' 12 >text
    for number in {1..12}; do
        cordon fs edit --write . --old "old$number." --new "new$number." text &
        editors+=($!)
    done
    wait "${editors[@]}"
    cmp text <(seq -f 'new%g.' 12)
}

@test "delete takes a link itself, a file or an empty folder" {
    ln -s "$OUTSIDE/file" link
    fs delete link
    expect_success 'deleted link'
    expect_file "$OUTSIDE/file" PRIVATE
    fs delete data
    expect_error 125 'not empty'
    fs delete data/in.txt
    fs delete data/
    expect_absent link data
    fs delete .
    expect_error 126
}

@test "a link swapped in after the check does not redirect a write" {
    mkfifo "$BOX/input"
    cordon fs write --write . data/file <"$BOX/input" 2>"$BOX/said" &
    local writer=$! status=0
    {
        # More than a pipe holds: once it is taken, the path has been checked.
        head -c 2000000 /dev/zero
        mv data moved
        ln -s "$OUTSIDE" data
    } >"$BOX/input"
    wait "$writer" || status=$?
    expect_file "$OUTSIDE/file" PRIVATE
    grep 'a link took the place' "$BOX/said"
    expect_status 126
}
