"""A command in a session, against a fresh launch with the same grant."""

import statistics

from ..harness import Bench, print_table
from .jobs import launch

ROUNDS = 150
MODES = ("direct", "staged")


def compare(bench: Bench, mode: str) -> tuple[str, ...]:
    grant = ("--write", ".", "--write-mode", mode)
    trials = [launch(bench, ("run", *options, "true")) for options in (grant, ("--session", mode))]
    launch(bench, ("session", "open", *grant, mode))()
    try:
        rounds = [[trial() for trial in trials] for _ in range(ROUNDS)]
    finally:
        launch(bench, ("session", "close", mode))()
    fresh, joined = (statistics.median(times) * 1000 for times in zip(*rounds))
    return (mode, f"{fresh:.2f}", f"{joined:.2f}", f"{joined / fresh:.2f}")


def run(bench: Bench) -> None:
    rows: list[tuple[str, ...]] = [("writes", "fresh ms", "in a session ms", "× fresh")]
    print_table(rows + [compare(bench, mode) for mode in MODES])
