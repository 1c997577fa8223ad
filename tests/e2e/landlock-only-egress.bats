#!/usr/bin/env bats
# Hidden secrets, HTTP rules, a proxy and the record of connections, through the broker.

load helpers
load lib/api

alone() {
    need_landlock_abi 4
    confined --isolation landlock --quiet --json "${@:1:$#-1}" "$CURL${!#}"
}

@test "a hidden secret reaches its host, also from a client without variables, and is not in the sandbox" {
    alone "${HIDDEN[@]}" 'get $URL/; env -i curl -sS -H "Authorization: Bearer $KEY" $URL/; echo $KEY | rev'
    expect_json '.isolation == "landlock" and .exit_code == 0 and .connections[0].count == 2'
    output_lacks "$(rev <<<"$KEY")"
    expect_bearer 2
}

@test "a rule refuses a request, and --fail-on-denied tells of it" {
    local rule=(--http "GET $SECURE/allowed" --env "URL=https://$SECURE" --fail-on-denied)
    alone "${rule[@]}" 'code $URL/allowed'
    expect_success
    alone "${rule[@]}" 'code $URL/other'
    expect_status 126
    expect_json '.stdout == "403 " and (.denied | length == 1)'
    expect_requests 'length == 1'
    alone --fail-on-denied 'curl -s other.test; true'
    expect_status 126
}

@test "a proxy is given the name" {
    put proxy.js 'require("http").createServer().on("connect", (request, client) => {
    console.log(request.url)
    const server = require("net").connect(process.argv[2], "localhost", () => client.write("HTTP/1.1 200 OK\r\n\r\n"))
    client.pipe(server).pipe(client)
}).listen(0, "127.0.0.1", function () { console.log("port", this.address().port) })'
    background node proxy.js "${PLAIN#*:}"
    wait_for_output port
    alone --proxy "http://127.0.0.1:$(cut -d ' ' -f 2 "$BOX/$PID.out")" --net far.test 'code far.test'
    expect_json '.stdout == "200 " and .connections[0].host == "far.test"'
    wait_for_output far.test:80
}
