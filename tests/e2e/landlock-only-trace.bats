#!/usr/bin/env bats
# --trace and learn share the listener with the broker, and say what they say with namespaces.

load helpers
load lib/testnet

# both VERB ARGUMENT...: $FILTER makes the same of the result with either back end.
both() {
    need_landlock_abi 4
    try cordon "$1" --isolation namespaces --json "${@:2}"
    local expected
    expected=$(jq -cS "$FILTER" <<<"$output")
    try cordon "$1" --isolation landlock --json "${@:2}"
    output=$(jq -cS "$FILTER" <<<"$output")
    expect_output "$expected"
}

@test "a traced run keeps its whole grant, and reports the same refusals" {
    local foreign
    foreign=$(mktemp)
    put .env PRIVATE
    put kept KEPT
    FILTER='{stdout, denied, connections: [.connections[].host]}' both run --trace --write . \
        --deny .env --protect kept --net granted.test bash -c "curl -s granted.test; curl -s other.test
        echo own >/tmp/file; cat /tmp/file $foreign .env $OUTSIDE/file; echo >kept; unshare --user true
        /usr/bin/python3 -ISc 'import socket; s = socket.create_server((\"\", 7000))
socket.create_connection((\"127.0.0.1\", 7000)); print(\"loopback\")'"
    rm "$foreign"
    expect_json '.stdout == "HELLO from 203.0.113.7\nown\nloopback\n"'
    output_has other.test "$foreign" .env "$OUTSIDE/file" kept unshare
    output_lacks /tmp/file
}

@test "tracing lets through no call that the lists or the broker refuse" {
    need_landlock_abi 4
    local before
    before=$(stat -c %a data/in.txt)
    for denied in getcpu ppoll; do # with the second, the kernel applies the lists itself
        ceiling 'isolation: landlock' 'fs_read: [.]' "deny_syscalls: [mkdir, mkdirat, $denied]"
        confined --trace '! unshare --user true && ! mkdir /tmp/new && ! chmod 777 data/in.txt && touch /tmp/new'
        expect_success
        [[ $(stat -c %a data/in.txt) == "$before" ]]
    done
}

@test "a refused host is named with the network off" {
    FILTER=.denied both run --trace curl -s granted.test
    output_has granted.test
}

@test "learn declares the same" {
    need_landlock_abi 4
    mkdir out
    local learn=(--ceiling agent bash -c 'curl -s granted.test >/tmp/page; cat /tmp/page data/in.txt >out/all; rm out/all')
    try cordon learn --isolation namespaces "${learn[@]}"
    output_has granted.test data/in.txt out
    local expected=$output
    try cordon learn --isolation landlock "${learn[@]}"
    expect_success "$expected"
}

@test "a thousand calls at once all reach the broker" {
    need_landlock_abi 4
    python_confined --isolation landlock --trace 'import threading
gate, done = threading.Barrier(1000), []
def call(): gate.wait(); socket.socket().close(); done.append(1)
threads = [threading.Thread(target=call) for _ in range(1000)]
for act in "start", "join": [getattr(thread, act)() for thread in threads]
print(len(done))'
    expect_success 1000
}
