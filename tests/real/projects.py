"""Small public projects, and how to build and test each. Nothing here knows of cordon."""
import re
from typing import Callable, NamedTuple


class Project(NamedTuple):
    kind: str
    source: str  # a Debian source package, or for Node an npm package
    code: str  # for sh, in the project's folder
    passes: Callable[[str], int]  # from the output
    needs: tuple = ()  # unpacked in ./needs, or for Node in ./node_modules


def lines(pattern):
    return lambda output: len(re.findall(pattern, output, re.M))


def junit(output):
    totals = re.search(r"^OK \((\d+) tests|^Tests run: (\d+),  Failures: (\d+)", output, re.M)
    return int(totals[1] or int(totals[2]) - int(totals[3])) if totals else 0


# The other classes sleep for minutes.
JAVA_TESTS = " ".join(f"org.apache.commons.exec.{name}Test" for name in (
    "CommandLine", "LogOutputStream", "environment.EnvironmentUtils", "issues.Exec33", "issues.Exec36",
    "issues.Exec49", "util.MapUtil", "util.StringUtil"))

PROJECTS = [
    Project("autotools", "libsigsegv", "./configure CFLAGS=-O0 && make && make check", lines(r"^PASS: ")),
    Project("cmake", "cjson", "cmake -B build && cmake --build build && ctest --test-dir build",
            lines(r" Passed +[\d.]+ sec$")),
    Project("meson", "serd",
            "meson setup build -Ddocs=disabled && meson test -C build --no-suite data --no-suite rdf",
            lines(r"^ *\d+/\d+ .* (OK|EXPECTEDFAIL) ")),
    Project("node", "mkdirp@0.5.1", "npm test --no-update-notifier -- --reporter=tap", lines(r"^ +ok \d+ "),
            ("minimist@0.0.8", "tap@1.4.1")),
    Project("pytest", "ptyprocess", "python3 -m pytest -rA", lines(r"^PASSED ")),
    Project("go", "golang-github-gorilla-websocket", "go test -v .", lines(r"^ *--- PASS: ")),
    Project("java", "commons-exec", f"""
            export CLASSPATH='target:needs/usr/share/java/*' && chmod +x src/test/scripts/*.sh &&
            javac -nowarn -d target $(find src/main src/test/java -name '*.java') &&
            java org.junit.runner.JUnitCore {JAVA_TESTS}""", junit, ("junit4", "libhamcrest-java")),
]
