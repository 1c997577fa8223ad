#!/usr/bin/env bats
# A skill is held to its declaration however it is called, or cordon says that it is not.

load helpers

setup() {
    enter_box
    ceiling 'extends: workspace'
    skill '' "echo ran; cat $WS/data/in.txt 2>/dev/null; true"
}

@test "a wrapped skill gets its declaration, unless the search is off" {
    for command in "env A=1 bash $SCRIPT" "timeout 9 nice -n 5 stdbuf -oL bash $SCRIPT" \
        "bash -c 'exec bash ~/ws/skills/demo/scripts/run.sh \"a b\" 2>&1'" \
        "sh -c 'cd data && sh ../skills/demo/scripts/run.sh'"; do
        eval "try cordon run --strict -- $command"
        expect_success ran
        expect_quiet
        eval "try cordon run --no-skill -- $command"
        expect_success ran INPUT
        expect_quiet
    done
}

@test "a Python module is found from the folder and from PYTHONPATH" {
    need_tool python3
    skill '' "import os; print(os.path.exists('$WS/data/in.txt'))" tool.py
    for line in 'cd skills/demo && python3 -m scripts.tool' 'python3 -m skills.demo.scripts.tool' \
        'PYTHONPATH=skills/demo/scripts python3 -Bm tool'; do
        confined "$line"
        expect_success False
    done
    confined 'cd skills/demo; python3 -m scripts.tool'
    expect_success True
    stderr_has '--skill ./skills/demo'
}

@test "python -m earns no trust, where the same file as a script does" {
    need_tool /usr/bin/python3
    skill 'trust: core' ''
    put "$SKILL/tool.py" 'import os; print(os.path.exists("data/in.txt"))'
    ceiling "trusted: [$SKILL]"
    try cordon run /usr/bin/python3 skills/demo/tool.py
    expect_success True
    try cordon run /usr/bin/python3 -m skills.demo.tool
    expect_success False
    stderr_has 'dropped trust core: a wrapper'
}

@test "any other command that names a script stays bare, and is told of --skill" {
    for line in "bash $SCRIPT | cat" 'cd skills/demo; bash scripts/run.sh' \
        'D=skills/demo; bash "$D"/scripts/run.sh'; do
        confined --strict --json "$line"
        expect_json '.stdout == "ran\nINPUT\n" and (.warnings[0] | endswith("--skill ./skills/demo"))'
    done
    confined --skill ./skills/demo "bash $SCRIPT | cat"
    expect_success ran
    confined --quiet "bash $SCRIPT | cat"
    expect_quiet
    confined 'ls skills/demo; cat skills/demo/SKILL.md'
    expect_quiet
}

@test "the shell's redirections and patterns work for a wrapped skill" {
    put notes.txt NOTES
    put data/other.md OTHER
    skill 'metadata: {cordon: {fs_args: read}}' 'cat - "$@" data/other.md'
    confined "bash $SCRIPT data/*.txt <notes.txt >log 2>/dev/null"
    expect_file log NOTES INPUT
    confined "bash $SCRIPT <$OUTSIDE/file"
    expect_status 1
    output_lacks PRIVATE
}

@test "a skill behind a linked folder runs through an interpreter and a shell" {
    mkdir .claude "$HOME/.claude"
    ln -s ../skills .claude/skills
    ln -s "$SKILL" "$HOME/.claude/demo"
    try cordon run bash .claude/skills/demo/scripts/run.sh
    expect_success ran
    confined 'cd .claude/skills/demo && bash scripts/run.sh'
    expect_success ran
    confined 'bash ~/.claude/demo/scripts/run.sh'
    expect_success ran
}

@test "a wrapped skill is found in a moved workspace" {
    skill '' 'ls /work'
    ceiling 'workspace_at: /work'
    confined 'cd /work/skills && bash demo/scripts/run.sh'
    expect_success skills
}
