#!/usr/bin/env bats
# A run gets what the declaration and every ceiling agree on.

load helpers

@test "a skill gets the intersection, and each drop is reported" {
    put notes.txt PRIVATE
    ceiling 'fs_write: [.]'
    skill $'fs_read: [./data, ~/.ssh]\nfs_write: [./out]' \
        "cp data/in.txt out/copy; cat notes.txt $HOME/.ssh/key; echo x >data/new"
    try cordon run "$SCRIPT"
    expect_output ''
    expect_file out/copy INPUT
    expect_absent data/new
    stderr_has 'cordon: ' fs_read .ssh ceiling
}

@test "a wide request is clamped" {
    ceiling 'fs_read: [./data]'
    skill 'fs_read: [/]' "cat data/in.txt $OUTSIDE/file"
    try cordon run "$SCRIPT"
    expect_output INPUT
}

@test "paths are compared by whole components" {
    put database/file PRIVATE
    ceiling 'fs_read: [./data]'
    skill 'fs_read: [./data, ./database]' 'cat data/in.txt database/file'
    try cordon run "$SCRIPT"
    expect_output INPUT
}

@test "--quiet hides drops and --strict refuses them" {
    skill 'network: true' 'echo ran'
    try cordon run --quiet "$SCRIPT"
    expect_success ran
    expect_quiet
    try cordon run --strict "$SCRIPT"
    expect_error 125 network
}

@test "a skill that declares nothing reads only its own folder" {
    ceiling 'fs_write: [.]'
    skill '' 'head -n 2 "$CORDON_SKILL_DIR/SKILL.md"; cat data/in.txt; touch "$CORDON_SKILL_DIR/new"'
    try cordon run "$SCRIPT"
    expect_output --- 'name: demo'
    expect_absent "$SKILL/new"
}

@test "the skill is found behind an interpreter, named, or ignored" {
    skill '' 'echo ran; cat data/in.txt'
    try cordon run bash "$SCRIPT"
    expect_output ran
    try cordon run --no-skill bash "$SCRIPT"
    expect_success ran INPUT
    confined --skill "$SKILL" 'echo ran; cat data/in.txt'
    expect_output ran
}

@test "the home folder is never a skill" {
    put "$HOME/SKILL.md" --- 'name: home' ---
    put tool.sh "cat data/in.txt $HOME/.ssh/key"
    try cordon run ./tool.sh
    expect_output INPUT
}

@test "a skill that contains the workspace is readable only as far as the ceiling allows" {
    put SKILL.md --- 'name: whole' 'fs_read: [./data]' ---
    put notes.txt PRIVATE
    put tool.sh 'cat data/in.txt notes.txt'
    ceiling 'fs_read: [./data]'
    try cordon run ./tool.sh
    expect_output INPUT
}

@test "--declare replaces the skill's declaration" {
    put notes.txt NOTES
    skill 'fs_read: [./data]' 'cat data/in.txt notes.txt'
    put "$BOX/asked.json" '{"fs_read": ["./notes.txt"]}'
    try cordon run --declare "$BOX/asked.json" "$SCRIPT"
    expect_output NOTES
}

@test "by default a bare command reads the workspace and writes nothing" {
    confined 'cat data/in.txt; touch made'
    expect_output INPUT
    expect_absent made
}

@test "flags need no ceiling, but obey a chosen one" {
    confined --write . 'echo first >made'
    confined --write . --ceiling default 'cat made; echo second >made'
    expect_output first
    expect_file made first
}

@test "--ceiling beats CORDON_CEILING, which beats the config file" {
    put "$HOME/.config/cordon/ceiling.yml" 'timeout: 11'
    try cordon explain --json
    expect_json '.grant.timeout == 11'
    ceiling 'timeout: 22'
    try cordon explain --json
    expect_json '.grant.timeout == 22'
    try cordon explain --json --ceiling ci
    expect_json '.grant.timeout == 3600'
}

@test "a file in the working tree is never taken for a ceiling" {
    for name in ceiling.yml .cordon/ceiling.yml default; do put $name 'fs_write: [.]'; done
    confined 'touch made'
    confined --ceiling default 'touch made'
    expect_absent made
    confined --ceiling ./default 'touch made'
    expect_success
}

@test "every ceiling clamps" {
    mkdir a b c
    put "$BOX/one.yml" 'fs_write: [./a, ./b]'
    put "$BOX/two.yml" 'fs_write: [./b, ./c]'
    confined --ceiling "$BOX/one.yml" --ceiling "$BOX/two.yml" --ceiling off 'touch {a,b,c}/made'
    [[ $(find . -name made) == ./b/made ]]
}

@test "extends starts from a profile and replaces its keys" {
    ceiling 'extends: ci' 'fs_write: [./out]'
    CI=yes confined 'echo $CI >out/made; touch made'
    expect_file out/made yes
    expect_absent made
}

@test "the network needs both sides" {
    serve tcp
    for case in 'true true HELLO' 'true false' 'false true' '[] true'; do
        read -r declared allowed answer <<<"$case"
        ceiling "network: $allowed"
        skill "network: $declared" "cat </dev/tcp/127.0.0.1/$PORT; true"
        try cordon run "$SCRIPT"
        expect_success "$answer"
    done
}

@test "--host-net opens the network and --no-net shuts it" {
    serve tcp
    confined --host-net "cat </dev/tcp/127.0.0.1/$PORT"
    expect_success HELLO
    ceiling 'network: true'
    confined --no-net "cat </dev/tcp/127.0.0.1/$PORT"
    stderr_has 'Connection refused'
}

@test "a variable needs both sides, and * matches a suffix" {
    ceiling 'env: [APP_*, UNASKED]'
    skill $'metadata:\n  cordon:\n    env: [APP_MODE, TOKEN]' 'echo "$APP_MODE $APP_KEY$TOKEN$UNASKED."'
    APP_MODE=fast APP_KEY=a TOKEN=b UNASKED=c try cordon run "$SCRIPT"
    expect_success 'fast .'
    stderr_has env TOKEN
}

@test "trust: core needs the ceiling's consent" {
    skill 'trust: core' "echo ran; cat $OUTSIDE/file"
    try cordon run "$SCRIPT"
    expect_output ran
    stderr_has trust
    ceiling "trusted: [$WS/skills]"
    try cordon run "$SCRIPT"
    expect_success ran PRIVATE
}

@test "trust: core keeps the ceiling's limits" {
    skill 'trust: core' 'for i in {1..30}; do sleep 20 & done; wait' run.bash
    ceiling "trusted: [$WS/skills]" 'memory: 256m' 'pids: 8'
    try cordon run --json --memory 1g "$SCRIPT"
    expect_json '.status == "pids" and (.grant | .memory == 268435456 and (.confined | not))'
    expect_json '[.dropped[].key] == ["memory"]'
}

@test "a trusted skill does not vouch for a script outside it" {
    skill 'trust: core' true
    ceiling "trusted: [$WS/skills]"
    put other.sh "echo ran; cat $OUTSIDE/file"
    try cordon run --skill "$SKILL" --read other.sh bash other.sh
    expect_output ran
    ln -s "$WS/other.sh" "$SKILL/link.sh"
    try cordon run "$SKILL/link.sh"
    output_lacks PRIVATE
}

@test "mode: off and enabled: false confine nothing" {
    for text in 'mode: off' 'enabled: false' 'extends: off'; do
        ceiling "$text"
        ANY=thing confined "cat $OUTSIDE/file; echo \$ANY"
        expect_success PRIVATE thing
    done
}

@test "a skill cannot use the keys of a ceiling" {
    for key in 'mode: off' "base_read: [$OUTSIDE]" "trusted: [$WS]"; do
        skill $'metadata:\n  cordon:\n    '"$key" "cat $OUTSIDE/file"
        try cordon run "$SCRIPT"
        expect_error 125 "${key%%:*}"
    done
}
