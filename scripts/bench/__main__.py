"""Runs the chosen benchmark topics, or all of them, as an unprivileged user.

Started by root, it first runs the `run_as_root` of the topics that have one.
"""

import argparse
import importlib
import os
import pkgutil
import platform
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from . import topics
from .harness import Bench, BenchError

NOBODY = 65534


def drop_root(scratch: Path) -> None:
    if os.getuid() == 0:
        os.chown(scratch, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)


def run_as_root(cordon: Path, name: str, module: ModuleType) -> None:
    if os.getuid() == 0 and hasattr(module, "run_as_root"):
        print(f"\n{name}, as root", flush=True)
        with tempfile.TemporaryDirectory(dir=cordon.parent) as home:
            module.run_as_root(Bench.enter(str(cordon), Path(home)))


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("cordon", type=Path, help="the binary to measure")
    parser.add_argument("topic", nargs="*", help=", ".join(known))
    options = parser.parse_args()
    if unknown := set(options.topic) - set(known):
        parser.error(f"no topic {', '.join(sorted(unknown))}; choose from {', '.join(known)}")

    # Import and copy first: the unprivileged user may be unable to enter the checkout.
    modules = {
        name: importlib.import_module(f"{topics.__name__}.{name}")
        for name in options.topic or known
    }
    with tempfile.TemporaryDirectory(prefix="cordon-bench.", dir="/var/tmp") as folder:
        scratch = Path(folder)
        cordon = scratch / "cordon"
        shutil.copyfile(options.cordon, cordon)
        cordon.chmod(0o755)
        print(f"Linux {platform.release()}, {platform.machine()}, {os.cpu_count()} cores")
        for name, module in modules.items():
            run_as_root(cordon, name, module)
        drop_root(scratch)
        for name, module in modules.items():
            print(f"\n{name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
            module.run(Bench.enter(str(cordon), scratch / name))


try:
    main()
except BenchError as error:
    sys.exit(f"bench: {error}")
