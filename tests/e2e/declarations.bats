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
