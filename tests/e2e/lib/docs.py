"""usage: docs.py FOLDER PAGE...

Splits the code blocks of Markdown pages into files, and exits 1 at a broken link or an unknown kind
of block. FOLDER/NAME/LINE.sh is a command of the page NAME, LINE.out the output shown for it, and
LINE.yml a policy.
"""
import re
import sys
from pathlib import Path

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
NOT_SPLIT = {"text", "json", "ruby"}
COMMANDS = {
    "sh": re.compile(r"^((?:.*\\\n)*.+)\n()", re.M),
    "console": re.compile(r"^\$ ((?:.*\\\n)*.+)\n((?:(?!\$ ).*\n)*)", re.M),
}


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def link_faults(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"broken link {link}"


def block_faults(page):
    for kind, _ in FENCE.findall(page.read_text()):
        if kind not in {"yaml", *COMMANDS, *NOT_SPLIT}:
            yield f"a code block of the unknown kind '{kind}'"
    for line in re.findall(r"\n\n    (.*)", prose(page)):
        yield f"an indented code block, which needs a fence: {line}"


def split(page, folder):
    text = page.read_text()
    folder.mkdir(parents=True)

    def save(offset, suffix, contents):
        line = text.count("\n", 0, offset) + 1
        (folder / f"{line:04}.{suffix}").write_text(contents)

    for block in FENCE.finditer(text):
        if block[1] == "yaml":
            save(block.start(2), "yml", block[2])
        if block[1] in COMMANDS:
            for command in COMMANDS[block[1]].finditer(text, *block.span(2)):
                save(command.start(), "sh", command[1])
                if block[1] == "console":
                    save(command.start(), "out", command[2])


pages = [Path(name) for name in sys.argv[2:]]
for page in pages:
    split(page, Path(sys.argv[1], page.stem))
faults = [f"{page}: {fault}" for page in pages for fault in (*link_faults(page), *block_faults(page))]
sys.exit("\n".join(faults) or 0)
