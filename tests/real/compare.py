"""usage: [PASS=user|root] compare.py BUILD [KIND...]

Builds and tests each of projects.py in every setting, and fails unless as many tests pass under cordon
as without it. Downloads and logs stay in BUILD/real.
"""
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fetch import fetch
from projects import PROJECTS

BUILD = Path(sys.argv[1]).resolve()
CACHE = BUILD / "real"
CONTAINER = Path(__file__).resolve().parents[1] / "e2e/lib/in-container"
USER = pwd.getpwnam("root" if os.environ.get("PASS") == "root" else "nobody")
PATIENCE_SECONDS = 600
# Name: whether it is in the container, and what confines it there.
SETTINGS = {
    "unconfined": (False, None),
    "namespaces": (False, "namespaces"),
    "container": (True, None),
    "cordon in it": (True, "landlock"),
}


def command(project, box, in_container, isolation):
    """In the container cordon is left to find out that it has no namespaces."""
    place = [CONTAINER] if in_container else [
        "setpriv", f"--reuid={USER.pw_uid}", f"--regid={USER.pw_gid}", "--clear-groups"]
    variables = ["env", "-i", "PATH=/usr/bin:/bin", "LANG=C.UTF-8", f"HOME={box}/home"]
    cordon = [box / "cordon", "run", "--ceiling=workspace", f"--report={box}/report.json", "--"]
    return ["timeout", str(PATIENCE_SECONDS), *place, *variables, *cordon * bool(isolation), "sh", "-c", project.code]


def isolation_in(report):
    return json.loads(report.read_text() or "{}").get("isolation") if report.exists() else None


def count_passes(project, setting):
    in_container, isolation = SETTINGS[setting]
    log = CACHE / f"{project.kind}.{setting.replace(' ', '-')}.log"
    # Not under /tmp, which the sandbox replaces.
    with tempfile.TemporaryDirectory(prefix="cordon-real.", dir="/var/tmp") as name, log.open("w") as output:
        box = Path(name)
        shutil.copytree(fetch(project, CACHE), box / "home/project", symlinks=True)
        shutil.copy(BUILD / "cordon", box)
        subprocess.run(["chown", "-hR", f"{USER.pw_uid}:{USER.pw_gid}", box], check=True)
        subprocess.run(command(project, box, in_container, isolation), cwd=box / "home/project",
                       env={**os.environ, "AS": USER.pw_name, "BIND": name, "PWD": f"{box}/home/project"},
                       stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        if isolation_in(box / "report.json") != isolation:
            sys.exit(f"test-real: the isolation was not {isolation}; see {log}")
    return project.passes(log.read_text(errors="replace"))


def print_row(first, cells, remark=""):
    print(f"{first:44}", *(f"{cell:>12}" for cell in cells), remark, flush=True)


def compare(project):
    counts = [count_passes(project, setting) for setting in SETTINGS]
    fault = "NONE PASSED" if not all(counts[::2]) else "DIFFERENT" if counts[::2] != counts[1::2] else ""
    print_row(f"{project.kind}: {project.source}", counts, fault)
    return not fault


def main(kinds):
    known = [project.kind for project in PROJECTS]
    if set(kinds) - set(known):
        sys.exit(f"test-real: choose from {', '.join(known)}")
    if os.getuid():
        sys.exit("test-real: the container needs root")
    CACHE.mkdir(exist_ok=True)
    print_row(f"passes as {USER.pw_name}", SETTINGS)
    if not all([compare(project) for project in PROJECTS if project.kind in (kinds or known)]):
        sys.exit(f"test-real: the logs are in {CACHE}")


main(sys.argv[2:])
