#!/usr/bin/env bats
# learn and --trace name the hosts that were used or refused.

load helpers
load lib/testnet
load lib/learning

@test "a Node script that fetches, under a host list and on the host's own network" {
    need_tool node
    skill '' 'console.log((await (await fetch("http://granted.test/")).text()).trim())' run.mjs
    for network in '["*"]' true; do
        ceiling "network: $network"
        learns network: '- granted.test' -- "$SCRIPT"
        expect_output 'HELLO from 203.0.113.7'
    done
}

@test "other ports are spelled out, and an address in /etc/hosts may have been meant or its name" {
    ceiling 'network: true'
    learns network: '- 203.0.113.8' '- granted.test:8080' '- in-hosts-file.test' -- \
        curl -sS http://granted.test:8080/ http://203.0.113.8/
}

@test "what no host list carries takes the host's network" {
    need_landlock_abi 6
    ceiling 'network: true'
    learns 'network: true' -- curl -sS http://intranet.test/
    try cordon learn curl -sS http://intranet.test/
    expect_success 'network: true'
    stderr_has 'because intranet.test leads to 10.9.0.7'
    try cordon learn /usr/bin/python3 -ISc 'import socket
socket.socket(type=socket.SOCK_DGRAM).sendto(b"datagram", ("203.0.113.7", 9))'
    expect_success 'network: true'
    stderr_has 'because it sent a datagram'
}

@test "a datagram counts however it is sent, and a socket that only finds a route does not" {
    ceiling 'network: true'
    try cordon learn bash -c 'echo datagram >/dev/udp/203.0.113.7/9'
    expect_success 'network: true'
    try cordon learn /usr/bin/python3 -ISc 'import os, socket
def connected(port): s = socket.socket(type=socket.SOCK_DGRAM); s.connect(("203.0.113.7", port)); return s
route, names = connected(9), connected(53)
os.writev(names.fileno(), [b"id\1\0\0\1\0\0\0\0\0\0\7granted\4test\0\0\1\0\1"])
socket.create_connection((socket.inet_ntoa(names.recv(512)[-4:]), 80))'
    expect_success network: '- granted.test'
}

@test "of two names at one address, the one that was stated is learnt" {
    ceiling 'network: ["*.granted.test"]'
    try cordon learn bash -c 'getent hosts a.granted.test b.granted.test
        curl -sS --resolve a.granted.test:80:203.0.113.7 a.granted.test'
    expect_success network: '- a.granted.test'
}

@test "names are learnt through a proxy" {
    make_certificates
    ceiling $'network: ["*"]\nproxy: http://203.0.113.8:3128'
    try cordon learn --json curl -sSk https://unrouted.test/
    expect_json '.exit_code == 0 and .declaration.network == ["unrouted.test"]'
}

@test "a host beyond the ceiling is refused and listed apart" {
    ceiling 'network: [granted.test]'
    try cordon learn curl -s http://other.test/ http://granted.test/
    expect_success network: '- granted.test'
    stderr_has 'refused connect other.test' 'set network: [granted.test, other.test]'
}

@test "--trace names a refused host with the network off, and the flag that grants it" {
    fetch http://granted.test/ --trace
    stderr_has 'refused connect granted.test' 'pass: --net granted.test'
    expect_file "$NET/queries"
    fetch http://granted.test/ --trace --net granted.test
    expect_reached 203.0.113.7
}
