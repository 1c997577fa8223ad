"""usage: server.py tcp|PATH|@NAME. Answers every connection with HELLO."""
import contextlib
import socket
import sys

address = sys.argv[1]
if address == "tcp":
    server = socket.create_server(("127.0.0.1", 0))
    print("listening", server.getsockname()[1], flush=True)
else:
    server = socket.socket(socket.AF_UNIX)
    server.bind("\0" + address[1:] if address.startswith("@") else address)
    server.listen()
    print("listening", flush=True)

while True:
    with contextlib.suppress(ConnectionError), server.accept()[0] as client:
        client.sendall(b"HELLO\n")
