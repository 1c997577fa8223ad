"""Downloads projects with apt and npm, from wherever this machine gets its packages."""
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def call(*words, cwd=None):
    ended = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"test-real: {' '.join(ended.args)} failed:\n{ended.stderr}")
    return ended.stdout


def apt_for_sources(cache):
    """An apt-get with lists of its own, so that the machine's need no deb-src lines."""
    own = cache / "apt"
    apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={own}/sources.list", f"-oDir::Etc::SourceParts={own}/none",
           f"-oDir::State::Lists={own}/lists", f"-oDir::Cache={own}", "-oAPT::Update::Error-Mode=any"]
    if not any(own.glob("lists/*Sources*")):
        archives = call("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE) main", "Label: Debian")
        if not archives:
            sys.exit("test-real: apt knows no Debian archive; this needs Debian, after `apt-get update`")
        for name in "none", "lists/partial":
            (own / name).mkdir(parents=True, exist_ok=True)
        (own / "sources.list").write_text(f"deb-src [signed-by={KEYRING}] {min(archives.splitlines(), key=len)}\n")
        call(*apt, "update")
    return apt


def unpack(archive, tree):
    tree.mkdir()
    call("tar", "-xf", archive, "--strip-components=1", "--no-same-owner", "-C", tree)


def from_debian(project, tree, cache):
    """The authors' own release, without Debian's patches."""
    call(*apt_for_sources(cache), "source", "--only-source", "--download-only", "--tar-only", project.source,
         cwd=tree.parent)
    unpack(min(tree.parent.glob("*.orig.tar.*")), tree)
    for package in project.needs:
        call("apt-get", "-qq", "download", package, cwd=tree.parent)
        call("dpkg-deb", "--extract", *tree.parent.glob(f"{package}_*.deb"), tree / "needs")


def from_npm(project, tree, _cache):
    unpack(tree.parent / call("npm", "pack", "--silent", project.source, cwd=tree.parent).strip(), tree)
    call("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", tree.parent, *project.needs)
    shutil.move(tree.parent / "node_modules", tree)


def fetch(project, cache):
    """The project's folder in `cache`, which is either whole or absent."""
    folder = cache / project.source
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            (from_npm if project.kind == "node" else from_debian)(project, Path(scratch, "tree"), cache)
            Path(scratch, "tree").rename(folder)
    return folder
