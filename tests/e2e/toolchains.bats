#!/usr/bin/env bats
# The caller's toolchains and the named program are visible, and their credentials are not.
# shellcheck disable=SC2016,SC2154

load helpers

program() {
    put "$1" '#!/bin/sh' "$2"
    chmod +x "$1"
}

# layout NAME PROGRAM NEEDED CREDENTIAL [MARKER], all below the home: the program reads both files.
# The line of shell is more than one command, so that the program is not shown for being named.
layout() {
    local name=$1 tool=~/$2 needed=~/$3 credential=~/$4
    put "$needed" NEEDED
    put "$credential" PRIVATE
    [[ -z ${5-} ]] || put ~/"$5" ''
    program "$tool" "cat $needed $credential ~/$4"
    local PATH=${tool%/*}:$PATH
    [[ $("$tool") == NEEDED*PRIVATE ]]
    confined ":; ${tool##*/}"
    expect_output NEEDED
    confined --isolation landlock ":; ${tool##*/}"
    expect_output NEEDED
    try cordon explain
    output_has "toolchain         $name in ~"
}

@test "rustup, nvm, fnm and Volta come without their credentials" {
    need_landlock_abi 3
    layout rustup .cargo/bin/tool .rustup/toolchains/stable/lib/std .cargo/credentials.toml
    local node=.nvm/versions/node/v22 fnm=.local/share/fnm/node-versions/v22/installation
    layout nvm $node/bin/tool $node/lib/node_modules/npm/cli.js $node/etc/npmrc
    layout fnm $fnm/bin/tool $fnm/lib/node_modules/npm/cli.js $fnm/etc/npmrc
    layout volta .volta/bin/tool .volta/tools/image/node/22/bin/node .volta/tools/image/node/22/etc/npmrc
}

@test "pyenv, uv, conda and rbenv come without their credentials" {
    need_landlock_abi 3
    layout pyenv .pyenv/shims/tool .pyenv/versions/3.12/lib/os.py .pyenv/versions/3.12/pip.conf
    layout uv .local/bin/uv .local/share/uv/python/3.12/lib/os.py .local/share/uv/credentials/credentials.toml
    layout conda miniforge3/bin/tool miniforge3/lib/os.py miniforge3/.condarc miniforge3/conda-meta/history
    layout uv .local/bin/uv .local/share/uv/python/3.12/lib/os.py .local/share/uv/python/3.12/pip.conf
    layout conda miniforge3/bin/tool miniforge3/lib/os.py miniforge3/etc/conda/activate.d/env_vars.sh
    layout rbenv .rbenv/shims/tool .rbenv/versions/3.3/lib/set.rb .rbenv/versions/3.3/etc/gemrc
}

@test "asdf, mise, SDKMAN and Go come without their credentials" {
    need_landlock_abi 3
    local mise=.local/share/mise maven=.sdkman/candidates/maven/3.9
    layout asdf .asdf/shims/tool .tool-versions .asdf/installs/nodejs/22/etc/npmrc
    layout mise $mise/shims/tool $mise/installs/node/22/bin/node $mise/installs/node/22/etc/npmrc
    layout mise $mise/shims/tool $mise/installs/maven/3/lib/core $mise/installs/maven/3/conf/settings.xml
    layout sdkman $maven/bin/tool $maven/conf/logging/log.properties $maven/conf/settings.xml
    layout go sdk/go1.23/bin/go sdk/go1.23/src/fmt/print.go .config/go/env sdk/go1.23/pkg/tool/link
    layout go go/bin/tool go/bin/other go/pkg/mod/cache/vcs/1/config
}

@test "Bun, Deno, Homebrew and GitHub's tool cache come without their credentials" {
    need_landlock_abi 3
    local cached=hostedtoolcache/node/22.1.0/x64
    layout bun .bun/bin/tool .bun/install/global/node_modules/x/index.js .bun/install/global/bunfig.toml
    layout deno .deno/bin/tool .deno/bin/deno .deno/deployctl/credentials.json
    layout homebrew .linuxbrew/bin/tool .linuxbrew/Cellar/jq/1/lib/libjq.so .linuxbrew/etc/npmrc
    layout github $cached/bin/tool $cached/lib/node_modules/npm/cli.js $cached/etc/npmrc
}

@test "the ceiling chooses among toolchains, which are read-only" {
    program ~/.deno/bin/tool 'echo mine; touch "$0.new"'
    PATH=~/.deno/bin:$PATH
    for value in auto '[deno]'; do
        ceiling "toolchains: $value"
        confined ':; tool'
        expect_output mine
    done
    expect_absent ~/.deno/bin/tool.new
    for line in 'toolchains: [bun]' 'toolchains: none' 'fs_read: [.]' 'extends: container'; do
        ceiling "$line"
        confined 'command -v tool'
        expect_status 1
    done
    ceiling 'toolchains: [dino]'
    confined true
    expect_error 125 dino rustup
}

@test "a toolchain is found through its variable or a link, and gets its variables" {
    program "$OUTSIDE/py/shims/tool" 'echo "$PYENV_ROOT $PYENV_VERSION"'
    PYENV_ROOT=$OUTSIDE/py PYENV_VERSION=3.12 PATH=$OUTSIDE/py/shims:$PATH confined tool
    expect_success "$OUTSIDE/py 3.12"
    program ~/.fnm/node-versions/v22/installation/bin/tool 'echo fnm'
    ln -s ~/.fnm/node-versions/v22/installation "$OUTSIDE/shell"
    PATH=$OUTSIDE/shell/bin:$PATH confined tool
    expect_success fnm
}

@test "Go can still fill its module cache when ~/go/bin is shown" {
    program ~/go/bin/tool 'mkdir -p "${GOPATH:-$HOME/go}/pkg/mod"'
    PATH=~/go/bin:$PATH confined tool
    expect_success
    expect_quiet
    PATH=~/go/bin:$PATH confined --write ~/go tool
    [[ -d ~/go/pkg/mod ]]
}

@test "neither the working tree nor a planted link chooses a folder outside" {
    put ~/.rustup/settings.toml PRIVATE
    program .cargo/bin/tool "cat $HOME/.rustup/settings.toml"
    PATH=$WS/.cargo/bin:$PATH confined 'tool; echo ran'
    expect_output ran
    program ~/.deno/bin/hidden 'echo PRIVATE'
    ln -s ~/.deno/bin linked
    PATH=$WS/linked:$PATH confined "cat $HOME/.deno/bin/hidden"
    expect_output ''
    try cordon run linked/hidden
    expect_error 126 'not visible'
    mkdir -p ~/.pyenv/shims
    ln -s ~/.ssh ~/.pyenv/versions
    PATH=~/.pyenv/shims:$PATH confined "cat $HOME/.ssh/key"
    expect_output ''
    stderr_has '.pyenv/versions is left out'
}

@test "a link opens neither a store of credentials nor the whole of a toolchain" {
    mkdir -p ~/.asdf/shims ~/.deno
    put ~/dotfiles/versions PUBLIC
    put ~/.deno/token PRIVATE
    ln -s . ~/.deno/bin
    PATH=~/.asdf/shims:~/.deno/bin:$PATH
    local code="cat $HOME/dotfiles/versions $HOME/.ssh/key $HOME/.deno/token"
    ln -s dotfiles/versions ~/.tool-versions
    confined "$code"
    expect_output PUBLIC
    for target in dotfiles .ssh .ssh/key; do
        ln -sfn $target ~/.tool-versions
        confined "$code"
        expect_output ''
        stderr_has '.tool-versions is left out'
        stderr_lacks '--read ~/.ssh'
    done
}

@test "the repository around the workspace chooses no folder outside itself" {
    put ~/other/lib/file PRIVATE
    program ~/other/bin/runtime "cat $HOME/other/lib/file"
    put ~/.rustup/settings.toml PRIVATE
    program ~/project/.cargo/bin/own "echo ran; cat $HOME/.rustup/settings.toml"
    put ~/project/bin/script "#!$HOME/other/bin/runtime"
    chmod +x ~/project/bin/script
    ln -s ~/other/bin/runtime ~/project/bin/link
    mkdir ~/project/part
    cd ~/project/part
    PATH=~/project/bin:~/project/.cargo/bin:$PATH
    for name in own script link; do
        try cordon run $name
        output_has PRIVATE
    done
    mkdir ../.git
    try cordon run own
    expect_output ran
    for name in script link; do
        try cordon run $name
        expect_output ''
    done
}

@test "a command that fills Go's cache does not open the sources beside it" {
    put ~/go/src/project/main.go PRIVATE
    program ~/go/bin/tool "echo ran; cat $HOME/go/src/project/main.go"
    mkdir ~/go/pkg
    PATH=~/go/bin:$PATH
    confined --write ~/go/pkg 'mkdir ~/go/pkg/tool'
    expect_success
    confined ':; tool'
    expect_output ran
}

@test "~/.local/share stays closed where a link or a variable has moved it" {
    put "$BOX/disk/lib/code" NEEDED
    put "$BOX/disk/share/keyrings/login" PRIVATE
    program "$BOX/disk/bin/tool" "cat $BOX/disk/lib/code $BOX/disk/share/keyrings/login"
    try cordon run "$BOX/disk/bin/tool"
    expect_output NEEDED PRIVATE
    XDG_DATA_HOME=$BOX/disk/share try cordon run "$BOX/disk/bin/tool"
    expect_output NEEDED
    rm -rf ~/.local
    ln -s "$BOX/disk" ~/.local
    try cordon run ~/.local/bin/tool
    expect_output NEEDED
}

@test "Maven's own settings stay unless they hold a password" {
    local maven=~/.sdkman/candidates/maven/3.9
    program $maven/bin/mvn "cat $maven/conf/settings.xml"
    put $maven/conf/settings.xml '<settings/>'
    PATH=$maven/bin:$PATH confined mvn
    expect_success '<settings/>'
    put $maven/conf/settings.xml '<settings><password>PRIVATE</password></settings>'
    PATH=$maven/bin:$PATH confined mvn
    expect_output ''
}

@test "a uv that the distribution installed finds its Pythons, by their real path" {
    put ~/.local/share/uv/python/3.12/lib/os.py NEEDED
    program "$BOX/bin/uv" 'cat "$UV_PYTHON_INSTALL_DIR/3.12/lib/os.py"; echo "$UV_PYTHON_INSTALL_DIR"'
    unshare -Urm true || skip 'no user namespace for mounts of our own'
    try unshare -Urm sh -c 'mount --bind "$BOX/bin" /usr/local/bin &&
        PATH=/usr/local/bin:$PATH cordon run uv'
    expect_success NEEDED ~/.local/share/uv/python
}

@test "the named program is shown behind wrappers, and a line of shell names only what PATH offers" {
    put ~/odd/lib/code NEEDED
    program ~/odd/bin/tool "cat $HOME/odd/lib/code"
    for wrapper in env 'timeout 30 nice' "env A=1 stdbuf -oL"; do
        # shellcheck disable=SC2086
        try cordon run --no-skill -- $wrapper ~/odd/bin/tool
        expect_success NEEDED
    done
    try cordon run env PATH="$HOME/odd/bin:/usr/bin" tool
    expect_success NEEDED
    for line in tool 'cd data && timeout 30 tool' '~/odd/bin/tool'; do
        PATH=~/odd/bin:$PATH confined "$line"
        expect_success NEEDED
        expect_quiet
    done
    ln -s ~/odd/bin linked
    for line in "$HOME/odd/bin/tool" "PATH=$HOME/odd/bin tool"; do
        run -127 cordon run bash -c "$line"
    done
    PATH=.:$PATH confined 'cd ~/odd/bin && ./tool'
    expect_output ''
    try cordon run env -C linked ./tool
    expect_output ''
}

@test "advice about a hidden folder works, and opens no credentials" {
    program ~/odd/bin/sort "echo mine; cat $HOME/odd/bin/.netrc"
    put ~/odd/bin/.netrc PRIVATE
    program ~/sort 'echo mine'
    for folder in odd/bin/ ''; do
        PATH=~/$folder:$PATH confined 'echo system | sort'
        stderr_has "pass --read ~/${folder}sort"
        PATH=~/$folder:$PATH confined --read ~/"${folder}sort" 'echo system | sort'
        expect_output mine
    done
}

@test "a key with a run bit is not shown for being named as the program" {
    put ~/.ssh/id_test PRIVATE
    put ~/odd/plain '#!/bin/sh' 'echo SHOWN'
    chmod -R 700 ~/.ssh ~/odd
    for wrapper in '' 'timeout 30'; do
        # shellcheck disable=SC2086
        [[ $(cordon run $wrapper ~/odd/plain) == SHOWN ]]
        # shellcheck disable=SC2086
        [[ $(cordon run $wrapper ~/.ssh/id_test 2>&1) != *PRIVATE* ]]
    done
}

@test "a link on PATH whose end is hidden is named if another program takes its place" {
    program ~/odd/bin/sort 'echo mine'
    mkdir -p .venv/bin
    ln -s ~/odd/bin/sort .venv/bin
    PATH=$WS/.venv/bin:$PATH
    confined 'echo system | sort'
    expect_success system
    stderr_has 'another sort' 'pass --read ~/odd'
    confined --read ~/odd 'echo system | sort'
    expect_success mine
    expect_quiet
}

@test "a hidden folder of PATH is named if it would have supplied a program, and only then" {
    program ~/odd/bin/only-here 'echo mine'
    PATH=~/odd/bin:$PATH confined 'echo system | sort'
    expect_quiet
    program ~/odd/bin/sort 'echo mine'
    PATH=$PATH:~/odd/bin confined 'echo system | sort'
    expect_quiet
    PATH=~/odd/bin:$PATH confined 'echo system | sort'
    expect_success system
    stderr_has 'odd/bin is on PATH but hidden' 'another sort'
}

@test "a global npm package starts with its dependencies and its interpreter, and no more" {
    local modules=~/.npm-global/lib/node_modules
    put $modules/tool/node_modules/dependency/index.js NEEDED
    put ~/.npm-global/etc/npmrc PRIVATE
    put $modules/tool/bin/cli.js '#!/usr/bin/env runtime'
    chmod +x $modules/tool/bin/cli.js
    mkdir ~/.npm-global/bin
    ln -s ../lib/node_modules/tool/bin/cli.js ~/.npm-global/bin/tool
    put "$OUTSIDE/runtime/lib/core" CORE
    program "$OUTSIDE/runtime/bin/runtime" "cat $OUTSIDE/runtime/lib/core $modules/tool/node_modules/*/* $HOME/.npm-global/etc/npmrc"
    PATH=~/.npm-global/bin:$OUTSIDE/runtime/bin:$PATH
    try cordon run tool
    expect_output CORE NEEDED
    try cordon run --ceiling container ~/.npm-global/bin/tool
    expect_error 126 'not visible'
}

@test "a program in a virtual environment starts, as pipx and uv install them" {
    need_python_module venv
    local venv=~/.local/share/pipx/venvs/tool
    python3 -m venv --without-pip $venv
    put "$(echo $venv/lib/*/site-packages)/own.py" 'print("own")'
    put $venv/bin/tool "#!$venv/bin/python" 'import own'
    chmod +x $venv/bin/tool
    mkdir ~/.local/bin
    ln -s $venv/bin/tool ~/.local/bin/tool
    PATH=~/.local/bin:$PATH try cordon run tool
    expect_success own
}

@test "git gets the caller's identity, below the repository's own, and nothing else" {
    need_tool git
    need_landlock_abi 3
    git init -q
    put ~/.gitconfig '[User]' 'name = "Some \"X\" One" ; comment' 'email = home@example.org' \
        '[http]' 'extraHeader = PRIVATE' '[includeIf "gitdir:~/ws/"]' 'path = .work' \
        '[includeIf "gitdir:~/other/"]' 'path = .other'
    put ~/.work '[user] email = work@example.org'
    put ~/.other '[user] email = other@example.org'
    for isolation in namespaces landlock; do
        confined --write . --isolation $isolation \
            'git commit -q --allow-empty -m t && git log -1 --format="%an %ae"; git config http.extraHeader'
        expect_output 'Some "X" One work@example.org'
    done
    git config user.email own@example.org
    confined 'git config user.email'
    expect_success own@example.org
}

@test "git gets the identity that the caller keeps for a remote, a branch or a worktree's repository" {
    need_tool git
    git init -q -b main
    put ~/.work '[user] email = work@example.org'
    git remote add origin git@example.org:work/project
    git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m t
    git worktree add -q -b topic/one "$BOX/tree"
    cd "$BOX/tree"
    local condition seen=()
    for condition in hasconfig:remote.*.url:git@example.org:{work,other}/** onbranch:{topic/,main} \
        gitdir:{~/ws/,"$BOX/tree/"}; do
        put ~/.gitconfig '[user] email = home@example.org' "[includeIf \"$condition\"] path = .work"
        confined --read "$WS" 'git config user.email'
        expect_success "$(git config user.email)"
        seen+=("${output%@*}")
    done
    [[ ${seen[*]} == 'work home work home work home' ]]
}

@test "git trusts another user's workspace if it does outside" {
    need_tool git
    ((EUID == 0)) || skip 'only root can give a folder away'
    git init -q
    chown -R 4242 .
    confined 'git status -s'
    expect_status 128
    git config --global safe.directory "$WS"
    confined 'git status -s'
    expect_success
}

@test "a system-wide mirror applies, unless its file holds a password" {
    with_pip_conf() {
        put "$BOX/etc/pip.conf" '[global]' "index-url = $1"
        try unshare -rm sh -c 'mount -t overlay overlay -o "lowerdir=$BOX/etc:/etc" /etc &&
            cordon run cat /etc/pip.conf'
    }
    with_pip_conf https://mirror.test/simple
    expect_success '[global]' 'index-url = https://mirror.test/simple'
    with_pip_conf https://user:PRIVATE@mirror.test/simple
    expect_error 1 '/etc/pip.conf is left out'
}

@test "npm's settings below /usr are left out too if they hold a token, unless they are granted" {
    need_landlock_abi 3
    unshare -Urm true || skip 'no user namespace for mounts of our own'
    with_npmrc() {
        put "$BOX/local/etc/npmrc" "$1"
        try unshare -Urm sh -c 'mount --bind "$BOX/local" /usr/local &&
            cordon run "$@" cat /usr/local/etc/npmrc' - "${@:2}"
    }
    with_npmrc registry=https://mirror.test
    expect_success registry=https://mirror.test
    for isolation in namespaces landlock; do
        with_npmrc //mirror.test/:_authToken=PRIVATE --isolation $isolation
        expect_error 1 'pass --read /usr/local/etc/npmrc'
    done
    with_npmrc //mirror.test/:_authToken=PRIVATE --read /usr/local/etc/npmrc
    expect_success //mirror.test/:_authToken=PRIVATE
}

@test "Java, Node and Go are told of --memory, and the caller's own setting counts" {
    confined 'echo "$JAVA_TOOL_OPTIONS$NODE_OPTIONS$GOMEMLIMIT"'
    expect_output ''
    confined --memory 200m --env JAVA_TOOL_OPTIONS=-Xmx9m 'echo $JAVA_TOOL_OPTIONS $GOMEMLIMIT'
    expect_success '-XX:MaxRAM=200m -Xmx9m 167772160'
    need_tool node
    try cordon run --memory 200m node -p 'v8.getHeapStatistics().heap_size_limit < 200 * 2 ** 20'
    expect_success true
}
