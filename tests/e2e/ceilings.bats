#!/usr/bin/env bats
# Ceilings as people write them: by Rails environment, with slips, and for several commands.

load helpers

@test "the Rails environment's section lies over the top level, with merge keys" {
    unset RAILS_ENV RACK_ENV
    ceiling 'base: &base {timeout: 9, pids: 7}' 'sandbox: {network: true, memory: 1g}' \
        'development:' '  sandbox: {timeout: 3}' \
        'production:' '  sandbox:' '    <<: *base' '    network: false' '    pids: 8'
    try env RAILS_ENV=production cordon explain --json
    expect_json '.grant | [.network, .timeout, .pids, .memory] == [false, 9, 8, 1073741824]'
    try cordon explain --json
    expect_json '.grant | [.network, .timeout] == [true, 3]'
    try env RAILS_ENV=test cordon explain --json
    expect_json '.grant | [.network, .timeout] == [true, 60]'
}

@test "a section that nobody named does not turn confinement off in silence" {
    unset RAILS_ENV RACK_ENV
    ceiling 'sandbox: {enabled: true}' 'development: {sandbox: {enabled: false}}'
    try cordon run true
    stderr_has 'ceiling.yml:2: the development section turns confinement off'
    try env RAILS_ENV=development cordon run true
    expect_quiet
}

@test "a file of environments alone needs the current one, whatever else is broken in it" {
    ceiling 'production:' '  key: a: b' '  sandbox:' '    timeout: 9'
    try env RAILS_ENV=production cordon explain --json
    expect_json '.grant.timeout == 9'
    ceiling 'production: {sandbox: {timeout: 9}}'
    try env RAILS_ENV=test cordon run true
    expect_error 125 'environment "test"'
    ceiling 'base: &base' $'\ttimeout: 9' 'sandbox: {<<: *base}'
    try cordon run true
    expect_error 125 'ceiling.yml:2: not valid YAML'
    ceiling '# not under sandbox:' 'deny: [a'
    try cordon run true
    expect_error 125 'not valid YAML'
}

@test "a key wins over a << after it, with a warning if it is cordon's" {
    unset RAILS_ENV RACK_ENV
    ceiling 'base: &base {network: true, pids: 7}' 'sandbox: {network: false, <<: *base}'
    try cordon explain --json
    expect_json '.grant | [.network, .pids] == [false, 7]'
    stderr_has 'ceiling.yml:2: this network holds, but Ruby'
    ceiling 'base: &base {sandbox: {timeout: 3}}' 'sandbox: {timeout: 4}' '<<: *base'
    try cordon explain --json
    expect_json '.grant.timeout == 4'
    stderr_has 'this sandbox holds'
    ceiling 'base: &base {model: a}' 'development: {model: b, <<: *base}' 'sandbox: {timeout: 4}'
    try cordon run true
    expect_success
    expect_quiet
}

@test "a section takes nothing from the top level by being broken, repeated or empty" {
    unset RAILS_ENV RACK_ENV
    for section in $'<<: *base\n  key: <%= a ? 1 : 2 %>' $'a: 1\ndevelopment:\n  b: 2' \
        $'sandbox:\n    deny:\n    timeout:'; do
        ceiling 'base: &base {a: 1}' 'sandbox: {timeout: 4, deny: [.env]}' development: "  $section"
        try cordon explain --json
        expect_json '.grant | [.timeout, .deny] == [4, [".env"]]'
    done
    ceiling 'sandbox: {pids: 9}' 'development: {sandbox: {pids: 8}}' 'development: {a: 1}'
    try cordon run true
    expect_error 125 'development: given twice'
}

@test "a slip in a list of globs gets a warning, and holds if its meaning is clear" {
    put .env PRIVATE
    for slip in $'\n  .env\n  keys' $'\n  - keys\n    .env' $'\n  .env\n  !.env' \
        $' [.env\xe2\x80\x8b]' $' [.env\xc2\xa0]' $' [.env, "!.env\xe2\x80\x8b"]'; do
        ceiling "deny:$slip"
        try cordon run --strict --json cat .env data/in.txt
        expect_json '.stdout == "INPUT\n" and (.warnings[0] | contains("deny: "))'
    done
    put $'a\xe3\x80\x80b' PRIVATE
    confined --deny $'a\xe3\x80\x80b' 'cat a*b data/in.txt'
    expect_output INPUT
    for slip in '[$HOME/.ssh]' '["a/${B}"]' '[.env keys]' '[“.env”]' '[keys\a]' '[".env "]' \
        '.env;keys' '[~root/a]' $'\n  - .env, keys' $'>\n  .env\n  keys' $'\n  -.env' \
        $'\n  -.env\n  -keys'; do
        ceiling "protect: $slip"
        try cordon run --strict --json true
        expect_json '.exit_code == 0 and (.warnings[0] | contains("protect: "))'
    done
    ceiling 'deny: ["My Files", \$a, "**/*.pem", "!é/[a-c]?", a\*b, "*~", "~/.ssh"]'
    try cordon run true
    expect_success
    expect_quiet
}

@test "? and [] match a character, in any locale" {
    for name in é 鍵 ü éé; do put "$name.key" "$name"; done
    LC_ALL=C confined --deny '?.key' 'cat é.key 鍵.key éé.key'
    expect_output éé
    confined --deny '[à-ï].key' --deny '??.key' 'cat é.key 鍵.key ü.key éé.key'
    expect_output 鍵 ü
}

@test "one ceiling serves a server and its client" {
    need_tool python3
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    ceiling "listen: [$port]" "network: [localhost:$port]"
    try cordon explain --json --net "localhost:$port"
    expect_json '.grant.listen == [] and .grant.network != false'
    background cordon run /usr/bin/python3 -uISc "import socket
server = socket.create_server(('', $port))
print('up')
server.accept()[0].send(b'hello')"
    wait_for_output up
    confined "cat </dev/tcp/localhost/$port"
    expect_success hello
    stderr_has "port $port is in use"
}

@test "a refused host draws no flag that the chosen ceiling would drop" {
    need_tool curl
    try cordon run --net granted.test curl -s other.test
    stderr_has 'other.test; grant with' --net
    stderr_lacks ceiling
    ceiling 'network: [granted.test, allowed.test]'
    try cordon run curl -s other.test
    stderr_has "grant with the ceiling's"
    stderr_lacks --net
    skill 'network: [granted.test]' 'curl -s "$1"'
    try cordon run "$SCRIPT" other.test
    stderr_has 'both the ceiling and the declaration'
    stderr_lacks --net
    try cordon run "$SCRIPT" allowed.test
    stderr_has --net
}

@test "a ceiling that was saved as ceiling.yaml is not passed over in silence" {
    put ~/.config/cordon/ceiling.yaml 'fs_read: [data]'
    confined --write . 'touch made'
    expect_status 0
    stderr_has 'ceiling.yaml is not read' 'ceiling.yml'
    cp ~/.config/cordon/ceiling.{yaml,yml}
    confined --write . 'touch refused'
    expect_absent refused
    stderr_lacks ceiling.yaml
}
