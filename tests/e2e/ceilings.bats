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

@test "a file of environments alone needs the current one, whatever else is broken in it" {
    ceiling 'production:' '  key: a: b' '  sandbox:' '    timeout: 9'
    try env RAILS_ENV=production cordon explain --json
    expect_json '.grant.timeout == 9'
    ceiling 'production: {sandbox: {timeout: 9}}'
    try env RAILS_ENV=test cordon run true
    expect_error 125 'environment "test"'
    ceiling 'base: &base {network: true}' 'sandbox: {network: false, <<: *base}'
    try cordon run true
    expect_error 125 'network: given twice'
    ceiling '# not under sandbox:' 'deny: [a'
    try cordon run true
    expect_error 125 'not valid YAML'
}

@test "a slip in a list of globs is an error or a warning" {
    for slip in $'\n  .env\n  keys' $'\n  - .env\n    keys' $'\n  -.env\n  -keys' \
        $' [.env\xe2\x80\x8b]' $' [.env\xc2\xa0]'; do
        ceiling "deny:$slip"
        try cordon run echo ran
        expect_error 125 ceiling.yml: deny:
    done
    for slip in '[$HOME/.ssh]' '["a/${B}"]' '[.env keys]' '[“.env”]' '[keys\a]' '[".env "]' \
        '.env;keys' '[~root/a]' $'\n  - .env, keys' $'>\n  .env\n  keys' $'\n  -.env'; do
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
