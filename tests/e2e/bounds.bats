#!/usr/bin/env bats
# Input past each stated limit is refused, and input at the limit is not. cordon itself runs under a
# cap on memory and CPU time, so a refusal that came only after much work would fail too.
load helpers

KIB=1024
MIB=$((1024 * KIB))

setup() {
    enter_box
    need_tool prlimit
    need_no_sanitizer "AddressSanitizer's shadow memory does not fit under a cap"
    CAP=$((256 * MIB))
}

capped() {
    prlimit --as="$CAP" --cpu=10 cordon "$@"
}

# decide OPTION MAKER SIZE: tries the file that `MAKER SIZE` prints. The grant is too long to keep.
decide() {
    local file=$BOX/policy.${SUFFIX:-yml}
    "${@:2}" >"$file"
    try silently capped explain --json "$1" "$file" true
}

silently() {
    "$@" >/dev/null
}

# holds_at LIMIT TEXT OPTION MAKER...: LIMIT is accepted, and one more is refused with TEXT.
holds_at() {
    decide "${@:3}" "$1"
    expect_success
    decide "${@:3}" $(($1 + 1))
    expect_error 125 "$2"
}

# repeated TEXT COUNT
repeated() {
    yes -- "$1" | head -n "$2" | tr -d '\n'
}

# padded TEXT SIZE: TEXT, then a comment, SIZE bytes in all.
padded() {
    printf '%s\n#%s\n' "$1" "$(repeated x $(($2 - ${#1} - 3)))"
}

# listed START FORMAT END COUNT: numbered items between START and END.
listed() {
    echo "$1$(seq -s , -f "$2" "$4")$3"
}

@test "a ceiling or declaration of 1 MiB" {
    holds_at "$MIB" '1024 KiB' --ceiling padded 'timeout: 5'
    holds_at "$MIB" '1024 KiB' --declare padded 'timeout: 5'
    for option in --ceiling --declare; do
        try capped explain "$option" /dev/zero true
        expect_error 125 '1024 KiB'
    done
}

@test "front matter of 1 MiB, in a SKILL.md of any size" {
    skill '' true
    { padded $'---\ntimeout: 5' $((MIB - 4)) && echo ---; } >"$SKILL/SKILL.md"
    truncate --size 8G "$SKILL/SKILL.md"
    try capped explain --json "$SCRIPT"
    expect_json '.grant.timeout == 5'
    { padded $'---\ntimeout: 5' $((MIB - 2)) && echo ---; } >"$SKILL/SKILL.md"
    truncate --size 8G "$SKILL/SKILL.md"
    try capped explain "$SCRIPT"
    expect_error 125 'within 1024 KiB'
}

# In braces, so that the other program's key cannot be passed over.
nested() {
    echo "{sandbox: {timeout: 5}, other: $(repeated [ $(($1 - 1)))$(repeated ] $(($1 - 1)))}"
}

@test "nesting of 32 levels" {
    holds_at 32 'more than 32 deep' --ceiling nested
    decide --ceiling nested 500000
    expect_error 125 'more than 32 deep'
}

aliases() {
    echo "env: [&a A$(repeated ', *a' "$1")]"
}

# 32 aliases of an anchor that takes this many bytes.
long_aliases() {
    echo "env: [&a $(repeated A $(($1 - 3)))$(repeated ', *a' 32)]"
}

doubling_aliases() {
    echo 'a0: &a0 [x, x]'
    for ((i = 1; i <= $1; i++)); do echo "a$i: &a$i [*a$((i - 1)), *a$((i - 1))]"; done
    echo 'sandbox: {timeout: 5}'
}

@test "64 aliases, which repeat 1 MiB" {
    holds_at 64 'more than 64 aliases' --declare aliases
    holds_at $((32 * KIB)) 'aliases repeat more than' --declare long_aliases
    decide --declare doubling_aliases 31
    expect_error 125 'aliases repeat more than'
}

directives() {
    seq -f '%%TAG !t%g! x' "$1"
    printf -- '---\ntimeout: 5\n'
}

@test "64 %TAG directives" {
    holds_at 64 '64 %TAG' --declare directives
    decide --declare directives 60000
    expect_error 125 '64 %TAG'
}

@test "20,000 paths" {
    holds_at 20000 '20000 items' --declare listed 'fs_read: [' /%g ']'
    holds_at 20000 '20000 items' --declare listed 'fs_write: ' /%g ''
    holds_at 20000 '20000 items' --declare listed 'fs: [' '{path: /%g, allow: read}' ']'
}

@test "a whole file of the shortest items" {
    put "$BOX/list.yml" "fs_read: [$(repeated a, 500000)]"
    put "$BOX/string.yml" "fs_read: $(repeated a, 500000)"
    for file in list string; do
        try capped explain --declare "$BOX/$file.yml" true
        expect_error 125 '20000 items'
    done
}

@test "1,024 items in any other list" {
    for list in deny:a%g protect:a%g network:h%g.example listen:%g unix_sockets:s%g env:A%g \
        trusted:/t%g base_read:/b%g private_networks:fd00::%g; do
        holds_at 1024 '1024 items' --ceiling listed "${list%%:*}: [" "${list#*:}" ']'
    done
    holds_at 1024 '1024 items' --ceiling listed 'secrets: {' 's%g: A' '}'
    holds_at 1024 '1024 items' --ceiling listed 'exec: {allow: [' 'ls %g' ']}'
    holds_at 1024 '1024 items' --ceiling listed 'commands: {' 'c%g: ls' '}'
    holds_at 1024 '1024 words' --ceiling listed 'commands: {c: [' w%g ']}'
}

# spelled KEY TEXT COUNT: a list whose one item is TEXT, repeated.
spelled() {
    echo "$1: ['$(repeated "$2" "$3")']"
}

@test "a path or glob of 4,095 bytes, and a glob of 60 components" {
    holds_at 4095 '4095 bytes' --declare spelled fs_read a
    holds_at 4095 '4095 bytes' --declare spelled deny a
    holds_at 60 '60 components' --declare spelled deny '*/'
}

long_host() {
    echo "network: [$(repeated a. 120)$(repeated b $(($1 - 240)))]"
}

@test "a host name of 253 bytes, and a label of 63" {
    holds_at 253 network --declare long_host
    holds_at 63 network --declare spelled network a
}

@test "40 links on the way to a path" {
    ln -s data link1
    for i in {2..41}; do ln -s "link$((i - 1))" "link$i"; done
    try capped explain --json --read link40 true
    expect_json '.dropped == []'
    try capped explain --json --read link41 true
    expect_json '.dropped[0].reason == "a link that loops"'
}

@test "1,000,000 steps to follow links" {
    # Each name looked up in so long a folder takes about 30 steps, and each path about 60,000.
    deep=$(repeated "$(repeated d 250)/" 15)
    mkdir -p "$deep"
    ln -s "$(repeated ./ 2000)" "$deep/here"
    ln -s "$deep/here" long
    decide --declare listed 'fs_read: [' long/%g ']' 15
    expect_success
    decide --declare listed 'fs_read: [' long/%g ']' 18
    expect_error 125 '1000000 steps'
    decide --declare listed 'fs_read: [' long/%g ']' 20000
    expect_error 125 '1000000 steps'
}

@test "a file of 256 MiB for the file tools" {
    CAP=$((1024 * MIB))
    try capped fs write --write . big </dev/zero
    expect_error 125 '256 MiB'
    expect_absent big
    repeated x $((8 * KIB)) >big
    truncate --size $((256 * MIB)) big
    try capped fs edit --write . --old absent --new '' big
    stderr_lacks '256 MiB'
    stderr_has big
    truncate --size $((256 * MIB + 1)) big
    try capped fs edit --write . --old absent --new '' big
    expect_error 125 '256 MiB'
}

@test "counts in a pattern that multiply to 2,000" {
    try capped fs grep '(I{1,40}){1,50}' data
    expect_success 'data/in.txt:1: INPUT'
    for pattern in '(I{1,40}){1,51}' '(((I{255}){255}){255}){255}'; do
        try capped fs grep "$pattern" data
        expect_error 125 'more than 2000'
    done
}

@test "a SKILL.md of 64 MiB for learn --update" {
    CAP=$((1024 * MIB))
    skill '' true
    truncate --size $((64 * MIB)) "$SKILL/SKILL.md"
    try capped learn --update "$SCRIPT"
    expect_success
    truncate --size 8G "$SKILL/SKILL.md"
    try capped learn --update "$SCRIPT"
    expect_status 125
    stderr_has '64 MiB'
}

# fill COUNT: a command that makes `first`, and COUNT files whose paths take nearly 4,000 bytes.
fill() {
    local deep
    deep=$(repeated "$(repeated d 200)/" $(((3600 - ${#PWD}) / 201)))
    echo "touch first && mkdir -p $deep && cd $deep && seq -f %0250g $1 | xargs touch"
}

@test "64 MiB of paths in staged changes" {
    CAP=$((1024 * MIB))
    try capped run --write . --write-mode atomic sh -c "$(fill 19000)"
    expect_status 125
    stderr_has 'nothing was applied'
    stderr_has '64 MiB of paths'
    expect_absent first
    try capped run --write . --write-mode atomic sh -c "$(fill 100)"
    expect_success
    [[ -f first ]]
}

@test "64 MiB of paths for --changes" {
    try capped run --write . --changes sh -c "$(fill 19000)"
    expect_success
    stderr_has 'the list of changes is incomplete'
    # What was there before the run does not count.
    try capped run --write . --changes touch second
    expect_success
    stderr_has '1 created'
    stderr_lacks incomplete
}

@test "an elevation of 24 hours" {
    try capped approvals elevate 86400
    expect_success
    try capped approvals elevate 86401
    expect_error 125 24h
}
