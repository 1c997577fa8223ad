# The servers of api.js, shared by the tests of a file. cordon trusts their authority, and their
# certificate names localhost and 127.0.0.2, which stands for a host elsewhere.
# shellcheck disable=SC2034

load lib/certificates

setup_file() {
    export API=$BATS_FILE_TMPDIR/api API_PID=
    command -v node >/dev/null && command -v openssl >/dev/null || return 0
    mkdir "$API"
    issue_certificates "$API" DNS:localhost,IP:127.0.0.2
    node "$ROOT/tests/e2e/lib/api.js" "$API" >"$API/log" 2>&1 3>&- 4>&- &
    API_PID=$!
    wait_until test -s "$API/ports"
}

teardown_file() {
    [[ -z $API_PID ]] || kill "$API_PID"
}

setup() {
    need_tool node openssl curl
    enter_box
    local ports
    read -ra ports <"$API/ports"
    SECURE=localhost:${ports[0]} PLAIN=localhost:${ports[1]} PLAIN_H2=localhost:${ports[2]}
    OTHER=127.0.0.2:${ports[3]} OTHER_PLAIN=127.0.0.2:${ports[4]} MISNAMED=127.0.0.3:${ports[5]}
    GREETER=localhost:${ports[6]}
    export SSL_CERT_FILE=$API/ca.crt KEY=sk-live-4f9aZq81xKm7Lw2Pd
    HIDDEN=(--net "$SECURE" --secret KEY@localhost --env "URL=https://$SECURE")
    : >"$API/requests"
}

# expect_requests FILTER: the jq filter is true of the list of requests that the servers got.
expect_requests() {
    [[ $(jq --slurp "$1" "$API/requests") == true ]] ||
        fail "expected requests where $1, not: $(<"$API/requests")"
}

# expect_bearer COUNT: that many requests came, and each had the real key.
expect_bearer() {
    expect_requests "length == $1 and all(.headers.authorization == \"Bearer \" + env.KEY)"
}

# Code for the sandbox: `get ARGUMENT...` is curl with the key, and `code` prints only the status.
# shellcheck disable=SC2016
CURL='get() { curl -sS -H "Authorization: Bearer $KEY" "$@"; }
code() { curl -s --path-as-is -o /dev/null -w "%{http_code} " "$@"; }
'
