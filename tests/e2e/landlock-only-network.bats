#!/usr/bin/env bats
# The network that the broker gives where there are no namespaces.

load helpers
load lib/landlock-only
load lib/testnet

alone() {
    need_landlock_abi 4
    ceiling 'isolation: landlock' 'fs_read: [.]' "$@"
}

@test "a host list lets through what it names, and tells what it refused" {
    alone 'network: [granted.test]'
    fetch http://granted.test/ --quiet
    expect_reached 203.0.113.7
    expect_refused http://other.test/
    expect_denied other.test ''
    expect_json '.isolation == "landlock" and any(.unenforced[]; . == "loopback")'
    not grep -q other "$NET/queries"
    expect_refused http://203.0.113.8/
    expect_refused http://granted.test:8080/
}

@test "the command sees the address that it dialled" {
    alone 'network: [granted.test]'
    python_confined 'print(*dial("granted.test", 80).getpeername())'
    expect_success '203.0.113.7 80'
    alone
    python_confined 'dial("203.0.113.7", 80)'
    stderr_has 'Network is unreachable'
}

@test "no datagram reaches a server of the host, and no connection without a connect" {
    alone 'network: [granted.test]'
    put host.py 'import socket, subprocess, sys
udp = socket.socket(type=socket.SOCK_DGRAM); udp.bind(("127.0.0.1", 7001)); udp.setblocking(False)
tcp = socket.create_server(("127.0.0.1", 7001)); tcp.setblocking(False)
subprocess.run(sys.argv[1:] + ["/usr/bin/python3", "send.py"], check=True)
for take in lambda: udp.recv(9), tcp.accept:
    try: take(); print("reached")
    except BlockingIOError: print("nothing")'
    put send.py 'import contextlib, socket
for kind, flags in (socket.SOCK_DGRAM, 0), (socket.SOCK_STREAM, socket.MSG_FASTOPEN):
    with contextlib.suppress(OSError):
        socket.socket(type=kind).sendmsg([b"x"], [], flags, ("127.0.0.1", 7001))'
    try near /usr/bin/python3 host.py
    expect_success reached reached
    try near /usr/bin/python3 host.py "$BUILD/cordon" run
    expect_success nothing nothing
}

@test "the loopback is the command's own, even on a port that the host uses" {
    alone
    background near /usr/bin/python3 -uc 'import socket, time
server = socket.create_server(("127.0.0.1", 7002)); print("listening"); time.sleep(50)'
    wait_for_output listening
    python_confined 'def tell():
    try: dial("localhost", 7002).send(b"own"); print(server.accept()[0].recv(3).decode())
    except ConnectionRefusedError: print("refused")
tell()
for again in 1, 2:
    server = socket.create_server(("", 7002)); print(*server.getsockname()); tell()
    try: socket.create_server(("127.0.0.1", 7002))
    except OSError as error: print(os.strerror(error.errno))
    server.close(); tell()'
    local round=('0.0.0.0 7002' own 'Address already in use' refused)
    expect_success refused "${round[@]}" "${round[@]}"
    alone 'network: [localhost:7002]'
    python_confined 'dial("localhost", 7002)'
    expect_success
}

@test "a connect that must wait for a full queue holds nothing else up" {
    alone
    python_confined 'import threading
server = socket.create_server(("127.0.0.1", 0), backlog=0); name = server.getsockname()
first, second = socket.socket(), socket.socket(); first.connect(name)
waiter = threading.Thread(target=second.connect, args=[name]); waiter.start(); waiter.join(0.2)
socket.socket(); print(waiter.is_alive()); server.accept(); waiter.join(); print(second.send(b"x"))'
    expect_success True 1
}

@test "Node serves and fetches on its own loopback" {
    need_tool node
    alone
    try cordon run node --no-warnings -e 'const server = http.createServer((_, out) => out.end("own"))
        server.listen(0, async () => {
            console.log(await (await fetch(`http://localhost:${server.address().port}`)).text())
            process.exit()
        })'
    expect_success own
}

@test "listen publishes its port, and no other" {
    alone 'listen: [7003]'
    background cordon run /usr/bin/python3 -uc 'import socket, time
servers = [socket.create_server(("", port)) for port in (7003, 7004)]
print("listening"); time.sleep(50)'
    wait_for_output listening
    near bash -c ': </dev/tcp/127.0.0.1/7003'
    not near bash -c ': </dev/tcp/127.0.0.1/7004'
}

@test "an address or a descriptor that changes during the call leads nowhere else" {
    cp "$BUILD/tests/e2e/flipping" .
    alone 'network: ["127.0.0.2:7005"]'
    put host.py 'import select, socket, subprocess, sys
servers = [socket.create_server((f"127.0.0.{n}", 7005), backlog=999) for n in (2, 3)]
subprocess.run(sys.argv[1:] + ["127.0.0.2", "127.0.0.3", "7005"], check=True)
print(*[server.getsockname()[0] for server in select.select(servers, [], [], 0)[0]] or ["none"])'
    try near /usr/bin/python3 host.py "$BUILD/cordon" run ./flipping connect
    expect_success 'some some' 127.0.0.2
    try near /usr/bin/python3 host.py "$BUILD/cordon" run ./flipping swap
    expect_success 'none some' none
    try near /usr/bin/python3 host.py ./flipping swap
    expect_success 'some some' 127.0.0.3
}

# As on Ubuntu 24.04, with neither scopes nor rules for Unix sockets.
older_kernel() {
    PATH=$BUILD:$PATH as_if_abi 4 "$@"
}

# same_as_namespaces CHECK [WAY_TO_TRY_CORDON...]: see lib/sockets.py.
same_as_namespaces() {
    local check=(run --quiet --read "$ROOT/tests" --write . /usr/bin/python3 -IS
        "$ROOT/tests/e2e/lib/sockets.py" "$1")
    need_landlock_abi 4
    try cordon "${check[@]}"
    output_has 'done'
    local expected=$output
    shift
    (($#)) || set -- try cordon
    "$@" run --isolation landlock "${check[@]:1}"
    expect_success "$expected"
}

@test "UDP works among the command's own sockets, and a wait for it ends as usual" {
    same_as_namespaces datagrams
    same_as_namespaces waiting
}

@test "what nothing takes is refused, and a socket tells its options and names as they were given" {
    for check in refusals options sources accepted; do same_as_namespaces $check; done
}

@test "an accepted socket has its server's port, and a connect that waits can be cut short" {
    same_as_namespaces streams
}

@test "a port that is bound is taken, also before it listens, until it is closed" {
    same_as_namespaces reserved
    output_has EADDRINUSE
}

@test "deny beats unix_sockets, also for a datagram" {
    put host.py 'import socket, subprocess, sys
server = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); server.bind(sys.argv[1])
sys.exit(subprocess.run(sys.argv[2:]).returncode)'
    need_landlock_abi 9
    for name in open denied; do
        alone "unix_sockets: [$WS/$name]" 'deny: [denied]'
        try /usr/bin/python3 host.py $name cordon run /usr/bin/python3 -c \
            "import socket; print(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', '$name'))"
        if [[ $name == open ]]; then expect_success 1; else stderr_has PermissionError; fi
    done
}

@test "a socket outlasts thousands of newer ones" {
    same_as_namespaces crowd
}

@test "Unix sockets work among its own processes, also where Landlock cannot fence them" {
    same_as_namespaces unix
    same_as_namespaces unix older_kernel
    ceiling 'fs_read: [/]' 'fs_write: [.]' 'network: true'
    same_as_namespaces unix older_kernel
}

@test "ssh-agent, which asks not to be looked into, serves its socket in /tmp" {
    need_tool ssh-agent
    alone
    try cordon run ssh-agent -a /tmp/agent ssh-add -l
    expect_output 'The agent has no identities.'
    python_confined 'import ctypes; print(*(ctypes.CDLL(None).prctl(4, mode) for mode in (0, 1, 7)))'
    expect_success '0 0 -1'
}

@test "a Unix datagram can be answered" {
    need_landlock_abi 9
    same_as_namespaces replies
}

@test "a program that reads the resolver's files itself finds those of the sandbox" {
    need_tool ruby
    local code='p Resolv.getaddresses("localhost").sort, Resolv::DNS::Config.default_config_hash[:nameserver].to_a.count'
    alone 'network: [granted.test]'
    try cordon run ruby --disable-gems -rresolv -e "$code"
    expect_success '["127.0.0.1", "::1"]' 1
    alone
    try cordon run ruby --disable-gems -rresolv -e "$code"
    expect_success '["127.0.0.1", "::1"]' 0
}

@test "its abstract names are its own, and an older kernel still keeps it from the host's sockets" {
    put both.py 'import socket, sys, time
names = "\0" + sys.argv[1], "host.socket"
if sys.argv[2] == "serve":
    servers = [socket.socket(socket.AF_UNIX) for _ in names]
    for server, name in zip(servers, names): server.bind(name); server.listen()
    print("listening", flush=True); time.sleep(50)
print(*[socket.socket(socket.AF_UNIX).connect_ex(name) == 0 for name in names], flush=True)
socket.socket(socket.AF_UNIX).bind(names[0]); print("bound")'
    background /usr/bin/python3 both.py "$BOX" serve
    wait_for_output listening
    try /usr/bin/python3 both.py "$BOX" dial
    expect_output 'True True'
    for network in false true; do
        alone 'fs_write: [.]' "network: $network"
        older_kernel run /usr/bin/python3 both.py "$BOX" dial
        expect_success 'False False' bound
    done
}

@test "a server of the host cannot share a published port, whatever options both set" {
    same_as_namespaces shared
    alone 'listen: [7006]'
    local serve='import socket, time
server = socket.create_server(("127.0.0.1", 7006), reuse_port=True); print("listening", flush=True)'
    background near /usr/bin/python3 -c "${serve/7006/7007}; time.sleep(50)"
    wait_for_output listening
    try near /usr/bin/python3 -c "${serve/7006/7007}"
    expect_success listening
    background cordon run /usr/bin/python3 -c "$serve; time.sleep(50)"
    wait_for_output listening
    near bash -c ': </dev/tcp/127.0.0.1/7006'
    try near /usr/bin/python3 -c "$serve"
    stderr_has 'Address already in use'
}

@test "c-ares resolves granted names, and so does the C library over TCP" {
    need_tool node
    alone 'network: [granted.test]'
    try cordon run node -e 'dns.resolve4("granted.test", (_, found) =>
        dns.resolve4("other.test", error => console.log(found[0], error.code)))'
    expect_success '203.0.113.7 ENOTFOUND'
    confined --json 'export RES_OPTIONS=use-vc; getent ahostsv4 granted.test; getent hosts other.test'
    expect_json '.stdout | startswith("203.0.113.7") and (contains("203.0.113.8") | not)'
    expect_denied other.test ''
    not grep -q other "$NET/queries"
}

@test "musl resolves granted names" {
    need_tool musl-gcc
    alone 'network: [granted.test]'
    put find.c '#include <netdb.h>' \
        'int main(int n, char **names) { struct addrinfo *found; return !!getaddrinfo(names[1], 0, 0, &found); }'
    musl-gcc -static -o find find.c
    confined './find granted.test && ./find localhost && ! ./find other.test'
    expect_success
}

@test "Go's own resolver finds granted names" {
    need_tool go
    [[ ${FULL_SIZE-} ]] || skip 'building it is slow; set FULL_SIZE'
    alone 'network: [granted.test]'
    put find.go 'package main' 'import ("fmt"; "net"; "os")' \
        'func main() { found, _ := net.LookupHost(os.Args[1]); fmt.Println(found) }'
    CGO_ENABLED=0 go build find.go
    confined './find granted.test; ./find other.test'
    expect_success '[203.0.113.7]' '[]'
}

@test "a Unix socket's path is the run's own in /tmp, and cannot be a protected name" {
    need_landlock_abi 9 # for datagrams
    put bind.py 'import os, socket, sys
for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
    server, client = (socket.socket(socket.AF_UNIX, kind) for _ in range(2))
    server.bind(sys.argv[1])
    if kind == socket.SOCK_STREAM: server.listen()
    client.connect(sys.argv[1]); print(client.getpeername()); os.unlink(sys.argv[1])'
    for network in false true; do
        alone 'fs_write: [.]' 'protect: [kept]' "network: $network"
        for name in /tmp/own.socket free; do
            try cordon run /usr/bin/python3 bind.py $name
            expect_success $name $name
        done
        try cordon run /usr/bin/python3 bind.py kept
        stderr_has 'Read-only'
    done
}

@test "no server of the command's gets a granted port, where the relay would take it for the host's" {
    local spare='import socket
for own in range(40): s = socket.create_server(("", 0)); print(s.getsockname()[1]); s.close()'
    local narrow=(unshare --user --map-root-user --net sh -ec 'ip link set lo up
        echo 40000 40005 >/proc/sys/net/ipv4/ip_local_port_range; exec "$@"' -
        "$BUILD/cordon" run /usr/bin/python3 -c "$spare")
    alone 'network: [localhost:80]'
    try "${narrow[@]}"
    output_has 40001
    alone 'network: [localhost:40001]'
    try "${narrow[@]}"
    expect_success
    output_lacks 40001
    alone 'network: [localhost:7008]' 'listen: [7008]'
    skill $'network: [localhost:7008]\nmetadata: {cordon: {listen: [7008]}}' true
    try cordon run sh "$SCRIPT"
    expect_error 125 'both in listen'
}
