"""usage: sockets.py CHECK. Uses sockets as programs do, and prints what it sees, so that a test can
compare the broker's answers with the kernel's own."""

import errno
import os
import signal
import socket
import struct
import sys
import threading

HERE = "127.0.0.1"


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def udp(port=None, host=HERE, family=socket.AF_INET):
    made = socket.socket(family, socket.SOCK_DGRAM)
    if port is not None:
        made.bind((host, port))
    return made


def datagrams():
    server, one, other = udp(7100, ""), udp(7101), udp(7102)
    other.connect((HERE, 7100))
    print(server.getsockname(), other.getpeername(), attempt(server.getpeername))
    one.sendto(b"first", (HERE, 7100))
    one.sendmsg([b"sec", b"ond"], [], socket.MSG_NOSIGNAL | socket.MSG_DONTWAIT, (HERE, 7100))
    one.sendto(b"", (HERE, 7100))
    os.write(other.fileno(), b"written")
    print(os.read(server.fileno(), 99), server.recvfrom(99, socket.MSG_PEEK), server.recvmsg(3))
    print(server.recvfrom(99), server.recvfrom(99))
    one.sendto(b"from a stranger", (HERE, 7102))
    server.sendto(b"x" * 65507, (HERE, 7102))
    print(len(other.recv(70000)), attempt(one.sendto, b"x" * 65508, (HERE, 7100)))
    print(attempt(server.recvfrom, 9, socket.MSG_DONTWAIT), attempt(udp, 7100), attempt(udp, 80))
    print(socket.socket(fileno=os.dup(one.fileno())).type)
    server.close()
    both = udp(7100, "::", socket.AF_INET6)
    one.sendto(b"mapped", (HERE, 7100))
    print(both.recvfrom(99))


def refusals():
    client = udp(7101)
    client.sendto(b"unconnected", (HERE, 7100))
    print(attempt(client.recvfrom, 9, socket.MSG_DONTWAIT))
    client.connect((HERE, 7100))
    client.send(b"lost")
    print(attempt(client.recvfrom, 9), [attempt(client.sendmsg, [b"lost"]) for _ in range(4)])
    server = udp(7100)
    print(client.sendmsg([b"taken"]), server.recv(9))


def options():
    four, six = udp(), udp(family=socket.AF_INET6)
    for made, level, names in (
        (four, socket.IPPROTO_IP, (socket.IP_TTL, socket.IP_TOS, socket.IP_MULTICAST_TTL)),
        (six, socket.IPPROTO_IPV6, (socket.IPV6_UNICAST_HOPS, socket.IPV6_TCLASS)),
        (socket.socket(), socket.IPPROTO_IP, (socket.IP_TTL,)),
    ):
        for name in names:
            print(made.getsockopt(level, name), made.setsockopt(level, name, 16), made.getsockopt(level, name))


def sources():
    server = socket.create_server((HERE, 7100))
    client = socket.create_connection((HERE, 7100), source_address=("", 7101))
    print(client.getsockname(), server.accept()[1][0])
    client = socket.socket()
    client.bind((HERE, 0))
    name = client.getsockname()
    client.connect((HERE, 7100))
    print(name == client.getsockname() == server.accept()[1])


def accepted():
    for name in "\0name", "own.socket", "/tmp/own.socket":
        server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
        server.bind(name)
        server.listen()
        client.connect(name)
        print(server.accept()[0].getsockname(), [end.getsockname() for end in socket.socketpair()])
    os.unlink("own.socket")


def waiting():
    server = udp(7100)
    threading.Timer(0.05, udp(7101).sendto, [b"late", (HERE, 7100)]).start()
    print(server.recvfrom(9))
    signal.signal(signal.SIGALRM, lambda *_: udp(7102).sendto(b"signalled", (HERE, 7100)))
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    print(server.recvfrom(9))
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 50000))
    print(attempt(server.recvfrom, 9))


def crowd():
    old, server = socket.socket(), udp(7100)
    for _ in range(5000):
        udp(0).sendto(b"x", (HERE, 7101))
    with socket.create_server((HERE, 7100)):
        old.connect((HERE, 7100))
        print(old.getpeername())
    udp(7101).sendto(b"kept", (HERE, 7100))
    print(server.recvfrom(9))


def streams():
    server = socket.create_server(("::", 7100), family=socket.AF_INET6, dualstack_ipv6=True)
    clients = [socket.create_connection((host, 7100)) for host in (HERE, "::1", "127.0.0.9")]
    print([server.accept()[0].getsockname() for _ in clients])
    bound = socket.create_connection((HERE, 7100), source_address=("127.0.0.5", 0))
    print(server.accept()[1][0], bound.getsockname()[0])
    full, first, second, third = socket.create_server((HERE, 7101), backlog=0), *(socket.socket() for _ in range(3))
    first.connect((HERE, 7101))
    second.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 50000))
    print(errno.errorcode[second.connect_ex((HERE, 7101))])
    signal.signal(signal.SIGALRM, lambda *_: os.close(-1))
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    print(attempt(third.connect, full.getsockname()))


def reserved():
    for reuses in 0, 1:
        holder, other, beside = (socket.socket() for _ in range(3))
        for each in holder, other:
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, reuses)
        holder.bind((HERE, 7100))
        print(attempt(other.bind, (HERE, 7100)), attempt(beside.bind, ("127.0.0.2", 7100)))
        print(attempt(socket.socket().bind, ("", 7100)))
        for each in holder, other, beside:
            each.close()
        print(attempt(socket.socket().bind, ("", 7100)))


def shared():
    servers = [socket.create_server((HERE, 7100), reuse_port=True) for _ in range(2)]
    print(servers[0].getsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT))
    print(attempt(socket.create_server, (HERE, 7100)))
    servers.pop(0).close()
    socket.create_connection((HERE, 7100)).send(b"second")
    print(servers[0].accept()[0].recv(9))


def unix():
    os.umask(0o027)
    for name in "\0name", "own.socket":
        server, client, queued = (socket.socket(socket.AF_UNIX) for _ in range(3))
        print(attempt(client.connect, name))
        server.bind(name)
        print(attempt(queued.bind, name), attempt(client.connect, name))
        server.listen(0)
        client.connect(name)
        waiter = threading.Thread(target=queued.connect, args=[name])
        waiter.start()
        print(server.getsockname(), client.getpeername(), client.send(b"hello"))
        client.close()
        print(server.accept()[0].makefile().read())
        waiter.join()
        print(queued.getpeername())
        server.close()
        print(attempt(socket.socket(socket.AF_UNIX).connect, name))
    print(oct(os.stat(name).st_mode))
    os.unlink(name)


def replies():
    server, client = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(2))
    server.bind("server")
    client.bind("client")
    client.sendto(b"question", "server")
    server.sendto(b"answer", server.recvfrom(9)[1])
    print(client.recvfrom(9), os.unlink("server"), os.unlink("client"))


globals()[sys.argv[1]]()
print("done")
