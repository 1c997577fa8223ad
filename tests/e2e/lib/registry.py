"""usage: registry.py FOLDER URL. Lays out one package each for npm, pip, Go and cargo, as files that
a web server at URL can serve. Each package has a source file that holds HELLO."""
import hashlib
import io
import json
import sys
import tarfile
import zipfile
from pathlib import Path

FOLDER, URL = Path(sys.argv[1]), sys.argv[2]


def publish(path, contents):
    if isinstance(contents, dict):
        contents = json.dumps(contents)
    (FOLDER / path).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / path).write_bytes(contents.encode() if isinstance(contents, str) else contents)


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def for_npm():
    about = {"name": "@team/hello", "version": "1.0.0"}
    files = {"package/package.json": json.dumps(about), "package/index.js": "HELLO"}
    publish("npm/hello.tgz", tarball(files))
    versions = {"1.0.0": about | {"dist": {"tarball": f"{URL}/npm/hello.tgz"}}}
    publish("npm/@team/hello", about | {"dist-tags": {"latest": "1.0.0"}, "versions": versions})


def for_pip():
    wheel, about = "hello-1.0-py3-none-any.whl", "hello-1.0.dist-info"
    files = {
        "hello.py": "HELLO",
        f"{about}/METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1.0\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{about}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{about}/RECORD"])
    publish(f"simple/hello/{wheel}", zipped(files))
    publish("simple/hello/index.html", f'<!DOCTYPE html><a href="{wheel}">{wheel}</a>')


def for_go():
    version = "go/example.test/hello/@v/v1.0.0"
    publish(f"{version}.info", {"Version": "v1.0.0"})
    publish(f"{version}.mod", "module example.test/hello\n")
    publish(f"{version}.zip", zipped({"example.test/hello@v1.0.0/hello.go": "HELLO"}))


def for_cargo():
    manifest = '[package]\nname = "hello"\nversion = "1.0.0"\n'
    crate = tarball({"hello-1.0.0/Cargo.toml": manifest, "hello-1.0.0/src/lib.rs": "HELLO"})
    about = {"name": "hello", "vers": "1.0.0", "deps": [], "features": {}}
    publish("cargo/hello/1.0.0/download", crate)
    publish("cargo/he/ll/hello", about | {"cksum": hashlib.sha256(crate).hexdigest()})
    publish("cargo/config.json", {"dl": f"{URL}/cargo", "auth-required": True})


for_npm()
for_pip()
for_go()
for_cargo()
