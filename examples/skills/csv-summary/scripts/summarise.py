#!/usr/bin/env python3
"""usage: summarise.py FILE.csv... Writes a summary of each file's columns to out/FILE.md."""

import csv
import statistics
import sys
from collections import Counter
from pathlib import Path


def describe(values: list[str]) -> str:
    if not values:
        return "empty"
    try:
        numbers = [float(value) for value in values]
    except ValueError:
        counts = Counter(values)
        return f"{len(counts)} distinct, most often {counts.most_common(1)[0][0]}"
    return f"{min(numbers):g} to {max(numbers):g}, mean {statistics.fmean(numbers):g}"


def summarise(source: Path) -> str:
    with source.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file)
        rows, columns = list(reader), reader.fieldnames or []
    lines = ["| Column | Filled | Values |", "|---|---|---|"]
    for column in columns:
        values = [row[column] for row in rows if row[column]]
        lines.append(f"| {column} | {len(values)} of {len(rows)} | {describe(values)} |")
    return "\n".join(lines) + "\n"


def main(names: list[str]) -> None:
    for source in map(Path, names):
        summary, target = summarise(source), Path("out", source.stem + ".md")
        target.parent.mkdir(exist_ok=True)
        target.write_text(summary, encoding="utf-8")
        print(f"wrote {target}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1:])
    except (OSError, UnicodeError, csv.Error) as error:
        sys.exit(f"summarise.py: {error}")
