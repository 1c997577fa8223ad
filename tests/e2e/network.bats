#!/usr/bin/env bats
# Host lists: real clients, what is granted and what is not, and what the caller is told.

load helpers
load lib/testnet

@test "curl fetches over TLS, and checks the certificate itself" {
    make_certificates
    confined --net granted.test 'curl -sS --cacert ca.crt https://granted.test/'
    expect_reached 203.0.113.7
    expect_quiet
    fetch https://granted.test/ --net granted.test
    expect_status 60
}

@test "Node's fetch works" {
    need_tool node
    make_certificates
    try cordon run --net granted.test --env NODE_EXTRA_CA_CERTS=ca.crt node --no-warnings -e '
        fetch("https://granted.test/").then(reply => reply.text()).then(text => {
            process.stdout.write(text)
            return fetch("https://other.test/")
        }).catch(error => console.log(error.cause.code))'
    expect_success 'HELLO from 203.0.113.7' ENOTFOUND
}

@test "a Python skill reaches the host that it declares, and no other" {
    make_certificates
    ceiling 'network: ["*.test"]'
    skill $'network: [granted.test]\nfs_read: [ca.crt]' 'import ssl, sys, urllib.request as web
context = ssl.create_default_context(cafile="ca.crt")
print(web.urlopen(sys.argv[1], context=context).read().decode())' run.py
    try cordon run /usr/bin/python3 "$SCRIPT" https://granted.test/
    expect_reached 203.0.113.7
    try cordon run --json /usr/bin/python3 "$SCRIPT" http://other.test/
    expect_denied other.test 'the declaration does not ask for it'
}

@test "git clones and pushes over ssh" {
    need_tool git ssh dropbear
    put known_hosts "granted.test $(dropbearkey -t ed25519 -f "$NET/host_key" | grep ^ssh-)"
    ssh-keygen -q -t ed25519 -N '' -f key
    put "$NET/.ssh/authorized_keys" <key.pub
    git init -q --bare -b main "$OUTSIDE/repo"
    export GIT_SSH_COMMAND="ssh -i $WS/key -o UserKnownHostsFile=$WS/known_hosts -o BatchMode=yes"
    code="git clone -q git@granted.test:$OUTSIDE/repo && cd repo &&
        git -c user.name=a -c user.email=a@b commit -q --allow-empty -m PUSHED &&
        git push -q origin HEAD:main"
    confined --write . --env GIT_SSH_COMMAND --net granted.test "$code"
    expect_status 128
    stderr_has 'refused connections to granted.test:22'
    confined --write . --env GIT_SSH_COMMAND --net granted.test:22 "$code"
    expect_success
    [[ $(git -C "$OUTSIDE/repo" log --format=%s) == PUSHED ]]
}

@test "IPv6 works by name and by address, beside IPv4" {
    confined --net six.test --net both.test --net '[2001:db8::7]:8080' --net 203.0.113.8:8080 '
        curl -sS six.test; curl -sS4 both.test; curl -sS6 both.test
        curl -sSg "[2001:db8::7]:8080" 203.0.113.8:8080 "[::ffff:203.0.113.8]:8080"'
    expect_success 'HELLO from '{2001:db8::7,203.0.113.7,2001:db8::7,2001:db8::7,203.0.113.8,203.0.113.8}
}

@test "an ungranted name is never looked up" {
    expect_refused http://other.test/ --net granted.test
    expect_denied other.test 'not in network'
    expect_file "$NET/queries"
    fetch http://other.test/ --net other.test
    expect_reached 203.0.113.8
    grep -qx other.test "$NET/queries"
}

@test "an ungranted port or address is refused at once, and named" {
    expect_refused http://granted.test:8080/ --net granted.test
    expect_denied granted.test:8080 'not in network'
    expect_refused http://203.0.113.8/ --net granted.test
    expect_denied 203.0.113.8:80 'not in network'
    expect_refused 'http://[2001:db8::7]/' --net granted.test
    expect_denied '[2001:db8::7]:80' 'not in network'
    expect_result '.exit_code == 7'
    fetch http://granted.test:8080/ --net granted.test:8080
    expect_reached 203.0.113.7
}

@test "a wildcard covers the names below it, in any case and with a final dot" {
    confined --net '*.Granted.TEST.' 'curl -sS api.granted.test API.Granted.Test.'
    expect_success 'HELLO from 203.0.113.7' 'HELLO from 203.0.113.7'
    expect_refused http://granted.test/ --net '*.granted.test'
}

@test "a wide request is clamped to the ceiling's hosts and ports" {
    ceiling 'network: [granted.test:80, other.test:8080]'
    skill 'network: ["*"]' 'curl -s granted.test other.test other.test:8080'
    try cordon run --json "$SCRIPT"
    expect_json '.grant.network == ["granted.test:80"] and .stdout == "HELLO from 203.0.113.7\n"'
}

@test "names come from the host's own resolver, its hosts file included" {
    fetch http://in-hosts-file.test/ --net in-hosts-file.test
    expect_reached 203.0.113.8
    expect_refused http://missing.test/ --net missing.test
    expect_json '.exit_code == 6 and .denied == []'
}

@test "a URL in place of a host gets the right form" {
    try cordon run --net https://granted.test/v1 true
    expect_error 125 'name the host alone, as granted.test'
}

@test "an address that cannot be relayed stops the run" {
    try cordon run --net '[fe80::7]:22' echo ran
    expect_error 125 'link-local' 'network: true'
}

@test "a failed run ends with one line that names the refused hosts and the key" {
    confined --net granted.test --net intranet.test 'curl -s other.test other.test intranet.test'
    expect_error 6 'to other.test, intranet.test;' "\`network\`" --net "\`private_networks\`"
    stderr_lacks $'\n'
    confined --net granted.test 'curl -s other.test || true'
    expect_success
    stderr_has 'refused connections to other.test; grant with'
    confined --net granted.test --quiet --json 'curl -s other.test || true'
    expect_json '.exit_code == 0 and (.warnings[0] | contains("other.test"))'
    expect_quiet
}

@test "--fail-on-denied fails a run that swallowed a refusal, also with no network" {
    for flags in --net=granted.test --no-net; do
        for host in other.test 203.0.113.8; do
            confined "$flags" --fail-on-denied "curl -s $host || true"
            expect_status 126
            stderr_has "refused connections to $host"
        done
        confined "$flags" --fail-on-denied 'curl -s other.test; exit 3'
        expect_status 3
        confined "$flags" --fail-on-denied 'curl -s localhost:9 || true'
        expect_success
    done
    confined --fail-on-denied --write . --write-mode atomic 'touch made; curl -s other.test || true'
    expect_status 126
    [[ ! -e made ]]
}

@test "the result counts what was reached, and not what was refused or closed" {
    python_confined --net granted.test:7001 --net granted.test:9 --json "
for size in 3, 4:
    s = dial('granted.test', 7001); s.sendall(bytes(size)); s.recv(size, socket.MSG_WAITALL)
try: dial('granted.test', 9).recv(1)
except OSError: pass"
    expect_json '.connections == [{host: "granted.test", port: 7001, count: 2, sent: 7, received: 7}]'
}

@test "the resolver answers over TCP, for granted names only" {
    confined --net granted.test --env RES_OPTIONS=use-vc --json 'curl -sS granted.test other.test'
    expect_json '.stdout == "HELLO from 203.0.113.7\n"'
    expect_denied other.test 'not in network'
    python_confined --net granted.test "
query = b'\0\x1eid\1\0\0\1' + bytes(6) + b'\7granted\4test\0\0\1\0\1'
for bad in b'\xff\xff', b'\0\0', b'\0\1x':
    s = dial('127.0.0.53', 53); s.sendall(bad); assert not s.recv(1)
idle = [dial('127.0.0.53', 53) for _ in range(200)]
s = dial('127.0.0.53', 53)
for byte in 2 * query: s.send(bytes([byte]))
s.shutdown(socket.SHUT_WR)
print(s.makefile('rb').read().count(socket.inet_aton('203.0.113.7')))"
    expect_success 2
}

@test "many addresses of one family leave room for the other" {
    confined --net many.test 'getent ahostsv4 many.test | grep -c STREAM; getent ahostsv6 many.test | grep -c "db8.*STREAM"'
    expect_success 16 16
}

@test "with HTTPS_PROXY and no direct route, cordon says so, and its advice works" {
    make_certificates
    export HTTPS_PROXY=http://203.0.113.8:3128
    for host in unrouted.test missing.test; do
        fetch "https://$host/" --net "$host"
        stderr_has "cannot reach $host directly" '--proxy env'
    done
    fetch http://granted.test/ --net granted.test
    expect_reached 203.0.113.7
    expect_quiet
    confined --net unrouted.test --proxy env 'curl -sS --cacert ca.crt https://unrouted.test'
    expect_reached 203.0.113.8
    confined --net 203.0.113.8:3128 --env HTTPS_PROXY 'curl -sS --cacert ca.crt https://unrouted.test'
    expect_reached 203.0.113.8
    grep -qx 'proxied unrouted.test:443' "$NET/hits"
}

@test "with HTTPS_PROXY, a silent route or resolver does not hang the command" {
    export HTTPS_PROXY=http://203.0.113.8:3128
    background cordon run --net '*.test' curl -s slowest.test
    local resolving=$PID
    background cordon run --net dead.test curl -s dead.test
    confined --net dead.test 'exec 3<>/dev/tcp/dead.test/80; read -t 1.2 <&3'
    stderr_has 'cannot reach dead.test directly'
    finish
    expect_error 56 'cannot reach dead.test directly'
    PID=$resolving finish
    expect_error 6 'cannot reach slowest.test directly'
}
