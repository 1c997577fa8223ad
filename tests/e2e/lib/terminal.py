r"""usage: terminal.py STEP... -- COMMAND...

Runs COMMAND on a new pseudo-terminal, prints what appeared there, and exits as COMMAND did.
Steps: expect:TEXT, send:TEXT (with escapes such as \n and \x03), resize:ROWSxCOLUMNS.
"""
import codecs
import io
import signal
import sys

import pexpect

STUCK = 98
STEPS = {
    "expect": lambda child, text: child.expect_exact(text),
    "send": lambda child, text: child.send(codecs.decode(text, "unicode_escape")),
    "resize": lambda child, size: child.setwinsize(*map(int, size.split("x"))),
}


def default_signals():
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGTSTP:
        signal.signal(number, signal.SIG_DFL)


def main(steps, command):
    child = pexpect.spawn(command[0], command[1:], timeout=15, encoding="utf-8",
                          codec_errors="replace", preexec_fn=default_signals)
    child.logfile_read = screen = io.StringIO()
    step = "the start"
    try:
        for step in steps:
            name, _, argument = step.partition(":")
            STEPS[name](child, argument)
        step = "the end"
        child.expect(pexpect.EOF)
        child.wait()
    except (pexpect.TIMEOUT, pexpect.EOF):
        print(f"terminal.py: stuck at {step}", file=sys.stderr)
        return STUCK
    finally:
        child.close(force=True)
        print(screen.getvalue().replace("\r", ""), end="")
    return 128 + child.signalstatus if child.signalstatus else child.exitstatus


split = sys.argv.index("--")
sys.exit(main(sys.argv[1:split], sys.argv[split + 1:]))
