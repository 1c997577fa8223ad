"""What the topics share: a scratch workspace, timers, interleaved medians and tables."""

import os
import shlex
import shutil
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

Trial = Callable[[], float]
"""Does the work once and returns the measurement."""


class BenchError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Bench:
    """The binary under test, and an empty home and workspace for one topic."""

    cordon: str
    home: Path
    workspace: Path

    @classmethod
    def enter(cls, cordon: str, home: Path) -> "Bench":
        workspace = home / "workspace"
        workspace.mkdir(parents=True)
        os.chdir(workspace)
        return cls(cordon, home, workspace)

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": SYSTEM_PATH, "HOME": str(self.home), "LANG": "C.UTF-8"}

    def write(self, path: str | Path, text: str) -> Path:
        target = self.workspace / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
        return target

    def timed(self, *command: str | Path) -> Trial:
        """A trial that gives the seconds from spawning to exit. A failed command is an error."""
        argv, environment = [str(word) for word in command], self.environment
        silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]

        def trial() -> float:
            start = time.perf_counter()
            pid = os.posix_spawn(argv[0], argv, environment, file_actions=silence)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            seconds = time.perf_counter() - start
            if status != 0:
                raise BenchError(f"exit status {status} from {shlex.join(argv)}")
            return seconds

        return trial


def tool(name: str) -> str:
    path = shutil.which(name, path=f"{SYSTEM_PATH}:/usr/sbin")
    if path is None:
        raise BenchError(f"{name} is not installed; run scripts/install-packages bench")
    return path


def interleaved_medians(
    trials: Mapping[str, Trial], rounds: int, warm_up: int = 1
) -> dict[str, float]:
    """Runs the trials in turn, reversing the order each round, so that drift favours none."""
    samples: dict[str, list[float]] = {name: [] for name in trials}
    order = list(trials)
    for _ in range(warm_up + rounds):
        for name in order:
            samples[name].append(trials[name]())
        order.reverse()
    return {name: statistics.median(values[warm_up:]) for name, values in samples.items()}


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for label, *cells in rows:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths[1:])]
        print("", label.ljust(widths[0]), *padded, sep="  ", flush=True)


def print_times(seconds: Mapping[str, float], baseline: str) -> None:
    rows = [
        (name, f"{value * 1000:.2f}", f"{value / seconds[baseline]:.2f}")
        for name, value in seconds.items()
    ]
    print_table([("", "median ms", f"× {baseline}"), *rows])
