#!/usr/bin/env bats
# A write through the private home, or to a file granted alone, lands, fails or is reported.
# shellcheck disable=SC2016,SC2088,SC2317

load helpers

# Says that it has got this far, and waits for the test.
readonly PAUSE='echo paused; until [[ -e data/go ]]; do sleep 0.02; done'

setup() {
    enter_box
    mkdir "$BOX/tmp"
    export TMPDIR=$BOX/tmp
    put ~/.tool.json old
    put ~/.config/tool/x.json old
}

teardown() {
    [[ -z ${IN_TMP-} ]] || rm -rf "$IN_TMP" "$IN_TMP.link"
    leave_box
}

# on_both FUNCTION: calls it for each back end, with the files as they were.
on_both() {
    need_landlock_abi 3
    for ISOLATION in namespaces landlock; do
        echo "with $ISOLATION"
        rm -rf data/go ~/.local/state/cordon/kept ~/.tool.json
        put ~/.tool.json old
        put ~/.config/tool/x.json old
        ceiling "isolation: $ISOLATION" 'fs_read: [./data, ~/.ssh/key]' \
            'fs_write: [~/.tool.json, ~/.config/tool/x.json]'
        "$1"
        [[ -z $(ls -A "$TMPDIR") ]]
    done
}

# while_paused [OPTION...] CODE: starts it and returns at its $PAUSE; `resume` ends it.
while_paused() {
    background cordon run "${@:1:$#-1}" -- bash -c "${!#}"
    wait_for_output paused
}

resume() {
    touch data/go
    finish
}

expect_kept() {
    local kept=(~/.local/state/cordon/kept/*/"$1")
    expect_file "${kept[0]}" "${@:2}" && stderr_has "kept as ${kept[0]}"
}

@test "a visible folder on the way to a grant refuses writes, and a dot folder takes them" {
    check() {
        confined 'cat ~/ws/data/in.txt && echo x >~/ws/result.txt'
        expect_status 1
        expect_output INPUT
        confined --json 'mkdir ~/.config/other && echo x >~/.config/other/f'
        expect_json '.exit_code == 0 and .discarded == ["~/.config"] and .warnings == []'
        expect_absent result.txt ~/.config/other
    }
    on_both check
}

@test "what is left in the private home is listed, and visible names get one warning" {
    check() {
        confined --json 'mkdir ~/.cache ~/out; echo x >~/report.txt; chmod 0 ~'
        expect_result '.exit_code == 0 and .discarded == ["~/.cache", "~/out", "~/report.txt"] and
            (.warnings | length == 1 and (.[0] | contains("~/out, ~/report.txt;")))'
        stderr_has '~/report.txt'
        stderr_lacks .cache
        confined --json 'cat ~/.tool.json; echo x >~/gone; rm ~/gone'
        expect_json '.exit_code == 0 and .discarded == [] and .warnings == []'
    }
    on_both check
    confined --quiet 'echo x >~/report.txt'
    expect_quiet
}

@test "a flood of names is cut, and dot names do not crowd out the others" {
    confined --json 'cd ~; touch .a{1..400} report.txt .b{1..400}'
    expect_json '(.discarded | length == 257 and any(. == "~/report.txt")) and
        any(.warnings[]; contains("too many names"))'
}

@test "a dot name gets the warning too where the grant would have let it stay" {
    ceiling 'fs_write: [~/]' 'workspace_at: /project'
    confined 'echo x >~/.new; sed -i s/old/new/ ~/.tool.json'
    expect_error 0 'discarded with the private home: ~/.new;'
    expect_file ~/.tool.json new
}

@test "a granted file that is saved by renaming gets the new contents, in place" {
    check() {
        chmod 640 ~/.tool.json
        local before
        before=$(stat -c '%i %a' ~/.tool.json)
        confined --json 'sed -i s/old/new/ ~/.tool.json; echo more >>~/.tool.json; cd ~/.config/tool
            echo n >tmp; mv tmp x.json; chmod 0 x.json .'
        expect_json '.exit_code == 0 and .discarded == [] and .warnings == []'
        expect_file ~/.tool.json new more
        expect_file ~/.config/tool/x.json n
        [[ $(stat -c '%i %a' ~/.tool.json) == "$before" ]]
    }
    on_both check
}

@test "a save by renaming reaches a new target, a linked dot file, and works in a job" {
    put ~/dotfiles/rc old
    ln -s dotfiles/rc ~/.rc
    start_job --write '~/.rc' --write '~/new.txt' 'sed -i s/old/new/ ~/.rc; echo x >~/t; mv ~/t ~/new.txt'
    wait_until not job_is_running
    expect_file ~/dotfiles/rc new
    expect_file ~/new.txt x
    [[ -L ~/.rc ]]
}

job_is_running() {
    cordon jobs --json | jq -e 'any(.jobs[]; .status == "running")'
}

@test "a save by renaming follows the write mode" {
    local save='sed -i s/old/new/ ~/.tool.json'
    confined --write '~/.tool.json' --write-mode ephemeral "$save"
    expect_error 0 '1 modified'
    confined --write '~/.tool.json' --write-mode atomic "$save; false"
    expect_error 1 '1 modified'
    confined --write '~/.tool.json' --write-mode staged --json "$save"
    expect_file ~/.tool.json old
    cordon commit "$(jq -r .job <<<"$output")"
    expect_file ~/.tool.json new
    confined --write '~/.tool.json' --write-mode atomic 'sed -i s/new/newer/ ~/.tool.json'
    expect_success
    expect_file ~/.tool.json newer
}

@test "a link into a staged folder is saved to the staged copy" {
    put ~/dotfiles/rc old
    ln -s dotfiles/rc ~/.rc
    confined --read '~' --write '~/dotfiles' --write-mode staged --json 'sed -i s/old/new/ ~/.rc'
    expect_file ~/dotfiles/rc old
    cordon commit "$(jq -r .job <<<"$output")"
    expect_file ~/dotfiles/rc new
}

@test "an outside edit after the first save survives, and the run fails with its own version kept" {
    check() {
        while_paused "sed -i s/old/one/ ~/.tool.json; sleep 0.02; $PAUSE; sed -i s/one/two/ ~/.tool.json"
        echo theirs >~/.tool.json
        resume
        expect_status 125
        expect_file ~/.tool.json theirs
        expect_kept .tool.json two
    }
    on_both check
}

@test "an outside edit before the save is built on" {
    check() {
        while_paused "$PAUSE; sed -i s/old/new/ ~/.tool.json"
        echo theirs >>~/.tool.json
        resume
        expect_success
        expect_file ~/.tool.json new theirs
    }
    on_both check
}

@test "a save that cannot be written is kept, and fails the run" {
    check() {
        chmod 444 ~/.tool.json
        confined 'sed -i s/old/new/ ~/.tool.json'
        expect_error 125 'cannot save ~/.tool.json: Permission denied'
        expect_kept .tool.json new
        confined 'cd ~/.config/tool; truncate -s 1T big; mv big x.json'
        expect_error 125 'File too large'
        expect_file ~/.tool.json old
        expect_file ~/.config/tool/x.json old
    }
    on_both check
}

@test "a link that is removed, or replaced by what cannot be saved, is reported and not followed" {
    check() {
        confined --json "sed -i s/P/x/ ~/.ssh/key; ln -sf $OUTSIDE/file ~/.tool.json; rm ~/ws
            rm ~/.config/tool/x.json; mkfifo ~/.config/tool/x.json"
        expect_json '.exit_code == 0 and .discarded == ["~/.config", "~/.ssh", "~/.tool.json"]'
        stderr_has 'replaced the sandbox'\''s link ~/.ssh/key' 'moved only the sandbox'\''s link ~/ws'
        put "$OUTSIDE/tool/x.json" PRIVATE
        confined "rm -r ~/.config; ln -s $OUTSIDE ~/.config"
        expect_error 0 'link ~/.config/tool/x.json'
        expect_file ~/.ssh/key PRIVATE
        expect_file ~/.tool.json old
        expect_file ~/.config/tool/x.json old
    }
    on_both check
}

@test "a protected file is not saved" {
    ceiling 'fs_write: [~/.tool.json, ~/.config/tool/x.json]' 'protect: [~/.tool.json]'
    confined 'sed -i s/old/new/ ~/.tool.json ~/.config/tool/x.json'
    expect_error 0 'link ~/.tool.json'
    expect_file ~/.tool.json old
    expect_file ~/.config/tool/x.json new
}

@test "a link in /tmp to a granted file is saved too, and a folder on the way there refuses writes" {
    IN_TMP=$(mktemp -d /tmp/cordon-home.XXXXXX)
    ln -s ~/.tool.json "$IN_TMP.link"
    ln -s ~/.tool.json "$IN_TMP/link"
    confined --write "$IN_TMP.link" "sed -i s/old/new/ $IN_TMP.link"
    expect_success
    expect_file ~/.tool.json new
    confined --write "$IN_TMP/link" "cat $IN_TMP/link; echo x >$IN_TMP/beside"
    expect_status 1
    expect_output new
}

@test "writes to a granted file that an editor replaced are kept" {
    check() {
        while_paused "exec 3>>~/.tool.json; $PAUSE; echo mine >&3"
        sed -i s/old/theirs/ ~/.tool.json
        resume
        expect_success
        expect_file ~/.tool.json theirs
        expect_kept .tool.json old mine
    }
    on_both check
}

@test "nothing is said of a replaced file that the command did not write" {
    check() {
        while_paused --quiet --report "$BOX/report" "cat ~/.tool.json; $PAUSE"
        sed -i s/old/theirs/ ~/.tool.json
        resume
        try cat "$BOX/report"
        expect_json '.exit_code == 0 and .warnings == []'
        expect_absent ~/.local/state/cordon/kept
    }
    on_both check
}
