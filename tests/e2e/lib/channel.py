"""usage: channel.py socket|pipe in|out FD COMMAND...

Runs COMMAND with descriptor FD as one end of a non-blocking socket pair or pipe, as Node's spawn
makes them. `in` feeds this program's stdin to it; `out` copies what arrives to stdout.
"""
import os
import shutil
import socket
import sys

kind, direction, number, *command = sys.argv[1:]
ends = [end.detach() for end in socket.socketpair()] if kind == "socket" else os.pipe()
theirs, ours = ends if direction == "in" else reversed(ends)
os.set_blocking(theirs, False)

child = os.fork()
if child == 0:
    os.dup2(theirs, int(number))
    os.set_inheritable(int(number), True)
    os.execvp(command[0], command)
os.close(theirs)
with open(ours, "wb" if direction == "in" else "rb") as channel:
    shutil.copyfileobj(*((sys.stdin.buffer, channel) if direction == "in" else (channel, sys.stdout.buffer)))
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
