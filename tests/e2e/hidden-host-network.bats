#!/usr/bin/env bats
# Hidden secrets with the host's whole network, which here is the near host's.
# shellcheck disable=SC2016

load helpers
load lib/testnet

GET='get() { curl -sSg -H "Authorization: Bearer $KEY" "$@"; }; '

on_host_network() {
    make_certificates
    export KEY=sk-live-4f9aZq81xKm7Lw2Pd SSL_CERT_FILE=$WS/ca.crt
    confined --host-net "$@"
}

# expect_values BOOLEAN...: for each request, whether it had the value.
expect_values() {
    [[ $(jq -Rr 'select(startswith("Bearer")) | contains(env.KEY)' "$NET/hits" | xargs) == "$*" ]] ||
        fail "expected $*, not: $(<"$NET/hits")"
}

@test "the value goes to its hosts over TLS, and all else is as on the host" {
    on_host_network --secret 'KEY@granted.test,in-hosts-file.test,[2001:db8::7]' "$GET"'
        get https://granted.test; get -6 https://granted.test; get https://in-hosts-file.test
        get https://[2001:db8::7]; get granted.test:8080; get -k https://other.test; get intranet.test
        get 127.0.0.1:8080; get --resolve granted.test:443:203.0.113.7 https://granted.test'
    expect_success 'HELLO from '{203.0.113.{7,7,8},2001:db8::7,203.0.113.{7,8},10.9.0.7,127.0.0.1,203.0.113.7}
    expect_values true true true true false false false false false
}

@test "blocking, threaded and dual-stack clients work, and so does another protocol of that host" {
    need_tool node
    put clients.py <<'CODE'
import concurrent.futures, os, socket, urllib.request as web
request = web.Request("https://granted.test", headers={"Authorization": "Bearer " + os.environ["KEY"]})
print(*concurrent.futures.ThreadPoolExecutor().map(lambda _: web.urlopen(request).status, range(3)))
both = socket.socket(socket.AF_INET6)
both.connect(("::ffff:" + socket.gethostbyname("granted.test"), 7003))
print(both.recv(3))
twice = socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
print(*(twice.connect_ex(("granted.test", 7001)) for _ in range(2)))
CODE
    on_host_network --secret KEY@granted.test --read . --syscalls strict '/usr/bin/python3 -IS clients.py'
    expect_success '200 200 200' "b'BYE'" '115 0'
    on_host_network --secret KEY@granted.test 'node -e "fetch(\"https://granted.test\",
        {headers: {authorization: \"Bearer \" + process.env.KEY}}).then(reply => console.log(reply.status))"'
    expect_success 200
    expect_quiet
    expect_values true true true true
}

@test "it works beside --trace, and learn proposes the name" {
    on_host_network --secret KEY@granted.test --trace "$GET get https://granted.test"
    expect_reached 203.0.113.7
    stderr_lacks trust.pem
    try cordon learn --json --host-net --secret KEY@granted.test -- bash -c "$GET get https://granted.test"
    expect_json '.declaration.network == ["granted.test"]'
    expect_values true true
}

@test "an agent's profile hides its key there too" {
    ANTHROPIC_API_KEY=sk-live-4f9aZq81xKm7Lw2Pd on_host_network --profile claude 'echo $ANTHROPIC_API_KEY >held'
    expect_success
    [[ $(<held) == sk-live-* && $(<held) != "$KEY" ]]
}

@test "what cannot work there is refused or said" {
    on_host_network --secret 'KEY@*.granted.test' true
    expect_error 125 'cannot go to *.granted.test'
    on_host_network --http 'GET granted.test/**' true
    expect_error 125 'rules cannot be held'
    HTTPS_PROXY=http://other.test:3128 on_host_network --secret KEY@granted.test --env HTTPS_PROXY true
    stderr_has 'through HTTPS_PROXY has only the stand-in'
    on_host_network --secret KEY@missing.test "$GET get https://missing.test"
    stderr_has 'cannot look up missing.test'
    on_host_network --secret KEY@granted.test --isolation landlock true
    expect_error 125 "cannot hide a secret on the host's network"
}
