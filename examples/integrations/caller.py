"""Calls cordon from Python: `run` for a short command, `follow` for a long one, and a
`Session` for work that builds on itself."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

Result = dict[str, Any]


def cordon(subcommand: str, *arguments: str, stdin: str = "") -> Result:
    """cordon prints a result even when it fails, so its exit status is not needed."""
    argv = ["cordon", *subcommand.split(), "--json", *arguments]
    process = subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, encoding="utf-8")
    result: Result = json.loads(process.stdout)
    return result


def run(command: Sequence[str], declaration: dict[str, Any]) -> Result:
    """Runs the command with no more than `declaration` asks for."""
    return cordon("run", "--declare", "-", "--", *command, stdin=json.dumps(declaration))


def follow(command: Sequence[str], declaration: dict[str, Any]) -> Iterator[Result]:
    """Starts a job and yields a result with its new output every second, until it ends."""
    options = ["--wait", "0", "--declare", "-"]
    result = cordon("start", *options, "--", *command, stdin=json.dumps(declaration))
    yield result
    while result["status"] == "running":
        result = cordon("watch", "--wait", "1", result["job"])
        yield result


class Session:
    """One sandbox state. With staged writes, the user's files change only at `commit`."""

    def __init__(self, name: str, *options: str) -> None:
        self.name = name
        opened = cordon("session open", *options, "--", name)
        if opened["status"] != "open":
            raise RuntimeError(opened["error"])

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, subcommand: str, *arguments: str, stdin: str = "") -> Result:
        return cordon(subcommand, f"--session={self.name}", *arguments, stdin=stdin)

    def run(self, command: Sequence[str], *options: str) -> Result:
        """Options such as "--timeout=60" or "--no-net" narrow the session's grant."""
        return self.call("run", *options, "--", *command)

    def start(self, command: Sequence[str], *options: str) -> Result:
        """Starts a job, such as a server. Pass its "job" to `watch` and `kill`."""
        return self.call("start", "--wait=0", *options, "--", *command)

    def watch(self, job: str, seconds: int = 30) -> Result:
        return cordon("watch", f"--wait={seconds}", job)

    def kill(self, job: str) -> Result:
        return cordon("kill", job)

    def list(self, path: str = ".") -> Result:
        return self.call("fs list", "--", path)

    def read(self, path: str, offset: int = 1) -> Result:
        """If "truncated" is true, go on with an offset past the line "last"."""
        return self.call("fs read", f"--offset={offset}", "--", path)

    def grep(self, pattern: str, path: str = ".") -> Result:
        return self.call("fs grep", "--", pattern, path)

    def write(self, path: str, text: str) -> Result:
        return self.call("fs write", "--", path, stdin=text)

    def edit(self, path: str, old: str, new: str) -> Result:
        return self.call("fs edit", f"--old={old}", f"--new={new}", "--", path)

    def delete(self, path: str) -> Result:
        return self.call("fs delete", "--", path)

    def diff(self, *paths: str) -> Result:
        return self.call("diff", "--", *paths)

    def commit(self, *paths: str) -> Result:
        """Check "status": a conflict, or a job that still runs, leaves everything staged."""
        return self.call("commit", "--", *paths)

    def discard(self) -> Result:
        return self.call("discard")

    def close(self) -> Result:
        """Ends its processes. What is staged can still be committed."""
        return cordon("session close", "--", self.name)


def main() -> int:
    """Lists ./data, then runs the arguments as a job that may write ./out."""
    listing = run(["ls", "data"], {"fs_read": ["./data"]})
    print(listing.get("stdout", ""), end="", flush=True)
    for result in follow(sys.argv[1:], {"fs_read": ["./data"], "fs_write": ["./out"]}):
        print(result.get("output", ""), end="", flush=True)
    print(result["status"], result["exit_code"])
    return int(result["exit_code"])


if __name__ == "__main__":
    sys.exit(main())
