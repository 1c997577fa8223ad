#!/usr/bin/env bats
# A staged session beside a user who keeps editing, and the review of chosen paths.
# shellcheck disable=SC2016

load helpers
load lib/sessions
load lib/staged

shows_the_latest() {
    put touched old
    inside 'cat data/in.txt; test ! -e later && touch touched'
    expect_success INPUT
    save data/in.txt SAVED
    save touched NEW
    put later LATER
    inside 'cat data/in.txt touched later'
    expect_success SAVED NEW LATER
    try cordon diff --session s
    expect_success ''
}

@test "unchanged files show the user's latest version" {
    open_staged
    shows_the_latest
}

@test "they do so while a server runs, which sees the session's changes" {
    open_staged
    keep_busy
    shows_the_latest
    start_job --session s 'await go; cat go'
    cordon fs write --session s go <<<WRITTEN
    wait_until job_printed WRITTEN
    expect_absent go
    try cordon commit --session s
    expect_error 75 'a command is running'
}

@test "an edit before the session's first change is no conflict, and one after it is" {
    put early old
    put data/late old
    open_staged
    inside 'sed -i s/old/first/ data/late'
    save early user
    save data/late user
    inside 'echo session >>early; sed -i s/first/second/ data/late'
    try cordon commit --session s
    expect_error 126 data/late 'cordon commit --session=s PATH...'
    expect_file early user
    try cordon commit --session s early
    expect_success
    expect_file early user session
    expect_file data/late user
}

@test "what the user makes or removes after the session changed it stays so" {
    open_staged
    inside 'mkdir new; echo session >new/f; echo more >>data/in.txt'
    put new/f user
    rm data/in.txt
    inside true
    try cordon commit --session s
    expect_error 126 new/f data/in.txt
    expect_file new/f user
    expect_absent data/in.txt
}

@test "programs, globs and file tools find the session's files, and a report is the caller's" {
    open_staged
    inside --report report.json 'printf "#!/bin/sh\necho ran; cat .env" >tool; chmod +x tool; echo KEY >.env'
    jq -e '.exit_code == 0' report.json
    try cordon run --session s ./tool
    expect_output ran
    try cordon fs edit --session s --old INPUT --new EDITED data/in.txt
    expect_success
    try cordon fs grep --session s EDITED
    output_has data/in.txt
    cordon fs delete --session s tool
    try cordon diff --session s --json
    expect_changes 'created .env' 'modified data/in.txt'
    stderr_has 'commit will refuse .env'
    cordon discard --session s
    inside 'cat data/in.txt'
    expect_success INPUT
}

@test "a command's own globs hold at the commit, for what appeared while it ran" {
    open_session --write . --write-mode staged
    inside 'echo a >early.cfg'
    inside --protect '*.cfg' --deny keys 'echo b >made.cfg; mkdir keys; echo k >keys/k'
    stderr_has 'made.cfg matches `protect`' 'cannot be committed'
    inside 'echo c >late.cfg'
    try cordon commit --session s
    expect_error 126 made.cfg keys/k
    cordon commit --session s early.cfg late.cfg
    inside 'rm -r made.cfg keys'
    background cordon run --session s --protect '*.ini' sh -c 'echo a >a.ini; echo made; sleep 50'
    wait_for_output made
    stop_background
    try cordon commit --session s
    expect_error 126 a.ini
}

@test "a write grant may be one file, or may not exist yet" {
    open_session --read . --write data/in.txt --write out/deep/ --write log.txt --write unused.txt --write-mode staged
    inside 'echo more >>data/in.txt; echo a >out/deep/a; echo b >log.txt; ! touch data/x x out/x 2>/dev/null'
    expect_success
    expect_quiet
    cordon fs edit --session s --old more --new most data/in.txt
    inside 'cat data/in.txt out/deep/a log.txt'
    expect_success INPUT most a b
    expect_absent out log.txt
    expect_file data/in.txt INPUT
    expect_staged 'modified data/in.txt' 'created log.txt' 'created out/deep/a'
    cordon commit --session s
    expect_file data/in.txt INPUT most
    expect_file out/deep/a a
    expect_absent unused.txt
}

@test "a review leaves the modes of staged files alone" {
    open_session --write . --write-mode staged
    inside 'mkdir d; echo a >d/f; chmod 0 d/f d'
    cordon diff --session s
    inside 'stat -c %a d; chmod 700 d; stat -c %a d/f'
    expect_success 0 0
    expect_quiet
}

@test "an ephemeral session is never committed, and leaves nothing" {
    open_session --write . --write-mode ephemeral
    inside 'echo a >a'
    inside 'cat a'
    expect_success a
    try cordon commit --session s
    expect_error 125 ephemeral
    cordon session close s
    expect_absent a ~/.local/state/cordon/sessions/s
}

@test "a workspace under /tmp that holds the state folder is staged without it" {
    cd "$BATS_TEST_TMPDIR"
    export XDG_STATE_HOME=$PWD/state
    open_session --write . --write-mode staged
    inside 'echo a >a'
    start_job --session s 'cat a'
    cordon watch "$JOB"
    try cordon commit --session s --json
    expect_changes 'created a'
}

readonly SEVERAL='mkdir -p new/deep; echo a >new/deep/a; echo b >new/b; echo c >c; rm -r data'

commits_in_parts() {
    try cordon diff "$1" new/deep ./c
    output_has b/new/deep/a +c
    output_lacks new/b data/in.txt
    try cordon commit "$1" c missing
    expect_error 125 'nothing is staged at "missing"'
    try cordon commit "$1" --json new/deep/a "$WS/data/in.txt"
    expect_changes 'deleted data/in.txt' 'created new/deep/a'
    expect_absent c new/b data/in.txt
    save new/deep/a user
    try cordon diff "$1"
    output_lacks new/deep/a data/in.txt
    try cordon commit "$1" --json
    expect_changes 'created c' 'deleted data' 'created new/b'
    expect_file new/deep/a user
}

@test "a job's changes can be committed in parts" {
    stage "$SEVERAL"
    commits_in_parts "$JOB"
}

@test "a session's changes can be committed in parts" {
    open_staged
    inside "$SEVERAL"
    commits_in_parts --session=s
}

# work_loop RUNNER...: installs, edits, serves, tests and commits.
work_loop() {
    "$@" npm install --offline --no-audit --no-fund --no-update-notifier --install-links ./vendor/greet
    "$@" sed -i s/nobody/world/ server.js
    "$@" node server.js &
    wait_until "$@" test -s /tmp/"$READY"
    "$@" node check.js
    wait $!
    "$@" rm /tmp/"$READY"
    "$@" git add -A
    "$@" git -c user.name=A -c user.email=a@example.test commit -qm Work
}

@test "a loop of npm, a server and git leaves the tree that it leaves unconfined" {
    need_tool npm node git
    READY=cordon-port-$$-$RANDOM
    put package.json '{"name": "app", "version": "1.0.0"}'
    put vendor/greet/package.json '{"name": "greet", "version": "1.0.0"}'
    put vendor/greet/index.js 'module.exports = name => `hello ${name}`'
    put server.js "const server = require('net').createServer(client => {
        client.end(require('greet')('nobody')); server.close() })
        server.listen(0, '127.0.0.1', () => fs.writeFileSync('/tmp/' + process.env.READY, '' + server.address().port))
        const fs = require('fs')"
    put check.js "const fs = require('fs'), port = +fs.readFileSync('/tmp/' + process.env.READY)
        require('net').connect(port, '127.0.0.1').pipe(fs.createWriteStream('answer'))"
    git init -q
    cp -a "$WS" "$BOX/plain"
    export READY
    (cd "$BOX/plain" && work_loop env)
    open_session --write . --write-mode staged --env READY --read "$(dirname "$(realpath "$(command -v node)")")/.."
    work_loop cordon run --session s --
    expect_absent node_modules
    cordon commit --session s
    expect_file answer 'hello world'
    diff -r -x .git "$BOX/plain" .
    [[ $(git rev-parse 'HEAD^{tree}') == $(git -C "$BOX/plain" rev-parse 'HEAD^{tree}') ]]
    git fsck --no-progress
    [[ -z $(git status --porcelain) ]]
}

expect_client_worked() {
    expect_success final True True
    expect_file a final
    expect_absent b
    session_has '.sessions == []'
}

@test "the Python client works in a session" {
    PYTHONPATH=$ROOT/examples/integrations try /usr/bin/python3 -Bc 'from caller import Session
with Session("s", "--write=.", "--write-mode=staged") as s:
    s.write("a", "draft\n")
    s.edit("a", "draft", "final")
    s.watch(s.start(["cp", "a", "b"])["job"])
    s.kill(s.start(["sleep", "50"])["job"])
    print(s.run(["cat", "b"])["stdout"], end="")
    print("final" in str(s.read("b")) and "final" in str(s.grep("fin.l")))
    print("+final" in s.diff("b")["diff"])
    s.delete("b")
    assert [entry["path"] for entry in s.list()["entries"]] == ["a", "data"]
    s.commit("a")
    s.discard()'
    expect_client_worked
}

@test "the Node client works in a session" {
    need_tool node
    try node --input-type=module -e 'const { Session } = await import(process.env.ROOT + "/examples/integrations/caller.mjs");
        const s = await Session.open("s", ["--write=.", "--write-mode=staged"]);
        const shows = (text, ...results) => console.log(results.every(r => JSON.stringify(r).includes(text)) ? "True" : "False");
        await s.write("a", "draft\n");
        await s.edit("a", "draft", "final");
        await s.watch((await s.start(["cp", "a", "b"])).job);
        await s.kill((await s.start(["sleep", "50"])).job);
        process.stdout.write((await s.run(["cat", "b"])).stdout);
        shows("final", await s.read("b"), await s.grep("fin.l"));
        shows("+final", await s.diff("b"));
        await s.delete("b");
        if ((await s.list()).entries.map(entry => entry.path).join() !== "a,data") process.exit(1);
        await s.commit("a");
        await s.discard();
        await s.close();'
    expect_client_worked
}

@test "a session's name in place of a job's ID is pointed to --session" {
    open_staged
    for command in diff commit discard; do
        try cordon "$command" s
        expect_error 125 'write --session s'
    done
    try cordon diff other
    expect_error 125 'there is no job other'
}
