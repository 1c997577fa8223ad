"""Calls cordon from Python: `run` for a short command, `follow` for a long one."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

Result = dict[str, Any]


def cordon(subcommand: str, *arguments: str, stdin: str = "") -> Result:
    """cordon prints a result even when it fails, so its exit status is not needed."""
    argv = ["cordon", subcommand, "--json", *arguments]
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
