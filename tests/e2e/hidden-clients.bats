#!/usr/bin/env bats
# Real clients with a hidden secret, against real servers. nginx serves only those with the value.
# shellcheck disable=SC2016

load helpers
load lib/registry

# with TOOL CODE [OPTION...]: tries the code with the key hidden, and with the tool wherever it is installed.
with() {
    need_tool "$1"
    local program
    program=$(realpath "$(command -v "$1")")
    confined --net "localhost:$PORT" --secret KEY@localhost --env "AT=localhost:$PORT" --write . \
        --read "${program%/*/*}" --timeout 120 "${@:3}" "$2"
}

@test "nginx refuses the stand-in, and takes the value" {
    local code='curl -sk -o /dev/null -w "%{http_code}" -u "me:$KEY" https://$AT/cargo/config.json'
    with curl "$code"
    expect_success 200
    confined --net "localhost:$PORT" --secret KEY@other.test --env "AT=localhost:$PORT" "$code"
    expect_success 401
}

@test "git clones from its HTTP back end and pushes to it" {
    need_tool git fcgiwrap
    git init -q --bare -b main "$SITE/repo.git"
    background fcgiwrap -s "unix:$SITE/cgi"
    wait_until test -S "$SITE/cgi"
    with git 'git clone -q "https://me:$KEY@$AT/repo.git" && cd repo &&
        head -c 2000000 /dev/urandom >file && git add file &&
        git -c user.name=me -c user.email=me@example.com commit -qm pushed && git push -q origin HEAD:main &&
        git -c http.version=HTTP/1.1 clone -q "https://me:$KEY@$AT/repo.git" ../again && cmp file ../again/file'
    expect_success
    [[ $(git -C "$SITE/repo.git" log --format=%s) == pushed ]]
    not grep -rqF "$KEY" repo again
}

@test "npm installs a scoped package" {
    put package.json '{}'
    put .npmrc "@team:registry=https://localhost:$PORT/npm/" "//localhost:$PORT/npm/:_authToken=\${KEY}"
    with npm 'npm install --silent --no-audit --no-update-notifier @team/hello'
    expect_success
    expect_file node_modules/@team/hello/index.js HELLO
    grep -qi '^200 /npm/@team%2fhello' "$SITE/log"
}

pip_installs() {
    local wheels=(/usr/share/python-wheels/pip-*.whl)
    [[ -e ${wheels[0]} ]] || skip 'python3-venv is not installed'
    with /usr/bin/python3 "/usr/bin/python3 ${wheels[0]}/pip"' install -q --disable-pip-version-check \
        --no-compile --target out --index-url "https://me:$KEY@$AT/simple" hello' "$@"
    expect_success
    expect_file out/hello.py HELLO
}

@test "pip installs a wheel" {
    pip_installs
}

@test "pip installs a wheel with Landlock alone" {
    need_landlock_abi 4
    pip_installs --isolation landlock
}

@test "uv installs a wheel" {
    with uv 'uv pip install -q --python /usr/bin/python3 --target out --index-url "https://me:$KEY@$AT/simple" hello'
    expect_success
    expect_file out/hello.py HELLO
}

@test "Go downloads a module" {
    with go 'GOPROXY=https://me:$KEY@$AT/go GOSUMDB=off GOMODCACHE=$PWD/out go mod download example.test/hello@v1.0.0'
    expect_success
    expect_file out/example.test/hello@v1.0.0/hello.go HELLO
}

@test "cargo fetches a crate" {
    put Cargo.toml '[package]' 'name = "user"' 'version = "0.1.0"' '[dependencies]' \
        'hello = {version = "1", registry = "team"}'
    put src/lib.rs ''
    with cargo 'CARGO_HOME=$PWD/out CARGO_REGISTRIES_TEAM_INDEX=sparse+https://$AT/cargo/ \
        CARGO_REGISTRIES_TEAM_TOKEN=$KEY CARGO_REGISTRIES_TEAM_CREDENTIAL_PROVIDER=cargo:token cargo fetch -q'
    expect_success
    expect_file out/registry/src/*/hello-1.0.0/src/lib.rs HELLO
}

@test "nghttpd gets the value, and its trailers come back" {
    need_tool nghttpd
    PORT=$(spare_port)
    background nghttpd -v -a 127.0.0.1 --echo-upload --trailer 'x-status: done' "$PORT" "$SITE"/server.{key,crt}
    wait_for_output listen
    head -c 300000 /dev/urandom >sent
    put call.js 'const {AT, KEY} = process.env, session = require("http2").connect(`https://${AT}`)' \
        'const call = session.request({":method": "PUT", authorization: `Bearer ${KEY}`})' \
        'call.on("trailers", trailers => console.error(trailers["x-status"])).on("close", () => session.close())' \
        'process.stdin.pipe(call).pipe(process.stdout)'
    with node 'node call.js <sent | cmp - sent'
    expect_success
    stderr_has 'done'
    grep -qF "authorization: Bearer $KEY" "$BOX/$PID.out"
}

@test "a gibibyte goes up to nginx" {
    [[ -n ${FULL_SIZE-} ]] || skip 'slow; set FULL_SIZE=1'
    with curl 'seq 200000000 | head -c 1G | curl -fsS -u "me:$KEY" -T - https://$AT/uploads/large'
    expect_success
    seq 200000000 | head -c 1G | cmp - "$SITE/uploads/large"
    rm "$SITE/uploads/large"
}
