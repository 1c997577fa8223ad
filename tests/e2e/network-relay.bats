#!/usr/bin/env bats
# What the relay and the resolver carry, and their bounds. The ports are those of lib/testnet.py.

load helpers
load lib/testnet

ECHO=7001 DIGEST=7002 END_FIRST=7003 RESET=7004 FLOOD=7005

# Python code that names the file in $NET which lets the digest server read, and gets its report.
named() {
    echo "s.sendall(b'$1'.ljust(32))"
}

expect_report() {
    wait_until test -s "$NET/$1"
    [[ $(<"$NET/$1") == "$2"* ]] || fail "expected the report '$2', not '$(<"$NET/$1")'"
}

@test "half-close: the reply comes after the client's end, over IPv4 and IPv6" {
    touch "$NET/half"
    python_confined --net "*.test:$DIGEST" "import hashlib
for host in 'granted.test', 'six.test':
    s, data = dial(host, $DIGEST), os.urandom(3 << 20); $(named half)
    s.sendall(data); s.shutdown(socket.SHUT_WR)
    print(s.makefile().read() == hashlib.sha256(data).hexdigest())"
    expect_success True True
}

@test "half-close: the client can still send after the server's end" {
    touch "$NET/late"
    python_confined --net "granted.test:$END_FIRST" "s = dial('granted.test', $END_FIRST)
print(s.makefile().read()); $(named late); s.sendall(b'late')"
    expect_success BYE
    expect_report late "end $(printf late | sha256sum | cut -c-64)"
}

@test "back-pressure: a peer that does not read stops its sender only, and loses nothing" {
    python_confined --net "granted.test:$ECHO" "import hashlib
s, sent, count = dial('granted.test', $ECHO), hashlib.sha256(), 0
s.settimeout(0.2)
try:
    while count < 200 << 20:
        data = os.urandom(1 << 16); length = s.send(data); sent.update(data[:length]); count += length
except TimeoutError: print('stopped')
other = dial('granted.test', $ECHO); other.sendall(b'other'); print(other.recv(5).decode())
s.settimeout(20); s.shutdown(socket.SHUT_WR)
print(hashlib.sha256(s.makefile('rb').read()).digest() == sent.digest())"
    expect_success stopped other True
}

@test "the server's reset arrives as a reset, after its last bytes" {
    python_confined --net "granted.test:$RESET" "s = dial('granted.test', $RESET); s.send(b'.')
print(s.recv(4).decode()); s.recv(1)"
    expect_output LAST
    stderr_has ConnectionResetError
}

@test "a reset reaches a client that is stuck sending and does not read" {
    python_confined --net "granted.test:$FLOOD" "s = dial('granted.test', $FLOOD); s.settimeout(5)
while True: s.sendall(bytes(1 << 20))"
    stderr_has ConnectionResetError
}

@test "the client's reset arrives as a reset" {
    touch "$NET/reset"
    python_confined --net "granted.test:$END_FIRST" "import struct
s = dial('granted.test', $END_FIRST); $(named reset); s.makefile().read()
s.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0)); s.close()"
    expect_success
    expect_report reset reset
}

@test "an idle connection is kept alive from outside" {
    background cordon run --net "granted.test:$ECHO" \
        bash -c "exec 3<>/dev/tcp/granted.test/$ECHO; echo up >&3; cat <&3"
    wait_for_output up
    is_kept_alive() { near ss -Hnto state established "dport = $ECHO" | grep -q keepalive; }
    wait_until is_kept_alive
}

@test "a closed port shows as a reset, and is no refusal of cordon's" {
    python_confined --json --net granted.test:9 'dial("granted.test", 9).recv(1)'
    expect_json '(.stderr | contains("ConnectionResetError")) and .denied == []'
}

@test "a client that tries only a dead first address still gets through" {
    python_confined --net '*.test' 'for name, dead in ("dead", "203.0.113.99"), ("unrouted", "198.51.100.7"):
    assert dead in socket.gethostbyname_ex(name + "-first.test")[2]
    s = dial(dead, 80); s.sendall(b"\n"); print(s.makefile().readlines()[-1], end="")'
    expect_success 'HELLO from 203.0.113.7' 'HELLO from 203.0.113.7'
}

@test "what was sent is delivered although the command has gone" {
    head -c 1M /dev/urandom >payload
    background cordon run --net "granted.test:$DIGEST" /usr/bin/python3 -uIS -c "$PYTHON_PRELUDE
s = dial('granted.test', $DIGEST); $(named gone); s.sendall(open('payload', 'rb').read()); print('sent')"
    wait_for_output sent
    init=$(pgrep -P "$PID" -x sandbox-init)
    wait_until not pgrep -P "$init"
    touch "$NET/gone"
    finish
    expect_success sent
    expect_quiet
    expect_report gone "end $(sha256sum <payload | cut -c-64)"
}

@test "a stalled peer does not hold up the timeout, and gets a reset in place of the lost end" {
    confined --timeout 1 --net "granted.test:$DIGEST" \
        "exec >/dev/tcp/granted.test/$DIGEST; printf %-32s stalled; exec cat /dev/zero"
    expect_error 124 'was not delivered'
    touch "$NET/stalled"
    expect_report stalled reset
}

@test "a slow look-up holds up neither other connections nor the end of the run" {
    confined --net '*.test' 'curl -s slow1.granted.test & sleep 0.1; curl -sS granted.test'
    expect_reached 203.0.113.7
    confined --timeout 0.5 --net '*.test' 'curl -s slow1.granted.test'
    expect_status 124
}

@test "a burst of look-ups waits its turn, 64 at a time" {
    background cordon run --net '*.granted.test' /usr/bin/python3 -uIS -c "$PYTHON_PRELUDE
s = socket.socket(type=socket.SOCK_DGRAM); s.connect(('127.0.0.53', 53)); s.settimeout(20)
def ask(name): s.send(b'id\1\0\0\1' + bytes(6) + b''.join(bytes([len(l)]) + l.encode() for l in name.split('.')) + b'\0\0\1\0\1')
for n in range(100): ask(f'slow2-{n}.granted.test')
ask('other.test'); print('asked', s.recv(512)[3] & 15)
print(sum(s.recv(512).endswith(bytes([203, 0, 113, 7])) for n in range(100)))"
    looked_up() { (($(sort -u "$NET/queries" | wc -l) == $1)); }
    wait_for_output asked
    wait_until looked_up 64
    touch "$NET/slow2"
    finish
    expect_success 'asked 3' 100
}

@test "the resolver outlasts malformed queries, and gives no other record types" {
    python_confined --net granted.test "import random
s = socket.socket(type=socket.SOCK_DGRAM); s.connect(('127.0.0.53', 53)); s.settimeout(20)
query = b'id\1\0\0\1' + bytes(6) + b'\7granted\4test\0\0\x10\0\1'
for length in range(len(query)): s.send(query[:length])
s.send(random.Random(1).randbytes(9000)); s.send(query)
print(s.recv(512) == b'id\x81\x80' + query[4:], socket.gethostbyname('granted.test'))"
    expect_success 'True 203.0.113.7'
}

@test "asking for one name again and again does not forget another's address" {
    python_confined --net '*.localhost:8080' --net granted.test 'kept = socket.gethostbyname("granted.test")
for n in range(1100): socket.gethostbyname("ab"[n % 2] + ".localhost")
s = dial(kept, 80); s.sendall(b"\n"); print(s.makefile().readlines()[-1], end="")'
    expect_reached 203.0.113.7
}

@test "denied and the closing line are bounded" {
    python_confined --report result --net granted.test 'for n in range(300):
    socket.socket().connect_ex(("203.0.113.8", 1000 + n))
raise SystemExit(1)'
    expect_error 1 '203.0.113.8:1007, and more;'
    output=$(<result)
    expect_result '.denied | length == 256'
}

@test "connections past the bound are reset, and their room comes back" {
    try prlimit --nofile=90 cordon run --json --net "granted.test:$ECHO" /usr/bin/python3 -c "$PYTHON_PRELUDE
def echoes():
    try: s = dial('granted.test', $ECHO); s.send(b'.'); return s.recv(1) and s
    except ConnectionError: return None
held = list(iter(echoes, None))
held[0].shutdown(socket.SHUT_WR); held[0].recv(1)
print(len(held), bool(echoes()))"
    expect_json '.stdout == "30 True\n"'
    expect_denied "203.0.113.7:$ECHO" 'too many connections'
}

@test "a granted remote port stays free on the sandbox's 127.0.0.1" {
    python_confined --net granted.test:8080 --net 203.0.113.8:8080 'dial("granted.test", 8080)
own = socket.create_server(("127.0.0.1", 8080)); s = dial("127.0.0.1", 8080)
own.accept()[0].send(b"own"); print(s.recv(3).decode())'
    expect_success own
}

@test "a command that takes a granted port on every address is told why the name fails" {
    python_confined --json --net granted.test:8080 'own = socket.create_server(("", 8080))
dial("granted.test", 8080)'
    expect_denied granted.test:8080 'have it bind 127.0.0.1'
}

@test "UDP is not carried, and fails at once" {
    code='s = socket.socket(type=socket.SOCK_DGRAM); s.connect(("203.0.113.7", 53)); s.settimeout(20)
s.send(b"id\1\0\0\1" + bytes(6) + b"\1a\0\0\1\0\1"); print(s.recv(2).decode())'
    python_confined --net 203.0.113.7:53 "$code"
    stderr_has ConnectionRefusedError
    python_confined --host-net "$code"
    expect_success id
}

@test "a run without a host list has no resolver, routes or relay" {
    code='test -e /etc/resolv.conf && echo resolver; tail -qn +2 /proc/net/{tcp,udp,raw} | wc -l'
    confined "$code"
    expect_success 0
    confined --net 203.0.113.7:80 "$code"
    expect_success resolver 4
}
