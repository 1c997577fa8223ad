"""Time and peak memory for each input that can grow, at one size and at ten times that."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from ..harness import Bench, Trial, interleaved_medians, print_table, tool

ROUNDS = 5
Command = list[str]


@dataclass(frozen=True)
class Case:
    """`prepare` fills a fresh home for a size, and returns the command to measure."""

    name: str
    size: int
    prepare: Callable[[Bench, int], Command]


def under(bench: Bench, ceiling: object, declaration: object) -> Command:
    return [
        *("--ceiling", str(bench.write("../ceiling.json", json.dumps(ceiling)))),
        *("--declare", str(bench.write("../declared.json", json.dumps(declaration)))),
    ]


def run_with(bench: Bench, keys: object) -> Command:
    return [bench.cordon, "run", *under(bench, keys, keys), "true"]


def folders(bench: Bench, size: int) -> list[str]:
    names = [f"folder{number}" for number in range(size)]
    for name in names:
        (bench.workspace / name).mkdir()
    return names


def links(bench: Bench, size: int) -> list[str]:
    for name in folders(bench, size):
        (bench.workspace / f"to-{name}").symlink_to(name)
    return [f"to-folder{number}" for number in range(size)]


def explained_paths(bench: Bench, size: int) -> Command:
    keys = {"fs_write": folders(bench, size)}
    return [bench.cordon, "explain", *under(bench, keys, keys), "true"]


def mounted_paths(bench: Bench, size: int) -> Command:
    return run_with(bench, {"fs_write": folders(bench, size)})


def declared_links(bench: Bench, size: int) -> Command:
    declared = {"fs_read": links(bench, size)}
    return [bench.cordon, "run", *under(bench, {"fs_read": ["."]}, declared), "true"]


def ceiling_links(bench: Bench, size: int) -> Command:
    keys = {"fs_write": [".", *links(bench, size)]}
    return [bench.cordon, "explain", *under(bench, keys, keys), "true"]


def dropped_paths(bench: Bench, size: int) -> Command:
    declared = {"fs_read": folders(bench, size)}
    return [bench.cordon, "run", "--quiet", "--json", *under(bench, {"fs": []}, declared), "true"]


def globs(bench: Bench, size: int) -> Command:
    folders(bench, 100)
    return run_with(bench, {"fs_read": ["."], "deny": [f"**/*.x{n}" for n in range(size)]})


def glob_matches(bench: Bench, size: int) -> Command:
    for name in folders(bench, size):
        bench.write(f"{name}/.env", "")
    return [bench.cordon, "run", "--ceiling", "workspace", "true"]


def hosts(bench: Bench, size: int) -> Command:
    return run_with(bench, {"network": [f"{'*.' * (n % 2)}host{n}.example" for n in range(size)]})


def env_names(bench: Bench, size: int) -> Command:
    names = [f"NAME{number}" for number in range(size)]
    return [tool("env"), *(f"{name}=x" for name in names), *run_with(bench, {"env": names})]


def secrets(bench: Bench, size: int) -> Command:
    named = {f"secret{number}": f"TOKEN{number}" for number in range(size)}
    values = [f"{variable}={os.urandom(16).hex()}" for variable in named.values()]
    options = under(bench, {"secrets": named}, {"secrets": list(named)})
    return [tool("env"), *values, bench.cordon, "run", *options, "true"]


def skill_with(bench: Bench, front_matter: str) -> Command:
    bench.write("skill/SKILL.md", f"---\n{front_matter}fs_read: [.]\n---\n")
    return [bench.cordon, "run", str(bench.write("skill/run.sh", "true\n"))]


def front_matter(bench: Bench, size: int) -> Command:
    return skill_with(bench, "".join(f"key{n:05}: some value\n" for n in range(size // 21)))


def loose_front_matter(bench: Bench, size: int) -> Command:
    return skill_with(bench, "".join(f"key{n:05}: not: valid\n" for n in range(size // 21)))


def cordon(bench: Bench, *words: str) -> str:
    command = [bench.cordon, *words]
    return subprocess.check_output(command, env=bench.environment, cwd=bench.workspace, text=True)


def jobs(bench: Bench, size: int) -> Command:
    made = bench.home / ".local/state/cordon/jobs" / job_of(bench, "start", "--json", "true")
    for number in range(size - 1):
        shutil.copytree(made, made.with_name(f"{number:016x}"), ignore=lambda *_: ["control"])
    return [bench.cordon, "jobs"]


def job_of(bench: Bench, *words: str) -> str:
    return str(json.loads(cordon(bench, *words))["job"])


def staging(size: int) -> Command:
    script = f'i=0; while [ $((i += 1)) -le {size} ]; do echo $i >"file$i"; done'
    return ["run", "--json", "--write", ".", "--write-mode", "staged", "sh", "-c", script]


def staged_run(bench: Bench, size: int) -> Command:
    return [bench.cordon, *staging(size)]


def staged_diff(bench: Bench, size: int) -> Command:
    return [bench.cordon, "diff", "--json", job_of(bench, *staging(size))]


def audit_log(bench: Bench, size: int) -> Command:
    cordon(bench, "approvals", "set", "full", "off")
    log = bench.home / ".local/state/cordon/audit.jsonl"
    log.write_text(log.read_text() * size)
    return [bench.cordon, "approvals", "audit"]


# Where there is a limit, the larger size comes close to it.
CASES = [
    Case("paths, explained", 2000, explained_paths),
    Case("paths, mounted", 500, mounted_paths),
    Case("paths, dropped", 2000, dropped_paths),
    Case("links in a declaration", 1000, declared_links),
    Case("links in a ceiling", 1000, ceiling_links),
    Case("globs", 100, globs),
    Case("matches of a glob", 200, glob_matches),
    Case("hosts", 100, hosts),
    Case("env names", 100, env_names),
    Case("secrets", 100, secrets),
    Case("bytes of front matter", 100_000, front_matter),
    Case("the same, not valid YAML", 100_000, loose_front_matter),
    Case("jobs, listed", 250, jobs),
    Case("changes, staged", 500, staged_run),
    Case("changes, as a diff", 500, staged_diff),
    Case("audit entries", 2500, audit_log),
]


def measure(bench: Bench, case: Case, size: int) -> tuple[float, float]:
    """Milliseconds and MiB. A child of this process would start with Python's peak, hence `time`."""
    own = Bench.enter(bench.cordon, bench.home / f"{case.prepare.__name__}-{size}")
    command, peak = case.prepare(own, size), own.home / "peak"
    trials: dict[str, Trial] = {"": own.timed(*command)}
    seconds = interleaved_medians(trials, ROUNDS)[""]
    own.timed(tool("time"), "--format=%M", f"--output={peak}", *command)()
    return seconds * 1000, int(peak.read_text()) / 1024


def run(bench: Bench) -> None:
    rows = [["", "size", "ms", "at 10×", "ratio", "peak MiB", "at 10×", "ratio"]]
    for case in CASES:
        small, large = measure(bench, case, case.size), measure(bench, case, 10 * case.size)
        figures = [f"{figure:.1f}" for a, b in zip(small, large) for figure in (a, b, b / a)]
        rows.append([case.name, f"{case.size:,}", *figures])
    print_table(rows)
