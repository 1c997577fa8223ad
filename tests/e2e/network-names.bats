#!/usr/bin/env bats
# The names that a client states, where sites share an address. The echo server shows what passed.

load helpers
load lib/testnet

# sending OPTION... CODE: Python in which `passes(PIECE...)` says whether all pieces came back.
sending() {
    python_confined --net granted.test:7001 "${@:1:$#-1}" "import ssl, time
def passes(*pieces, host='granted.test'):
    s = dial(host, 7001); s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        for piece in pieces: s.sendall(piece); time.sleep(0.002)
        s.shutdown(socket.SHUT_WR)
        return s.makefile('rb').read() == b''.join(pieces)
    except OSError: return False
def hello(name):
    out, context = ssl.MemoryBIO(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    try: context.wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError: return out.read()
def cut(data, size): return [data[at:at + size] for at in range(0, len(data), size)]
def head(host, start=b'GET /', more=b''):
    return b'%s HTTP/1.1\r\nHost: %s\r\n%s\r\n' % (start, host, more)
${!#}"
}

@test "curl reaches a neighbour at the same address only if that is granted too" {
    make_certificates
    code='curl -s --cacert ca.crt --connect-to ::granted.test: https://unrouted.test
        curl -s -H "Host: unrouted.test" granted.test; true'
    confined --net granted.test --json "$code"
    expect_json '.stdout == "" and .connections == [] and
        (.denied | map(.target)) == ["unrouted.test:443", "unrouted.test:80"]'
    confined --net granted.test --net unrouted.test "$code"
    expect_success 'HELLO from 203.0.113.7'{,}
}

@test "a ClientHello is read across packets and records" {
    sending "
for name in 'GRANTED.test', None, 'other.test':
    whole = hello(name)
    records = [whole[:3] + len(part).to_bytes(2, 'big') + part for part in cut(whole[5:], 50)]
    print(passes(whole), passes(whole[:1], *cut(whole[1:], 40)), passes(*records))
print(passes(b'\x16\3\1\0\4\2\0\0\0'))"
    expect_success 'True True True'{,} 'False False False' False
}

@test "every request of a connection is read, whatever its method, framing or packets" {
    sending "
first, inner = b'granted.test', head(b'other.test')
sized = head(first, b'PUT /', b'Content-Length: %d\r\n' % (len(inner) * 9000)) + inner * 9000
chunked = head(first, b'POST /', b'Transfer-Encoding: chunked\r\n')
chunked += b'%x\r\n%s\r\n0\r\nA: b\r\n\r\n' % (len(inner), inner)
for host in b'Granted.Test.:7001', b'203.0.113.7', b'other.test':
    last = head(host)
    print({passes(last), passes(*cut(last, 1)), passes(b'\r\n' + last), passes(last[:-4]),
        passes(head(host, b'BREW /')), passes(head(first, b'GET http://%s:7001/' % host.split(b':')[0])),
        passes(head(first) + last), passes(sized, last), passes(chunked + last),
        passes(*cut(chunked + last, 7)), passes(head(first, more=b'Upgrade: x\r\n'), last),
        passes(head(host, b'GET /' + b'a' * 30000))})"
    expect_success '{True}' '{True}' '{False}'
}

@test "a request that servers could read in two ways, or with a huge head, is refused" {
    sending --json "
for more in (b'A: b\r\n', b'Host: other.test\r\n', b'Host : other.test\r\n', b' other.test\r\n',
        b'Content-Length: 1\r\nTransfer-Encoding: chunked\r\n', b'Transfer-Encoding: gzip\r\n',
        b'A: %s\r\n' % (b'b' * 70000)):
    print(passes(head(b'granted.test', more=more)), end=' ')"
    expect_json '.stdout == "True " + "False " * 6'
    expect_denied granted.test:7001 malformed
}

@test "what names nothing or is another protocol passes, without waiting for more" {
    sending --net granted.test:7003 "
for message in (b'PING', b'get key', b'SSH-2.0-x\r\n', b'\0\1', b'a' * 999, b'GET / HTTP/1.0\r\n\r\n',
        b'web - \"GET / HTTP/1.1\" 200\n', head(b'granted.test', more=b'Upgrade: websocket\r\n') + b'\x81\0'):
    s = dial('granted.test', 7001); s.sendall(message)
    assert s.makefile('rb').read(len(message)) == message, message
print(dial('granted.test', 7003).recv(3))"
    expect_success "b'BYE'"
}

@test "an address that is granted as such is not held to names" {
    sending --net 203.0.113.7:7001 "print(passes(hello('other.test')), passes(head(b'other.test')))"
    expect_success 'True True'
}

@test "two names at one address are counted apart" {
    sending --net a.granted.test:7001 --json "
socket.gethostbyname('granted.test')
print(passes(hello('granted.test'), host='a.granted.test'), passes(head(b'a.granted.test')))"
    expect_json '.connections | map([.host, .count]) == [["granted.test", 1], ["a.granted.test", 1]]'
}

@test "a run says so once its rules could have been fronted, and not before" {
    make_certificates
    export SSL_CERT_FILE=$WS/ca.crt
    local rule=(--read . --http 'GET granted.test/**') ruled='curl -sS https://granted.test'
    confined "${rule[@]}" --net '*' "$ruled; curl -sS other.test"
    expect_success 'HELLO from 203.0.113.'{7,8}
    expect_quiet
    confined "${rule[@]}" --net other.test "$ruled; curl -sSk https://other.test"
    expect_quiet
    confined "${rule[@]}" --net '*' 'curl -sSk https://other.test'
    stderr_has 'may also serve granted.test'
    confined "${rule[@]}" --net a.granted.test "$ruled; curl -sSk https://a.granted.test"
    stderr_has 'may also serve granted.test'
}
