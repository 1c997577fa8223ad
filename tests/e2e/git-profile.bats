#!/usr/bin/env bats
# The workspace profile lets git work, but not be told to run something later.

load helpers

setup() {
    enter_box
    need_tool git
    export GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@t GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@t
    {
        for folder in "$BOX/library" "$WS"; do
            git init "$folder"
            git -C "$folder" commit --allow-empty -m first
        done
        for path in lib/one config; do
            git -c protocol.file.allow=always submodule add "$BOX/library" $path
        done
        git -C lib/one checkout -b fix/config
        git commit -m submodules
        git worktree add tree
    } >/dev/null 2>&1
}

@test "commits work at the top, in submodules and in a linked worktree" {
    confined --ceiling workspace 'set -e; export EMAIL=t@t
        for folder in lib/one config tree .; do
            echo x >$folder/new; git -C $folder add new; git -C $folder -c user.name=t commit -qm second
            git -C $folder log -1 --format=%s
        done'
    expect_success second second second second
    stderr_lacks error fatal protect
}

@test "no config or hook can be changed" {
    touch .git/config.worktree .git/worktrees/tree/config.worktree
    echo . >.git/commondir
    confined --ceiling workspace 'cd .git
        for file in config.worktree commondir worktrees/tree/{config.worktree,commondir} \
            modules/{lib/one,config}/{config,hooks/post-commit} modules/lib/one/description; do
            echo >>$file && echo $file
        done
        ! mv modules/lib modules/old'
    expect_success modules/lib/one/description
}

@test "a config that is created is reported, and never committed" {
    confined --ceiling workspace --write-mode atomic 'echo elsewhere >.git/commondir'
    expect_error 126 .git/commondir
    expect_absent .git/commondir
    confined --ceiling workspace 'touch .git/modules/lib/one/config.worktree'
    stderr_has .git/modules/lib/one/config.worktree
}

@test "protection follows git from a linked worktree to the common folder" {
    git worktree add -q "$HOME/linked"
    ceiling 'extends: workspace' "fs_write: [., $WS/.git]"
    cd "$HOME/linked"
    confined "git -c user.name=t -c user.email=t@t commit -q --allow-empty -m second && echo committed
        for file in .git $WS/.git/{hooks/x,config,worktrees/linked/commondir,description}; do
            echo >>\$file && echo \${file##*/}
        done"
    expect_success committed description
}
