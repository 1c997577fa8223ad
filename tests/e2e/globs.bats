#!/usr/bin/env bats
# deny and protect, and the workspace profile that is built on them.

load helpers
load lib/staged

setup() {
    enter_box
    export CORDON_CEILING=workspace
}

@test "a denied file cannot be read, changed, linked, moved or removed" {
    put app/.env PRIVATE
    put app/.env.example EXAMPLE
    local before attempts='chmod 644 app/.env; cat app/.env app/.env.example; echo x >app/.env
        ln app/.env hard; mv app/.env moved; rm -f app/.env; cat hard moved; true'
    before=$(manifest)
    for mode in direct atomic; do
        confined --write-mode $mode "$attempts"
        expect_success EXAMPLE
        expect_tree "$before"
    done
    CORDON_CEILING='' confined --read . 'cat app/.env'
    expect_success PRIVATE
}

@test "no rename uncovers a match for a later run" {
    put config/prod/db.key PRIVATE
    put config/other/file OTHER
    for mode in direct atomic; do
        confined --write-mode $mode --deny 'config/prod/*.key' \
            'mv config/prod config/x; mv config y; mv config/prod/db.key z; true'
        confined --deny 'config/prod/*.key' 'grep -rh -e PRIVATE -e OTHER .'
        output_has OTHER
        output_lacks PRIVATE
        expect_file config/prod/db.key PRIVATE
    done
}

@test "files move freely in and out of a folder that holds a match" {
    put app/.env PRIVATE
    cp "$(command -v probe)" .
    try cordon run ./probe rename data/in.txt app/in.txt
    expect_success ok
}

@test "closing a folder in one run does not hide a match from the next" {
    put app/.env PRIVATE
    confined 'chmod 0 app'
    expect_success
    confined 'chmod 755 app; cat app/.env data/in.txt'
    expect_output INPUT
}

@test "a denied link cannot be read through, and a dangling one does no harm" {
    ln -s data/in.txt .env
    ln -s nowhere data/.env
    ln -s .env.loop .env.loop
    put app/key.pem PRIVATE
    ln -s app/key.pem alias
    confined 'cat .env alias; echo x >data/.env; rm .env; cat data/in.txt'
    expect_success INPUT
    expect_absent data/nowhere
    [[ -L .env ]]
}

@test "a glob holds behind a link that it names" {
    put real/token PRIVATE
    put real/note NOTE
    ln -s real config
    confined --deny config/token 'rm config; cat config/token real/token config/note'
    expect_output NOTE
}

@test "protected paths can be read but not changed, nor moved away with their folder" {
    put .git/config CONFIG
    put .git/hooks/pre-commit HOOK
    confined 'echo x >>.git/config; echo x >.git/hooks/post-commit; rm -f .git/hooks/*
        mv .git/hooks .git/old; mv .git old; echo ok >.git/HEAD; cat .git/config .git/hooks/*'
    expect_success CONFIG HOOK
    expect_file .git/HEAD ok
    expect_absent old .git/old
}

@test "a .git that is a file is read-only" {
    put .git 'gitdir: ../main/.git'
    confined 'echo "gitdir: mine" >.git; rm -f .git; cat .git; touch new'
    expect_success 'gitdir: ../main/.git'
    [[ -f new ]]
}

@test "hooks that are a link stay that link, and their folder is protected" {
    put hooks/pre-commit HOOK
    mkdir .git
    ln -s ../hooks .git/hooks
    confined 'echo x >hooks/pre-commit; rm .git/hooks; cat .git/hooks/pre-commit'
    expect_success HOOK
}

@test "no placeholder appears for a name that matches nothing" {
    confined --deny missing --protect absent/file 'ls -A'
    expect_success data
    [[ $(ls -A) == data ]]
}

@test "a deny match that another program makes during the run is reported" {
    mkdir -p data/deep && echo old >data/old.key && mkfifo hold
    local new wait='echo ready; read -r <>hold; cat data/deep/new.*'
    for new in txt key; do
        background cordon run --deny '**/*.key' -- bash -c "$wait"
        wait_for_output ready
        echo late >"data/deep/new.$new"
        echo >hold
        finish
        output_has late
        [[ $new == key || ! $stderr ]] || fail "$stderr"
        rm "data/deep/new.$new"
    done
    stderr_has 'did not hide ./data/deep/new.key, which appeared'
    stderr_lacks old.key
}

@test "a deny match is not reported for moving with its folder, but for a new link" {
    mkdir data/sub && echo moved >data/sub/a.key && echo linked >data/b.key
    background cordon run --read data --deny '**/*.key' sh -c 'echo ready
        until [ -e data/go ]; do sleep 0.02; done; cat data/*/*.key data/*.key 2>/dev/null; true'
    wait_for_output ready
    mv data/sub data/moved && ln data/b.key data/link.key && touch data/go
    finish
    expect_success ready linked
    stderr_has 'did not hide ./data/link.key,'
    stderr_lacks a.key
}

@test "a staged run also reports the deny matches that it could read" {
    unset CORDON_CEILING
    mkdir out "$BOX/signals" && echo old >data/old.key
    for step in control changed; do
        background cordon run --read data --read "$BOX/signals" --write out --write-mode atomic \
            --deny '**/*.key' sh -c "echo ready
            until [ -e $BOX/signals/$step ]; do sleep 0.02; done; cat */*.key 2>/dev/null; true"
        wait_for_output ready
        [[ $step == control ]] || { echo late | tee out/new.key >saved && mv saved data/old.key; }
        touch "$BOX/signals/$step"
        finish
        [[ $step == changed ]] || { expect_success ready && expect_quiet; }
    done
    expect_success ready late late
    stderr_has 'did not hide ./out/new.key' 'replaced ./data/old.key'
}

@test "a staged run does not report a deny match that stayed hidden when its folder moved" {
    unset CORDON_CEILING
    mkdir data/sub "$BOX/signals" && echo moved >data/sub/a.key
    background cordon run --read "$BOX/signals" --write . --write-mode staged --deny '**/*.key' sh -c \
        "echo ready; until [ -e $BOX/signals/go ]; do sleep 0.02; done; cat data/*/*.key 2>/dev/null; true"
    wait_for_output ready
    mv data/sub data/moved && touch "$BOX/signals/go"
    finish
    expect_success ready
    stderr_lacks a.key
}

@test "new protect matches do not crowd a new deny match out of the report" {
    mkdir data/a data/b
    # Whichever folder is searched first, its scripts come before the other's key.
    confined --deny '**/*.key' --protect '**/*.sh' 'touch data/{a,b}/{{1..1100}.sh,new.key}'
    stderr_has ./data/a/new.key ./data/b/new.key
}

@test "a new protect match is reported in direct mode and refused in atomic" {
    local plant='mkdir -p .git/hooks; echo x >.git/hooks/pre-commit'
    confined --write-mode atomic "$plant"
    expect_error 126 .git/hooks protect
    confined --write-mode atomic 'echo "gitdir: data" >.git'
    expect_error 126 .git
    confined --write-mode atomic 'ln -s data .git'
    expect_error 126 .git
    expect_absent .git
    confined --json "$plant"
    expect_json '.appeared == [".git/hooks"]'
    confined --json true
    expect_json '.appeared == []'
}

@test "a folder that is denied whole takes one mount" {
    mkdir keys
    touch keys/{1..50}.key
    confined --deny 'keys/**' "ls keys; grep -c $WS/keys /proc/self/mountinfo"
    expect_success 1
}

@test "twenty thousand matches are all covered" {
    mkdir -p many/{1..100}
    printf '%s\n' many/{1..100}/{1..200}.pem many/{1..100}/open | xargs touch
    confined 'find many -type f -readable -printf "%f\n" | uniq -c | xargs'
    expect_success '100 open'
}

@test "git commits under the workspace profile" {
    need_tool git
    git init -q
    for mode in direct atomic; do
        confined --write-mode $mode "echo $mode >file && git add . &&
            git -c user.name=test -c user.email=test@example.com commit -qm $mode"
        expect_success
    done
    try git log --format=%s
    expect_success atomic direct
    git fsck --strict
}

@test "make builds under the workspace profile, and a committed build is up to date" {
    need_tool make cc
    put main.c 'int main(void) { return 7; }'
    put Makefile 'main: main.o'
    for mode in direct atomic; do
        rm -f main main.o
        try cordon run --write-mode $mode make
        expect_success
        try ./main
        expect_status 7
        make --question
    done
}

@test "a venv keeps pip's CA bundle under the workspace profile" {
    need_python_module ensurepip
    /usr/bin/python3 -m venv --without-pip venv
    # ensurepip would spend most of its time compiling.
    wheel=$(compgen -G '/usr/share/python-wheels/pip-*.whl') || skip "pip's wheel is not installed"
    try cordon run venv/bin/python "$wheel/pip" install --quiet --no-index --no-compile "$wheel"
    expect_success
    put venv/key.pem PRIVATE
    confined 'cat venv/key.pem; venv/bin/pip --version >/dev/null &&
        grep -m1 -h BEGIN venv/lib/*/site-packages/pip/_vendor/certifi/cacert.pem'
    expect_success '-----BEGIN CERTIFICATE-----'
}

@test "a match that another program replaces is reported, or under atomic stays held back" {
    local mode
    unset CORDON_CEILING
    mkdir "$BOX/signals"
    for mode in direct atomic; do
        touch .env config kept
        background cordon run --write . --read "$BOX/signals" --write-mode $mode --deny .env \
            --protect config --protect kept sh -c "echo ready
            until [ -e $BOX/signals/$mode ]; do sleep 0.02; done; cat .env; echo MORE >>config; true"
        wait_for_output ready
        echo NEW | tee saved other kept >/dev/null
        mv saved .env && mv other config && touch "$BOX/signals/$mode"
        finish
        if [[ $mode == direct ]]; then
            stderr_has 'another program replaced ./.env, ./config during the run'
        else
            expect_success ready
            expect_file config NEW
            stderr_lacks replaced
        fi
    done
}
