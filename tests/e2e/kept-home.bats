#!/usr/bin/env bats
# --home, and the agents' profiles that keep one.
# shellcheck disable=SC2016,SC2154

load helpers

@test "a named home lasts, apart from others and from the real one, on both back ends" {
    need_landlock_abi 3
    confined --home one 'echo a >~/.t; mv ~/.t ~/notes'
    expect_quiet
    confined --home one --isolation landlock --quiet 'echo b >>~/notes'
    expect_quiet
    confined --home one --write ~ 'cat ~/notes'
    expect_success a b
    for isolation in namespaces landlock; do
        confined --home two --isolation $isolation --read ~ "cat ~/notes $HOME/.local/state/cordon/homes/one/home/notes"
        expect_output ''
    done
    expect_absent ~/notes
}

@test "a granted file that is saved by renaming lands, run after run" {
    need_landlock_abi 3
    for isolation in namespaces landlock namespaces; do
        put ~/.tool.json "$isolation"
        confined --home one --isolation $isolation --write ~/.tool.json \
            '{ cat ~/.tool.json; echo saved; } >~/.t; mv ~/.t ~/.tool.json'
        expect_file ~/.tool.json "$isolation" saved
    done
}

@test "one run's grants leave nothing in the way of the next, whose own files stay" {
    put ~/go/bin/tool REAL
    confined --home one --read ~/go/bin 'cat ~/go/bin/tool; mkdir ~/go/pkg'
    expect_status 1
    expect_output REAL
    confined --home one 'mkdir ~/go && echo KEPT >~/go/file'
    expect_success
    confined --home one --read ~/go/bin 'cat ~/go/file'
    expect_success KEPT
    stderr_has 'has its own ~/go'
}

@test "a link that a command leaves in its home is never followed" {
    put ~/.config/tool/settings REAL
    confined --home one "ln -s $OUTSIDE ~/.config"
    confined --home one --read ~/.config/tool true
    stderr_has 'has its own'
    try cordon prune --home one
    expect_success 'removed the home one'
    [[ $(ls "$OUTSIDE") == file ]]
}

@test "prune removes a home only by name, and not while it is in use" {
    touch busy
    try cordon start --wait 1ms --json --home one -- sh -c 'touch ~/.kept; while test -e busy; do sleep 0.02; done'
    id=$(jq -r '.id // .job' <<<"$output")
    try cordon prune --home one
    expect_error 125 'in use'
    rm busy
    cordon watch "$id"
    cordon prune
    confined --home one 'test -e ~/.kept'
    expect_success
    cordon prune --home one
    confined --home one 'test -e ~/.kept'
    expect_status 1
    try cordon prune --home other
    expect_error 125 'no home other'
}

@test "a home's name is checked, explain makes none, and a ceiling's choice stands" {
    for name in ../x . '' a/b; do
        confined --home "$name" true
        expect_error 125 --home
    done
    cordon explain --home one true
    expect_absent ~/.local/state/cordon/homes
    confined --ceiling claude --home work true
    expect_error 125 'home is both'
    confined --profile claude --home work true
    [[ $(ls ~/.local/state/cordon/homes) == work ]]
}

@test "an agent edits the project, but not what runs later" {
    planted=(.claude/settings.local.json .claude/skills/x/SKILL.md .mcp.json .envrc .vscode/tasks.json .git/config)
    for path in "${planted[@]}"; do put "$path" '{}'; done
    inherited=$(cordon explain --json --profile workspace | jq -c .grant.protect)
    for agent in claude codex gemini opencode; do
        confined --profile $agent "for f in data/in.txt ${planted[*]}; do echo x >>\$f && echo \$f; done"
        expect_output data/in.txt
        [[ -d ~/.local/state/cordon/homes/$agent ]]
        try cordon explain --json --profile $agent
        expect_json "$inherited - .grant.protect == []"
    done
}

@test "--trace reports no refusal of what the command does in a kept home" {
    confined --home kept --trace --json "echo MINE >~/note; cat ~/note $OUTSIDE/file"
    expect_json '.stdout == "MINE\n" and (.denied | map(.target)) == [env.OUTSIDE + "/file"]'
}
