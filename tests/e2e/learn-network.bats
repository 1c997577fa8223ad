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
    learns 'network: true' -- bash -c 'echo datagram >/dev/udp/203.0.113.7/9'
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
