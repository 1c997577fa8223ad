#!/usr/bin/env bats
# Real programs in a real container (lib/in-container), with the flags that suffice outside one.
# Starting it takes root, so the root pass runs each test as root and then as another user.
# shellcheck disable=SC2317

load helpers

setup() {
    enter_box
    ((EUID == 0)) || skip 'a container is started by root; the root pass also tries another user'
    need_tool runc /usr/bin/python3
    need_landlock_abi 4
    need_no_sanitizer "the container's filter is not the sanitizer's to judge"
    chmod 755 "$BOX"
}

# for_each_user FUNCTION: calls it for each user, each time in a new copy of the workspace.
for_each_user() {
    cp -a "$WS" "$BOX/first"
    for AS in root nobody; do
        cd / && rm -rf "$WS" && cp -a "$BOX/first" "$WS" && cd "$WS" || return
        chown -R "$AS" "$HOME"
        export AS
        "$1"
    done
}

contained() {
    BIND="$BOX $ROOT $BUILD" try "$ROOT/tests/e2e/lib/in-container" "$@"
}

# works OPTIONS CODE LINE...: bash code prints these lines under cordon, as either user.
works() {
    local options code=$2 lines=("${@:3}")
    read -ra options <<<"$1"
    once() {
        contained cordon run "${options[@]}" bash -ec "$code"
        expect_success "${lines[@]}"
        stderr_has 'no namespaces'
    }
    for_each_user once
}

need_full_size() {
    [[ ${FULL_SIZE-} ]] || skip 'slow; set FULL_SIZE=1'
}

@test "doctor finds Landlock alone, and its way to namespaces works" {
    need_full_size
    once() {
        contained cordon doctor --json
        expect_json '.ok and (.checks | map({(.name): .}) | add | .landlock_alone.ok and .broker.ok and .tracing.ok
            and (.namespaces.fix | contains("seccomp=FILE") and (contains("cap-add") | not)))'
        local calls
        calls=$(jq -r '.checks[0].fix | capture("FILE adds (?<all>.*) to the").all' <<<"$output" | tr -d ,)
        ALLOW=$calls contained cordon doctor
        output_has 'parts of /proc are masked'
        ALLOW=$calls UNMASK=1 contained cordon run --isolation namespaces echo ran
        expect_success ran
    }
    for_each_user once
}

@test "npm ci installs from a listed registry, and an install script reaches nothing else" {
    need_tool node npm
    put "$BOX/package/package.json" '{"name": "pad", "version": "1.0.0", "scripts": {"install": "node try.js"}}'
    put "$BOX/package/try.js" 'require("http").get("http://localhost:4874")
        .on("error", error => require("fs").writeFileSync("tried", "refused"))'
    tar -czf "$BOX/pad.tgz" -C "$BOX" package
    put package.json '{"dependencies": {"pad": "1.0.0"}}'
    put package-lock.json '{"lockfileVersion": 3, "packages": {"": {"dependencies": {"pad": "1.0.0"}},
        "node_modules/pad": {"version": "1.0.0", "hasInstallScript": true,
            "resolved": "http://registry.localhost:4873/pad/-/pad-1.0.0.tgz"}}}'
    once() {
        contained node "$ROOT/tests/e2e/lib/registry.js" 4873 "$BOX/pad.tgz" \
            cordon run --profile workspace --net registry.localhost:4873 -- \
            npm ci --silent --no-audit --registry http://registry.localhost:4873
        expect_success
        expect_output ''
        expect_file node_modules/pad/tried refused
    }
    for_each_user once
}

@test "a Node suite opens ports of every kind" {
    need_tool node
    put suite.js 'const {test} = require("node:test"), {once} = require("events"), {equal} = require("assert")
const hello = () => require("http").createServer((_, reply) => reply.end("hello"))
for (const place of [{port: 0}, {port: 3000, host: "localhost"}, {path: "/tmp/suite.socket"}])
    test(JSON.stringify(place), async () => {
        const server = hello().listen(place); await once(server, "listening")
        const [reply] = await once(require("http").get({port: server.address().port, socketPath: place.path}), "response")
        equal(String(await once(reply, "data")), "hello"); server.close(); server.closeAllConnections()
    })
test("UDP", async () => {
    const socket = require("dgram").createSocket("udp4").bind(0); await once(socket, "listening")
    socket.send("hello", socket.address().port)
    equal((await once(socket, "message"))[1].port, socket.address().port); socket.close()
})'
    works '' 'node suite.js >/tmp/log || cat /tmp/log; grep -E "^. (pass|fail)" /tmp/log | cut -d " " -f 2-' 'pass 4' 'fail 0'
}

@test "Python uses multiprocessing, shared memory and pseudo-terminals" {
    put work.py 'import multiprocessing, os, pty
from multiprocessing import shared_memory
if __name__ == "__main__":
    for method in "fork", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool: print(pool.map(abs, [-1, -2]))
    with multiprocessing.Manager() as manager: print(manager.list([3])[0])
    shared_memory.SharedMemory(create=True, size=9).unlink()
    child, terminal = pty.fork()
    if not child: os.execvp("sh", ["sh", "-c", "test -t 0 && echo terminal >/dev/tty"])
    print(os.read(terminal, 8).decode())'
    works '' '/usr/bin/python3 work.py' '[1, 2]' '[1, 2]' 3 terminal
}

@test "git commits and clones under the workspace profile, and its hooks stay" {
    need_tool git
    git init -qb main
    works '--profile workspace' 'git add data; git -c user.name=A -c user.email=a@b commit -qm first
        git gc -q; git clone -q . /tmp/copy; git -C /tmp/copy log --format=%s
        touch .git/hooks/pre-commit || echo held' first held
}

@test "the Action's steps run: the token is hidden, hooks stay, and the summary tells what was reached" {
    need_tool git node curl
    git init -q
    git config http.extraheader 'AUTHORIZATION: basic PRIVATE'
    put temp/step.sh 'curl -s localhost:4873 >>"$GITHUB_OUTPUT"; ! curl -s other.test' \
        'echo "<!--" >>"$GITHUB_STEP_SUMMARY"; touch new; rm new' \
        'git status --short data; ! grep PRIVATE .git/config; touch .git/hooks/post-checkout || exit 3'
    put "$BOX/reply" key=value
    once() {
        mv temp "$HOME/$AS"
        [[ $AS != root ]] || chown 1001 . # as in a container job
        contained env RUNNER_TEMP="$HOME/$AS" GITHUB_WORKSPACE="$WS" GITHUB_ENV="$HOME/$AS/env" \
            GITHUB_OUTPUT="$HOME/$AS/output" GITHUB_STEP_SUMMARY="$HOME/$AS/summary" \
            PATH="$ROOT/examples/ci/github:$PATH" node "$ROOT/tests/e2e/lib/registry.js" 4873 "$BOX/reply" \
            sh -c 'hide-token && cordon-step --net localhost:4873 "$RUNNER_TEMP/step.sh"'
        expect_status 3
        expect_output '?? data/'
        expect_file "$HOME/$AS/output" key=value
        try sed '/<!--/q' "$HOME/$AS/summary"
        output_has '<!--' 'reached `localhost:4873`' 'refused connect `other.test`'
    }
    for_each_user once
}

@test "fakeroot packs a file as another user's" {
    need_tool fakeroot
    works '--write .' 'fakeroot sh -ec "chown 7:8 data/in.txt; tar -cf out.tar data/in.txt"
        tar --numeric-owner -tvf out.tar | cut -d " " -f 2' 7/8
}

@test "Redis serves over TCP and a Unix socket, and saves" {
    need_tool redis-server redis-cli
    works '--write .' 'redis-server --unixsocket /tmp/redis.socket --logfile log &
        until redis-cli -s /tmp/redis.socket set key value 2>/dev/null; do jobs -r | grep -q .; done
        redis-cli get key; redis-cli shutdown save; wait; ls dump.rdb' OK value dump.rdb
}

@test "nginx serves, though as root it would switch to another user" {
    need_tool /usr/sbin/nginx curl
    put nginx.conf 'pid pid; events {} http { access_log off;' {client_body,proxy,fastcgi,uwsgi,scgi}'_temp_path .;' \
        'server { listen 8080; return 200 served; } }'
    works '--write .' '/usr/sbin/nginx -p . -e log -c nginx.conf; curl -sm 5 localhost:8080' served
}

@test "PostgreSQL starts, and pgbench runs" {
    local programs=(/usr/lib/postgresql/*/bin)
    need_tool "${programs[0]}/pgbench"
    need_full_size
    works '--write .' "PATH=${programs[0]}:\$PATH"'
        { initdb --no-sync db; pg_ctl -D db -l log -o "-k /tmp -F" start
        pgbench -h /tmp -iq postgres; pgbench -h localhost -c 4 -t 25 postgres; } >/tmp/out
        pg_ctl -sD db stop; grep -o "processed: .*" /tmp/out' 'processed: 100/100'
}

@test "Maven reads a project and its parent from a local repository" {
    need_tool mvn
    need_full_size
    local parent='<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>'
    put "$BOX/parent.pom" "<project><modelVersion>4.0.0</modelVersion>$parent<packaging>pom</packaging></project>"
    put pom.xml "<project><modelVersion>4.0.0</modelVersion><parent>$parent</parent><artifactId>child</artifactId></project>"
    put settings.xml '<settings><mirrors><mirror><id>near</id><mirrorOf>*</mirrorOf>' \
        '<url>http://localhost:4873</url></mirror></mirrors></settings>'
    once() {
        contained node "$ROOT/tests/e2e/lib/registry.js" 4873 "$BOX/parent.pom" \
            cordon run --profile workspace --net localhost:4873 -- mvn -B -s settings.xml validate
        expect_status 0
        output_has 'Downloaded from near' 'BUILD SUCCESS'
    }
    for_each_user once
}
