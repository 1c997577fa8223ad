"""usage: reaper.py COMMAND... Prints the command's status, and "left" if it orphaned a process."""
import ctypes
import os
import signal
import subprocess
import sys

PR_SET_CHILD_SUBREAPER = 36

ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
signal.signal(signal.SIGINT, lambda *_: None)
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
try:
    print(status, "left", os.wait())
except ChildProcessError:
    print(status, "alone")
