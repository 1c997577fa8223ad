#!/usr/bin/env bats
# Hidden secrets: what the command holds, where the value goes, and what comes back.
# shellcheck disable=SC2016

load helpers
load lib/api

@test "the command holds a stand-in of the same shape, wherever the value would have been" {
    COPY="x${KEY}x" try cordon run "${HIDDEN[@]}" --env COPY --write . -- bash -c \
        'echo "$KEY $COPY $1" >held; cat /proc/[0-9]*/{environ,cmdline} >all; true' - secret:KEY
    expect_success
    stderr_has "COPY holds a hidden secret's value"
    read -r stand_in copy argument <held
    [[ $stand_in == sk-live-* && ${#stand_in} == "${#KEY}" && $stand_in != "$KEY" ]]
    [[ $copy == "x${stand_in}x" && $argument == "$stand_in" ]]
    grep -qF "$stand_in" all
    run ! grep -qF "$KEY" all
    confined --secret KEY --write . 'echo "$KEY" >held'
    expect_file held "$KEY"
}

@test "the value goes into credential headers, and nowhere else in a request" {
    confined "${HIDDEN[@]}" "$CURL"'for version in --http1.1 --http2; do
        get $version -H "X-Api-Key: $KEY" -A "$KEY" -d "$KEY" "$URL/?key=$KEY"; done'
    expect_success HELLO HELLO
    expect_quiet
    expect_bearer 2
    expect_requests 'map(.httpVersion) == ["1.1", "2.0"] and all(.headers["x-api-key"] == env.KEY
        and ([.url, .body, .headers["user-agent"]] | all(contains("sk-live-") and (contains(env.KEY) | not))))'
}

@test "a secret's own headers replace the usual ones, and a flag or a skill cannot widen its terms" {
    ceiling "network: [\"$SECURE\", \"$OTHER\"]" \
        'secrets: {api: {env: KEY, hosts: [localhost], headers: [X-Token]}}'
    put wider.yml "network: [\"$SECURE\", \"$OTHER\"]" \
        'secrets: {api: {env: KEY, hosts: ["*", localhost, 127.0.0.2], headers: [X-Token, Authorization]}}'
    for asking in --secret=api --secret=api@localhost,127.0.0.2 --declare=wider.yml; do
        : >"$API/requests"
        confined "$asking" "$CURL get -H \"X-Token: \$KEY\" https://$SECURE https://$OTHER"
        expect_success HELLO HELLO
        expect_requests 'map(.headers | [.["x-token"], .authorization] | map(contains(env.KEY)))
            == [[true, false], [false, false]]'
    done
}

@test "a value that two secrets share, or that is part of another, goes to the hosts of each" {
    export SAME=$KEY LONGER=$KEY-and-more
    confined --net "$SECURE" --net "$OTHER" --secret LONGER@localhost --secret KEY@localhost \
        --secret SAME@127.0.0.2 "$CURL get -H \"X-Api-Key: \$LONGER\" https://$SECURE
        KEY=\$SAME get https://$OTHER"
    expect_success HELLO HELLO
    expect_quiet
    expect_bearer 2
    expect_requests '.[0].headers["x-api-key"] == env.LONGER'
}

@test "names below localhost are sites of their own, and the loopback's address is localhost" {
    local port=${PLAIN#*:}
    confined --net "b.$PLAIN" --net "a.$PLAIN" --net "$PLAIN" --secret KEY@a.localhost \
        "$CURL get a.$PLAIN; get b.$PLAIN; get 127.0.0.1:$port"
    expect_success HELLO HELLO HELLO
    expect_requests 'map(.headers.authorization | contains(env.KEY)) == [true, false, false]'
    : >"$API/requests"
    confined "${HIDDEN[@]}" "$CURL"'get ${URL/localhost/127.0.0.1}'
    expect_success HELLO
    expect_bearer 1
}

@test "another host gets the stand-in, over TLS that stays end to end" {
    confined "${HIDDEN[@]}" --net "$OTHER" "$CURL get -v https://$OTHER; get -v \$URL"
    expect_success HELLO HELLO
    stderr_has 'issuer: CN=test-ca' 'issuer: CN=cordon run'
    expect_requests 'map(.headers.authorization | contains(env.KEY)) == [false, true]'
}

@test "without TLS the value goes only to localhost" {
    confined --net "$PLAIN" --net "$PLAIN_H2" --net "$OTHER_PLAIN" --net "$OTHER" \
        --secret KEY@localhost,127.0.0.2 "$CURL get $PLAIN; get --http2-prior-knowledge $PLAIN_H2
        get $OTHER_PLAIN; get https://$OTHER"
    expect_success HELLO HELLO HELLO HELLO
    stderr_has '127.0.0.2 got only the stand-in for the secret KEY'
    expect_requests 'map(.headers.authorization | contains(env.KEY)) == [true, true, false, true]'
}

@test "blanks after a header's value, and an empty one, are as a server takes them" {
    confined "${HIDDEN[@]}" "$CURL"'get --http1.1 -H "Host: localhost " -H "X-Empty;" -H "X-Last: a  " $URL'
    expect_success HELLO
    expect_requests '.[0].headers | .["x-empty"] == "" and .["x-last"] == "a"'
}

@test "an HTTP/2 server that speaks first is still known for one" {
    put late.js 'const {ADDRESS, KEY} = process.env, socket = require("net").connect(ADDRESS.split(":")[1], "127.0.0.1")' \
        'setTimeout(() => require("http2").connect(`http://${ADDRESS}`, {createConnection: () => socket})' \
        '.request({authorization: `Bearer ${KEY}`}).on("response", () => process.exit()), 200)'
    confined --net "$PLAIN_H2" --secret KEY@localhost --env "ADDRESS=$PLAIN_H2" --read . 'node late.js'
    expect_success
    expect_bearer 1
}

@test "a server that the host does not trust, or that has another name, gets no request" {
    confined --net "$MISNAMED" --secret KEY@127.0.0.3 --json "$CURL get -i https://$MISNAMED"
    expect_json '(.stdout | startswith("HTTP/1.1 502")) and (.denied[0].reason | contains("mismatch"))'
    SSL_CERT_FILE='' confined "${HIDDEN[@]}" "$CURL"'get -k $URL'
    output_has 'trust store does not vouch for the server'
    expect_requests 'length == 0'
}

@test "a response that repeats the value has the stand-in, however it is cut up" {
    confined "${HIDDEN[@]}" "$CURL"'for version in --http1.1 --http2; do
        [[ $(get $version -w "|%header{x-echo}" $URL/echo) == "Bearer $KEY|Bearer $KEY" ]] &&
        [[ $(get $version $URL/drip) == "Bearer $KEY" ]] &&
        [[ $(curl -s $version -u "me:$KEY" $URL/drip) == "Basic $(printf "me:$KEY" | base64)" ]] &&
        get $version -D - -d x $URL/trailers | grep -q "x-echo: Bearer $KEY" && echo same; done'
    expect_success same same
    expect_requests '.[2].headers.authorization == "Basic " + ("me:" + env.KEY | @base64)'
}

@test "compression is declined, and a response that is compressed anyway is refused" {
    confined "${HIDDEN[@]}" "$CURL"'get --compressed $URL/gzip; get --http1.1 --compressed $URL/gzip
        curl -s --compressed $URL/gzip; echo; get -H "grpc-encoding: gzip" $URL/grpc'
    [[ ${lines[0]} == *'compressed its response'* && ${lines[1]} == "${lines[0]}" ]]
    [[ ${lines[2]} == ZIPPED && ${lines[3]} == "${lines[0]}" ]]
    expect_requests 'all(.headers["accept-encoding"] == "identity")'
}

@test "an event arrives before its stream ends" {
    confined "${HIDDEN[@]}" --timeout 30 "$CURL"'for version in --http1.1 --http2; do
        get -N $version $URL/events | { read -r line; echo $line; get $URL/finish; grep .; }; done'
    expect_success 'data: first' 'data: last' 'data: first' 'data: last'
}

@test "large bodies pass unchanged, and a response that is cut short is an error" {
    confined "${HIDDEN[@]}" "$CURL"'head -c 6000000 /dev/urandom >/tmp/sent
        for version in --http1.1 --http2; do
            get $version -T - $URL/mirror </tmp/sent | cmp - /tmp/sent && echo same
            get $version $URL/cut >/dev/null || echo cut
        done'
    expect_success same cut same cut
}

@test "a protocol other than HTTP passes on another port of the host" {
    confined "${HIDDEN[@]}" --net "$GREETER" "head -c 9 </dev/tcp/${GREETER/://}"
    expect_success '220 ready'
}

@test "Python, Node, Ruby and a client without variables need no settings" {
    need_tool ruby /usr/bin/python3
    put get.py 'import os, ssl, urllib.request as web' 'strict = ssl.create_default_context()' \
        'strict.verify_flags |= ssl.VERIFY_X509_STRICT' \
        'request = web.Request(os.environ["URL"], headers={"Authorization": "Bearer " + os.environ["KEY"]})' \
        'print(web.urlopen(request, context=strict).status)'
    put get.js 'fetch(process.env.URL, {headers: {authorization: `Bearer ${process.env.KEY}`}})' \
        '.then(reply => console.log(reply.status))'
    put get.rb 'require "net/http"' \
        'puts Net::HTTP.get_response(URI(ENV["URL"]), {"Authorization" => "Bearer #{ENV["KEY"]}"}).code'
    confined "${HIDDEN[@]}" --read . '/usr/bin/python3 get.py; node get.js; ruby get.rb
        env -i curl -sS -H "Authorization: Bearer $KEY" $URL'
    expect_success 200 200 200 HELLO
    expect_bearer 4
}

@test "with Landlock alone too, a client without variables needs no settings" {
    need_landlock_abi 4
    confined "${HIDDEN[@]}" --isolation landlock 'env -i curl -sS -H "Authorization: Bearer $KEY" $URL'
    expect_success HELLO
    expect_bearer 1
}

@test "Java needs no settings" {
    need_tool javac
    put Get.java 'import java.net.http.*;' 'class Get { public static void main(String[] words) throws Exception {' \
        'var request = HttpRequest.newBuilder(java.net.URI.create(System.getenv("URL")))' \
        '.header("Authorization", "Bearer " + System.getenv("KEY")).build();' \
        'System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());}}'
    confined "${HIDDEN[@]}" --read . 'java -XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStorePassword=changeit Get.java'
    expect_success HELLO
    expect_quiet
    expect_bearer 1
}

@test "Java still trusts what only its own store held, or cordon says that it does not" {
    need_tool keytool
    mkdir -p jdk/lib/security
    local store=(-keystore jdk/lib/security/cacerts -storepass changeit -J-XX:TieredStopAtLevel=1)
    list_store_of_type() {
        rm -f jdk/lib/security/cacerts
        keytool -importcert -noprompt -alias company -file "$API/server.crt" -storetype "$@" "${store[@]}"
        JAVA_HOME=$WS/jdk confined "${HIDDEN[@]}" --read . "keytool -list -v ${store[*]}"
    }
    list_store_of_type JKS
    output_has '2 entries' company cordon-
    list_store_of_type PKCS12 -J-Dkeystore.pkcs12.{certProtection,mac}Algorithm=NONE # as JDK 18 has it
    output_has '2 entries' CN=server cordon-
    expect_quiet
    list_store_of_type PKCS12
    output_has '2 entries' root0 cordon-
    stderr_has 'cacerts is encrypted'
}

@test "a server is verified against the one root that it needs, among many" {
    cat /etc/ssl/certs/ca-certificates.crt >roots.pem || skip "this host has no Debian's bundle"
    SSL_CERT_FILE=roots.pem confined "${HIDDEN[@]}" "$CURL"'get $URL'
    output_has 'trust store does not vouch for the server'
    cat "$API/ca.crt" "$API/ca.key" >>roots.pem
    SSL_CERT_FILE=roots.pem confined "${HIDDEN[@]}" "$CURL"'get $URL; grep -c BEGIN $SSL_CERT_FILE'
    expect_success HELLO "$(grep -c BEGIN roots.pem)" # with the authority, and without the key
    expect_bearer 1
}

@test "HTTP/2 carries many streams with trailers, and a WebSocket goes both ways" {
    put clients.js <<'CODE'
const {URL: url, KEY} = process.env, authorization = `Bearer ${KEY}`
const session = require('http2').connect(url)
const call = number => new Promise(done => session.request({':method': 'POST', ':path': '/trailers', authorization})
  .on('trailers', trailers => done(trailers['grpc-status'] == 0 && trailers['x-echo'] == authorization))
  .resume().end(`${number}`))
Promise.all([...Array(150).keys()].map(call)).then(results => {
  console.log(results.filter(Boolean).length)
  session.close()
  const headers = {authorization, connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-key': 'a2V5'}
  require('https').get(url, {headers}).on('upgrade', (_, socket, got) => socket.on('data', piece => {
    got = Buffer.concat([got, piece])
    if (got.subarray(2) == authorization + 'ping') console.log('both ways'), socket.destroy()
  }).write('ping'))
})
CODE
    confined "${HIDDEN[@]}" --read . --timeout 30 'node clients.js'
    expect_success 150 'both ways'
    expect_bearer 151
}

@test "a gRPC call gets its message and its trailers" {
    need_tool grpcurl
    put echo.proto 'syntax = "proto3"; package test; message Note { string text = 1; }' \
        'service Echo { rpc Say(Note) returns (Note); }'
    confined "${HIDDEN[@]}" --read . --read "$(command -v grpcurl)" 'grpcurl -v -proto echo.proto \
        -H "authorization: Bearer $KEY" -d "{\"text\": \"ping\"}" "${URL#*//}" test.Echo/Say |
        grep -c -e "text.: .ping" -e "^x-echo: Bearer $KEY"'
    expect_success 2
    expect_bearer 1
}

@test "the value is nowhere in the sandbox's memory or files" {
    need_tool /usr/bin/python3
    need_no_sanitizer "a sanitizer's memory is too large to read"
    local how found=() ways=("--secret=KEY" "--secret=KEY@localhost")
    ((EUID)) || ways+=("--secret=KEY@localhost --ceiling=alone.yml") # only root can read that init
    ((EUID == 0)) || export LD_ORIGIN_PATH=/                            # or one that is not executed
    put alone.yml 'isolation: landlock' 'fs_write: [.]' "network: [\"$SECURE\"]" 'secrets: {KEY: KEY}'
    mkfifo hold
    for how in "${ways[@]}"; do
        # shellcheck disable=SC2086
        background cordon run --net "$SECURE" $how --write . -- bash -c "$CURL"'
            got=$(get -ki $0/echo; curl -ksi -u "me:$1" $0/echo) && echo "$got" | tee ~/.got >$TMPDIR/got
            find ~/ $TMPDIR/ /dev/shm /etc /.sandbox* ${SSL_CERT_FILE%/*} -type f -exec cat {} + >files 2>&-
            echo waiting; read -r <>hold' "https://$SECURE" secret:KEY
        wait_for_output waiting
        found+=("$(/usr/bin/python3 "$ROOT/tests/e2e/lib/holders.py" "$PID" "$KEY") $(grep -acF "$KEY" files || :)")
        grep -aq x-echo files
        echo >hold
        finish
    done
    [[ ${found[0]} == 'read 2: bash sandbox-init '[1-9]* && ${found[1]} == 'read 2: 0' &&
        ${found[2]-read 3: 0} == 'read '[23]': 0' ]] || fail "${found[@]}"
}

@test "the authority is trusted under a grant of everything, and in a job" {
    confined "${HIDDEN[@]}" --read / "$CURL"'get $URL'
    expect_success HELLO
    try cordon start "${HIDDEN[@]}" -- bash -c "$CURL"'sleep 0.3; get $URL'
    expect_success
    wait_until bash -c '(($(wc -l <"$API/requests") == 2))'
    expect_bearer 2
}

@test "the result names the rules and the hidden secrets, as its schema says" {
    confined "${HIDDEN[@]}" --http "GET $SECURE/**" --json true
    expect_result '.grant | (.http | length) == 1 and .hidden_secrets[0].hosts == ["localhost"]'
}

@test "a session keeps a secret hidden, and its commands can use it" {
    try cordon session open "${HIDDEN[@]::4}" --write . s
    expect_success
    confined --session s --secret KEY "$CURL echo \$KEY >held; get https://$SECURE"
    cordon session close s
    expect_success HELLO
    expect_bearer 1
    [[ $(<held) == sk-live-* && $(<held) != "$KEY" ]]
}

@test "what cannot be held is refused, and what has no effect is said" {
    confined --host-net --secret KEY@localhost true
    expect_error 125 "on the host's network the hidden secret KEY cannot go to localhost"
    KEY=$'first line\nsecond line' confined "${HIDDEN[@]}" true
    expect_error 125 'line break'
    confined --secret KEY@ true
    expect_error 125 'a host must follow'
    confined --secret KEY@localhost --write . 'echo "$KEY" >held'
    stderr_has 'the secret KEY goes nowhere'
    [[ $(<held) == sk-live-* && $(<held) != "$KEY" ]]
    ceiling 'mode: off' 'secrets: {api: {env: KEY, hosts: [localhost]}}'
    confined --secret api true
    stderr_has 'the secret api is not hidden'
}

@test "the agents' profiles hide their keys" {
    local pair
    for pair in claude=ANTHROPIC_API_KEY codex=OPENAI_API_KEY gemini=GEMINI_API_KEY opencode=OPENCODE_API_KEY; do
        try env "${pair#*=}=$KEY" cordon run --profile "${pair%=*}" -- sh -c "echo \$${pair#*=} >held"
        expect_success
        [[ $(<held) == sk-live-* && $(<held) != "$KEY" ]]
    done
}

@test "explain says where a secret goes" {
    try cordon explain "${HIDDEN[@]}"
    output_has 'KEY goes only to localhost, in authorization'
    try cordon explain "${HIDDEN[@]}" --net "$OTHER" --can "secret:KEY@$SECURE"
    expect_status 0
    try cordon explain "${HIDDEN[@]}" --net "$OTHER" --can "secret:KEY@$OTHER"
    expect_status 1
}

@test "a gibibyte goes up, and a thousand connections at once lose none" {
    [[ -n ${FULL_SIZE-} ]] || skip 'slow; set FULL_SIZE=1'
    put many.js 'const headers = {authorization: `Bearer ${process.env.KEY}`}' \
        'const get = () => new Promise(done => require("https").get(process.env.URL, {headers}, done))' \
        'Promise.all(Array.from({length: 1000}, get)).then(all => (console.log(all.length), process.exit()))'
    confined "${HIDDEN[@]}" --read . "$CURL"'head -c 1G /dev/zero | get -T - $URL/count; node many.js'
    expect_success 1073741824 1000
    expect_bearer 1001
}
