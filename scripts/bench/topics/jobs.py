"""A staged launch and `start`, with one kept job and with 600."""

import statistics
from dataclasses import replace

from ..harness import Bench, Trial, print_table

MANY = 600
ROUNDS = 200
STAGED = ("run", "--quiet", "--json", "--write", ".", "--write-mode", "staged")
LAUNCHES = {"staged run": (*STAGED, "true"), "start": ("start", "true")}
HOLDS_CHANGES = (*STAGED, "touch", "new")


def launch(bench: Bench, arguments: tuple[str, ...]) -> Trial:
    return bench.timed("/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh", bench.cordon, *arguments)


def with_jobs(bench: Bench, name: str, count: int, maker: tuple[str, ...]) -> Bench:
    """A bench with a state folder of its own, after `count` launches."""
    own = replace(bench, home=bench.home / name)
    own.home.mkdir()
    make = launch(own, maker)
    for _ in range(count):
        make()
    return own


def run(bench: Bench) -> None:
    few = with_jobs(bench, "few", 1, HOLDS_CHANGES)
    states = {
        "1 job": few,
        f"after {MANY} finished": with_jobs(bench, "finished", MANY, LAUNCHES["start"]),
        f"{MANY} staged": with_jobs(bench, "staged", MANY, HOLDS_CHANGES),
    }
    prune = launch(few, ("prune",))
    rows: list[tuple[str, ...]] = [("", "median ms", "mean ms", "mean × 1 job")]
    for label, arguments in LAUNCHES.items():
        samples: dict[str, list[float]] = {name: [] for name in states}
        order = list(states)
        for _ in range(ROUNDS):
            for name in order:
                samples[name].append(launch(states[name], arguments)())
            order.reverse()
            prune()
        # The median would hide the launches that trim.
        means = {name: statistics.mean(times) for name, times in samples.items()}
        for name, mean in means.items():
            figures = (statistics.median(samples[name]) * 1000, mean * 1000, mean / means["1 job"])
            rows.append((f"{label}, {name}", *(f"{figure:.2f}" for figure in figures)))
    print_table(rows)
