#!/usr/bin/env bats
# Links, missing targets and cordon's own files: nothing in the working tree widens a grant.

load helpers

@test "a link that leaves the ceiling, dangles or loops is dropped" {
    ln -s "$OUTSIDE" far
    ln -s nowhere dangling
    ln -s loop loop
    ceiling 'fs_write: [.]'
    skill $'fs_read: [./data, ./far, ./dangling, ./loop]\nfs_write: [./far/new]' 'cat data/in.txt far/file'
    try cordon run "$SCRIPT"
    expect_output INPUT
    stderr_has ./far ./dangling ./loop ./far/new
    expect_absent "$OUTSIDE/new" nowhere
}

@test "a granted link works under both spellings" {
    ln -s data alias
    skill 'fs_read: [./alias]' 'cat alias/in.txt data/in.txt'
    try cordon run "$SCRIPT"
    expect_success INPUT INPUT
}

@test "a link in the working tree cannot move the operator's path" {
    ln -s "$OUTSIDE" out
    confined --write out "echo ran; cat $OUTSIDE/file; touch out/new"
    expect_output ran
    ceiling 'fs_write: [./out]'
    confined "echo ran; cat $OUTSIDE/file; touch out/new"
    expect_output ran
    expect_absent "$OUTSIDE/new"
    ceiling "fs_write: [$OUTSIDE]"
    confined 'cat out/file'
    expect_success PRIVATE
}

@test "a relative ceiling path never grants the home folder" {
    cd "$HOME"
    confined 'echo ran; cat .ssh/key'
    expect_output ran
    ceiling 'fs_read: ["~"]'
    confined 'cat .ssh/key'
    expect_success PRIVATE
}

@test "a missing write target is a folder, unless it has an extension" {
    confined --write out --write report.txt --write v1.0/ 'echo a >out/a; echo b >report.txt; echo c >v1.0/c'
    expect_success
    expect_file out/a a
    expect_file report.txt b
    expect_file v1.0/c c
}

@test "an empty write target that was already there stays" {
    mkdir old
    confined --write old --write new true
    [[ -d old ]]
    expect_absent new
}

@test "a granted file can be written but not replaced" {
    confined --write data/in.txt 'echo more >>data/in.txt; rm data/in.txt'
    expect_status 1
    expect_file data/in.txt INPUT more
}

@test "the ceiling cannot be rewritten, also by renaming its folder" {
    put config/ceiling.yml 'fs_write: [.]'
    confined --ceiling config/ceiling.yml 'echo a >config/other; echo "mode: off" >>config/ceiling.yml
        rm -f config/ceiling.yml; mv config old; mkdir -p config; echo "mode: off" >config/ceiling.yml'
    expect_file config/other a
    expect_file config/ceiling.yml 'fs_write: [.]'
}

@test "a skill cannot rewrite its own SKILL.md" {
    ceiling 'fs_write: [.]'
    skill 'fs_write: [.]' 'echo a >made; echo x >skills/demo/SKILL.md; mv skills/demo skills/old; mv skills old'
    before=$(<"$SKILL/SKILL.md")
    try cordon run "$SCRIPT"
    expect_file made a
    expect_file "$SKILL/SKILL.md" "$before"
}

@test "a trusted folder cannot be changed" {
    mkdir vetted
    ceiling 'fs_write: [.]' "trusted: [$WS/vetted, $WS/later]"
    confined 'echo a >made; touch vetted/new; mkdir -p later; touch later/new'
    expect_file made a
    expect_absent vetted/new later/new
}

@test "a command cannot plant a ceiling for the next run" {
    confined --write '~' "cd $HOME; echo a >made; mv .config moved
        mkdir -p .config/cordon; echo 'mode: off' >.config/cordon/ceiling.yml"
    expect_file "$HOME/made" a
    expect_absent "$HOME/.config/cordon/ceiling.yml"
}

@test "cordon's state folder is unreadable under any grant" {
    put "$HOME/.local/state/cordon/file" PRIVATE
    put "$HOME/.local/state/other/file" OTHER
    confined --read '~' "cat $HOME/.local/state/{cordon,other}/file"
    expect_output OTHER
}
