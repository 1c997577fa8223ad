#!/usr/bin/env bats
# Host lists through an HTTP proxy: tinyproxy on the near host, and the far host's own on port 3128.

load helpers
load lib/testnet

# Each test has its own port, as $PROXY, with credentials that need decoding.
start_tinyproxy() {
    need_tool tinyproxy
    local port=$((3200 + BATS_TEST_NUMBER))
    put "$OUTSIDE/proxy.conf" "Port $port" 'Listen 127.0.0.1' 'BasicAuth me pass-word' \
        ConnectPort\ {80,443,7003}
    background near tinyproxy -d -c "$OUTSIDE/proxy.conf"
    wait_until near bash -c "2>/dev/null </dev/tcp/127.0.0.1/$port"
    PROXY=http://me:pass%2Dword@localhost:$port
}

@test "tinyproxy carries granted names and addresses, with credentials, and nothing else" {
    start_tinyproxy
    make_certificates
    confined --proxy "$PROXY" --net granted.test --net 203.0.113.8 --json '
        curl -sS --cacert ca.crt https://granted.test 203.0.113.8 other.test
        curl -s -H "Host: other.test" granted.test'
    expect_json '.stdout == "HELLO from 203.0.113.7\nHELLO from 203.0.113.8\n" and
        (.denied | map(.target)) == ["other.test", "other.test:80"] and
        (.connections | map(.host)) == ["granted.test", "203.0.113.8"] and
        (.unenforced | index("private_addresses")) and (tostring | contains("pass") | not)'
    python_confined --proxy "$PROXY" --net granted.test:7003 "print(dial('granted.test', 7003).recv(3))"
    expect_success "b'BYE'"
    expect_quiet
    fetch http://granted.test --net granted.test --proxy "http://${PROXY#*@}"
    stderr_has 'cannot reach granted.test:80 through the proxy' 'it answered 407'
    fetch http://granted.test:8080 --net granted.test:8080 --proxy "$PROXY" --json
    expect_denied granted.test:8080 'the proxy forbids it'
}

@test "a hidden secret and a rule hold through tinyproxy" {
    start_tinyproxy
    make_certificates
    # shellcheck disable=SC2016
    KEY=sk-live-4f9aZq81xKm7Lw2Pd SSL_CERT_FILE=ca.crt confined --proxy "$PROXY" --secret KEY@granted.test \
        --http 'GET granted.test/open' 'curl -sS -H "Authorization: Bearer $KEY" https://granted.test/{open,shut}'
    expect_success 'HELLO from 203.0.113.7' \
        'cordon refused GET granted.test/shut: no `http` rule allows this method and path'
    [[ $(grep ^Bearer "$NET/hits") == 'Bearer sk-live-4f9aZq81xKm7Lw2Pd' ]]
    grep -q 'CONNECT granted.test:443' "$BOX/$PID.out"
}

@test "a name that the proxy carries is not looked up" {
    ceiling $'network: [missing.test]\nproxy: http://203.0.113.8:3128'
    make_certificates
    confined 'curl -sSk https://missing.test'
    expect_reached 203.0.113.8
    grep -qx 'proxied missing.test:443' "$NET/hits"
    expect_file "$NET/queries"
}

@test "env follows HTTPS_PROXY and NO_PROXY, and the command sees neither the proxy nor its password" {
    make_certificates
    export HTTPS_PROXY=http://me:hush@203.0.113.8:3128
    for row in '8 ' '8 ranted.test' '8 granted.test:80' '7 x,.granted.test' '7 test:443' '7 *'; do
        NO_PROXY=${row#* } confined --proxy env --net granted.test 'curl -sSk https://granted.test'
        expect_reached "203.0.113.${row%% *}"
    done
    NO_PROXY=intranet.test expect_refused http://intranet.test --proxy env --net intranet.test
    confined --proxy env --net localhost:8080 --env '*' 'env | grep -c hush; curl -sS localhost:8080'
    expect_success 0 'HELLO from 127.0.0.1'
    stderr_has 'HTTPS_PROXY is not passed'
    HTTPS_PROXY='' fetch http://granted.test --proxy env --net granted.test
    expect_reached 203.0.113.7
}

@test "through a proxy the guard still holds addresses, and a run with \"*\" is told of the rest" {
    expect_refused http://10.9.0.7 --ceiling agent --proxy http://203.0.113.8:3128
    stderr_has private_addresses
    confined --ceiling agent --proxy http://203.0.113.8:3128 --strict true
    expect_status 125
}

@test "a proxy that is down or speaks no HTTP is named, and nothing goes direct" {
    for row in '9 takes no connection' '7001 gave no HTTP reply' '7003 gave no HTTP reply'; do
        fetch http://granted.test --net granted.test --proxy "other.test:${row%% *}"
        ((status == 56 || status == 7)) # the reset may come before curl has looked
        stderr_has "through the proxy other.test:${row%% *}: it ${row#* }"
    done
    [[ $(<"$NET/hits") != *203.0.113.7* ]]
    confined --net granted.test --proxy http://missing.test true
    expect_error 125 'cannot look up missing.test'
}

@test "a bad setting is refused without its password, and only the operator sets one" {
    for url in socks5://me:hush@a.test:1 http://me:hush@a.test:0 http://me:hush@ none; do
        confined --proxy "$url" true
        expect_error 125 --proxy
        stderr_lacks hush
        HTTPS_PROXY=$url confined --net a.test --proxy env true
        expect_error 125 HTTPS_PROXY
        stderr_lacks hush
    done
    put declared.yml 'proxy: env'
    confined --declare declared.yml true
    expect_error 125 'belongs in a ceiling'
    confined --host-net --proxy http://a.test true
    stderr_has 'the proxy is not used'
    ceiling $'network: [a.test]\nproxy: http://me:hush@203.0.113.8:3128'
    try cordon explain --proxy http://b.test
    [[ $output == *'dropped proxy http://b.test:80'* && $output != *hush* ]]
}
