#!/usr/bin/env bats
# `http` rules, and the requests that the gateway refuses whatever the rules say.
# shellcheck disable=SC2016

load helpers
load lib/api

# raw TEXT OPTION...: sends printf's TEXT to the plain server, and prints each status line.
raw() {
    try cordon run --timeout 30 --http "* $PLAIN/open/**" "${@:2}" -- bash -c \
        'exec 3<>"/dev/tcp/${0/://}"; printf "$1" >&3; grep -ao "^HTTP/1.1 [0-9]*" <&3' "$PLAIN" "$1"
}

@test "a request must match a rule, in either version of HTTP" {
    ceiling "network: [\"$SECURE\"]" 'http: ["GET localhost/repos/**", "POST localhost/*/search"]'
    confined --json "$CURL for version in --http1.1 --http2; do c() { code \$version \"\${@:2}\" https://$SECURE\$1; }
        c '/repos/a/b?x=/../'; c /@scope%2fname/search -d x; c /%72epos/a
        c /repos/a -X DELETE; c /admin; c /a/b/search -d x; c /reposx; done"
    expect_json '.stdout == "200 200 200 403 403 403 403 " * 2 and (.denied | length == 4)
        and (.denied[0] | .operation == "request" and (.target | test("^DELETE localhost:[0-9]+/repos/a$")))
        and (.warnings | length == 4)'
    expect_requests 'length == 6'
}

@test "the flag asks for its host, and a 403 says why" {
    confined --http "GET $SECURE/a" --http "GET $SECURE/b" "curl -sS https://$SECURE/{a,b,c}"
    expect_success HELLO HELLO "cordon refused GET $SECURE/c: no \`http\` rule allows this method and path"
    stderr_has "refused GET $SECURE/c"
}

@test "every list applies, and a host without a rule is left alone" {
    ceiling "network: [\"$SECURE\", \"$OTHER\"]" 'http: ["* localhost/a/**", "GET localhost/b"]'
    put asks.yml "network: [\"$SECURE\", \"$OTHER\"]" 'http: ["GET localhost/a/**", "GET localhost/c"]'
    confined --declare asks.yml "$CURL code https://$SECURE/a/1; code -d x https://$SECURE/a/1
        code https://$SECURE/b; code https://$SECURE/c; code https://$OTHER/c; code https://127.0.0.1:${SECURE#*:}/c -k"
    expect_success '200 403 403 403 200 403 '
}

@test "dot segments in any spelling, another Host and overrides are refused" {
    confined --http "GET $SECURE/open/**" "$CURL for path in .. . %2e%2E .%2e %252e%252e '..;x' ..%2f ..%5c \
        x%2f.. %c0%ae%c0%ae ..%00; do code https://$SECURE/open/\$path/admin; done; echo
        for header in 'Host: other.test' 'Host: localhost:1' 'X-HTTP-Method-Override: DELETE' 'X-Original-URL: /admin'; do
            code -H \"\$header\" https://$SECURE/open/; code --http1.1 -H \"\$header\" https://$SECURE/open/; done; echo
        code https://$SECURE/open/.well-known/a..b/..."
    expect_success "$(printf '403 %.0s' {1..11})" "$(printf '403 %.0s' {1..8})" '200 '
    expect_requests 'length == 1'
}

@test "each request of a pipeline is judged" {
    local host="Host: $PLAIN\r\n"
    raw "POST /open/a HTTP/1.1\r\n${host}Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n0\r\n\r\n$(
        )GET http://$PLAIN/open/b HTTP/1.1\r\n$host\r\nGET /admin HTTP/1.1\r\n$host\r\n"
    expect_success 'HTTP/1.1 200' 'HTTP/1.1 200' 'HTTP/1.1 403'
    expect_requests 'map([.url, .body]) == [["/open/a", "ab"], ["/open/b", ""]]'
}

@test "ambiguous framing and an oversized head are refused" {
    local start="POST /open/a HTTP/1.1\r\nHost: $PLAIN\r\n" fault
    for fault in 'Content-Length: 5\r\nTransfer-Encoding: chunked' 'Content-Length: 5\r\nContent-Length: 5' \
        'Transfer-Encoding: gzip, chunked' 'Transfer-Encoding : chunked' 'Content-Length: +5' \
        'A: b\r\n Content-Length: 5' 'A: b\nContent-Length: 5' "Host: $PLAIN"; do
        raw "$start$fault\r\n\r\n0\r\n\r\n"
        [[ $output == 'HTTP/1.1 400' ]] || fail "accepted $fault"
    done
    raw "${start}A: %070000d\r\n\r\n"
    expect_success 'HTTP/1.1 431'
    expect_requests 'length == 0'
    raw "${start}Empty:\r\nConnection: close\r\nContent-Length: 2\r\n\r\nab"
    expect_success 'HTTP/1.1 200'
    expect_requests '.[0] | .body == "ab" and .headers.empty == ""'
}

@test "only HTTP goes to a host with rules" {
    confined --net "$GREETER" --http 'GET localhost/**' "cat </dev/tcp/${GREETER/://}"
    expect_output ''
    stderr_has 'only HTTP may go'
    confined --net "$GREETER" --http "GET $PLAIN/**" "head -c 9 </dev/tcp/${GREETER/://}"
    expect_success '220 ready'
}

@test "a bad rule is an error that names the fix" {
    confined --http 'GET example.com' true
    expect_error 125 'add a path'
    confined --http 'get example.com/' true
    expect_error 125 capitals
    confined --http 'GET https://example.com/' true
    expect_error 125 'leave the scheme out'
    confined --http 'GET example.com/' --host-net true
    expect_error 125 "cannot be held on the host's network"
}

@test "explain lists the rules, and judges a request as a run does" {
    local rule=(--http 'GET api.example.com/repos/**') question
    try cordon explain "${rule[@]}"
    output_has 'GET api.example.com/repos/**'
    try cordon explain "${rule[@]}" --can 'request:GET https://api.example.com/repos/a?b'
    expect_status 0
    for question in 'PUT api.example.com/repos/a' 'GET api.example.com/repos/../a' 'GET example.com/repos/a'; do
        try cordon explain "${rule[@]}" --can "request:$question"
        expect_status 1
    done
}
