"""A launch that looks for toolchains, beside one that does not, by what is on PATH."""

from dataclasses import dataclass

from ..harness import SYSTEM_PATH, Bench, interleaved_medians, print_table, tool

ROUNDS = 400
# Folders of PATH below the home, ahead of the system's.
PATHS: dict[str, list[str]] = {
    "the system's folders": [],
    "and three of no toolchain": ["bin", ".local/bin", "tools/bin"],
    "and rustup and nvm": [".cargo/bin", ".nvm/versions/node/v22/bin"],
}
TOOLCHAIN_FOLDERS = [".rustup/toolchains", ".nvm/versions/node/v22/lib"]


@dataclass(frozen=True)
class BenchWithPath(Bench):
    folders: list[str]

    @property
    def environment(self) -> dict[str, str]:
        path = ":".join([*(str(self.home / folder) for folder in self.folders), SYSTEM_PATH])
        return super().environment | {"PATH": path}


def run(bench: Bench) -> None:
    ceilings = {
        value: bench.write(bench.home / f"{value}.yml", f"fs_read: [.]\ntoolchains: {value}\n")
        for value in ("none", "auto")
    }
    rows = [("PATH", "none ms", "auto ms", "added")]
    for label, folders in PATHS.items():
        for folder in [*folders, *TOOLCHAIN_FOLDERS]:
            (bench.home / folder).mkdir(parents=True, exist_ok=True)
        caller = BenchWithPath(bench.cordon, bench.home, bench.workspace, folders)
        trials = {
            value: caller.timed(bench.cordon, "run", "--ceiling", ceiling, tool("true"))
            for value, ceiling in ceilings.items()
        }
        none, auto = interleaved_medians(trials, ROUNDS, warm_up=5).values()
        rows.append((label, f"{none * 1000:.2f}", f"{auto * 1000:.2f}", f"{auto / none - 1:+.1%}"))
    print_table(rows)
