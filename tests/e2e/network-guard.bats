#!/usr/bin/env bats
# The inside of the test network, and the keys that open parts of it. The classes of addresses are
# in tests/unit/hosts_test.c.

load helpers
load lib/testnet

@test "the agent profile reaches the public web by name and by address, on its two ports" {
    confined --ceiling agent 'curl -sSg other.test six.test 203.0.113.7 "[2001:db8::7]" >made; cat made'
    expect_success 'HELLO from '{203.0.113.8,2001:db8::7,203.0.113.7,2001:db8::7}
    expect_refused http://other.test:8080/ --ceiling agent
}

@test "no name or address leads the agent profile to the inside" {
    names=(intranet.test intranet-six.test mapped.test loop.test self.test self-six.test)
    addresses=(10.9.0.7 '[fd09::7]' '[::ffff:10.9.0.7]' 203.0.113.1 '[2001:db8::1]' localhost)
    try near curl -sSg "${names[@]}" "${addresses[@]}"
    ((${#lines[@]} == 12))
    : >"$NET/hits"
    try cordon run --json --ceiling agent curl -sg "${names[@]}" "${addresses[@]}"
    expect_file "$NET/hits"
    expect_json '.stdout == "" and (.denied | map({(.target): .reason}) | add |
        .["intranet.test"] == "leads to 10.9.0.7, which is private"
        and .["mapped.test"] == .["intranet.test"]
        and .["loop.test"] == "leads to 127.0.0.1, which is loopback"
        and all(.["self.test", "[2001:db8::1]:80"]; endswith("own"))
        and has("10.9.0.7:80") and has("127.0.0.1:80"))'
}

@test "a name whose answer turns private between look-ups is refused from then on" {
    confined --json --net fickle.test 'curl -s fickle.test && curl -s fickle.test'
    expect_json '.exit_code == 6 and .stdout == "HELLO from 203.0.113.7\n"'
    expect_denied fickle.test 'leads to 10.9.0.7, which is private'
    expect_file "$NET/hits" '203.0.113.7 80'
}

@test "a private address does not stand in for a dead public one" {
    code='socket.gethostbyname("dead-then-private.test")
s = dial("203.0.113.99", 80); s.sendall(b"\n"); s.settimeout(WAIT); print(s.makefile().read())'
    python_confined --timeout 1 --net dead-then-private.test "${code/WAIT/0.6}"
    expect_output
    expect_file "$NET/hits"
    ceiling 'network: [dead-then-private.test]' 'private_networks: [10.9.0.0/24]'
    python_confined "${code/WAIT/20}"
    output_has 'HELLO from 10.9.0.7'
}

@test "private_networks opens its ranges to granted names only" {
    ceiling 'network: ["*.test", nas.home.arpa]' 'private_networks: [10.9.0.0/24]'
    confined 'curl -sS intranet.test nas.home.arpa'
    expect_success 'HELLO from 10.9.0.7' 'HELLO from 10.9.0.7'
    expect_refused http://intranet-six.test/
    expect_refused http://10.9.0.7/
}

@test "the guard's refusal gives the address, which --private-network opens unless a ceiling is chosen" {
    fetch http://intranet.test/ --net intranet.test
    stderr_has '--private-network) for 10.9.0.7'
    fetch http://intranet.test/ --net intranet.test --private-network 10.9.0.7
    expect_reached 10.9.0.7
    expect_refused http://intranet.test/ --ceiling agent --private-network 10.9.0.0/24
    expect_json '.dropped[0].key == "private_networks"'
}

@test "a skill cannot declare private_networks" {
    ceiling 'network: [intranet.test]'
    skill $'network: [intranet.test]\nmetadata:\n  cordon:\n    private_networks: [10.0.0.0/8]' \
        'curl -s intranet.test'
    try cordon run "$SCRIPT"
    stderr_has private_networks
    expect_file "$NET/hits"
}

@test "an address that the ceiling lists may be reached by name, on that port" {
    ceiling 'network: [intranet.test, "intranet.test:8080", "10.9.0.7:8080"]'
    fetch http://intranet.test:8080/
    expect_reached 10.9.0.7
    expect_refused http://intranet.test/
    expect_denied intranet.test:80 'leads to 10.9.0.7, which is private'
}

@test "under a ceiling of true, a declaration reaches what it lists but no name leads inside" {
    ceiling 'network: true'
    skill 'network: ["localhost:8080", "10.9.0.7:8080", intranet.test, "*"]' \
        'curl -s 127.0.0.1:8080 10.9.0.7:8080 intranet.test 203.0.113.1'
    try cordon run "$SCRIPT"
    expect_output 'HELLO from 127.0.0.1' 'HELLO from 10.9.0.7'
}

@test "localhost:PORT is that one port of the host" {
    confined --net localhost:8080 'curl -sSg 127.0.0.1:8080 "[::1]:8080"'
    expect_success 'HELLO from 127.0.0.1' 'HELLO from ::1'
    expect_refused http://localhost:8081/ --net localhost:8080
}

@test "a name below localhost is the host's loopback, with no look-up" {
    confined --net app.localhost:8080 'curl -sS4 app.localhost:8080; getent ahostsv4 app.localhost'
    expect_success
    output_has 'HELLO from 127.0.0.1' 'STREAM app.localhost'
    expect_file "$NET/queries"
}

@test "listen publishes that port, on the host's loopback alone" {
    background cordon run --listen 3000 /usr/bin/python3 -uIS -c 'import socket
published, private = (socket.create_server(("", port)) for port in (3000, 3001))
print("up")
for _ in range(2):
    with published.accept()[0] as client: client.recv(999); client.sendall(b"INSIDE\n")'
    wait_for_output up
    for address in 203.0.113.1:3000 127.0.0.1:3001; do
        try near curl -s "$address"
        expect_status 7
    done
    try near curl -sSg --http0.9 127.0.0.1:3000 '[::1]:3000'
    expect_success INSIDE INSIDE
    finish
    expect_success up
    try near curl -s 127.0.0.1:3000
    expect_status 7
}

@test "listen refuses a port that is taken, privileged, or also means the host's" {
    try cordon run --listen 81 echo ran
    expect_error 125 'ports from 1024 up'
    try cordon run --listen 8080 echo ran
    expect_error 125 'cannot publish port 8080' 'in use'
    background near /usr/bin/python3 -uIS -c 'import signal, socket
server = socket.create_server(("::1", 3002), family=socket.AF_INET6); print("up"); signal.pause()'
    wait_for_output up
    try cordon run --listen 3002 echo ran
    expect_error 125 'cannot publish port 3002' 'in use'
    try cordon run --listen 3003 --net localhost:3003 echo ran
    expect_error 125 'port 3003 is both in listen and'
}

@test "a port that the ceiling's listen lacks is dropped" {
    ceiling 'listen: [3000]'
    try cordon run --json --listen 3000 --listen 8080 true
    expect_json '.exit_code == 0 and (.dropped | map([.key, .value])) == [["listen", "8080"]]'
}

@test "unix_sockets grants one socket, inside a granted folder or outside" {
    need_landlock_abi 9
    serve data/one
    serve data/two
    serve "$OUTSIDE/three"
    python_confined --unix-socket data/one --unix-socket "$OUTSIDE/three" "
for path in 'data/one', 'data/two', '$OUTSIDE/three':
    s = socket.socket(socket.AF_UNIX)
    print(os.strerror(error) if (error := s.connect_ex(path)) else s.recv(5).decode())
print(os.listdir('$OUTSIDE'))"
    expect_success HELLO 'Permission denied' HELLO "['three']"
}

@test "a ceiling may name the folder of the sockets that it allows" {
    serve "$OUTSIDE/socket"
    serve "$HOME/socket"
    ceiling "unix_sockets: [$OUTSIDE]"
    skill "metadata: {cordon: {unix_sockets: [$OUTSIDE/socket, $HOME/socket]}}" "import socket
for folder in '$OUTSIDE', '$HOME':
    s = socket.socket(socket.AF_UNIX); s.connect(folder + '/socket'); print(s.recv(5).decode())" run.py
    try cordon run /usr/bin/python3 "$SCRIPT"
    expect_output HELLO
    stderr_has 'dropped unix_sockets' FileNotFoundError
}
