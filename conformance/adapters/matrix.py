"""Writes the generated parts of docs/implementations.md from the runner's JSON reports.

Usage: matrix.py PAGE FOLDER PEER...

FOLDER holds PEER.json for each peer that could be installed, and onnx.json from onnx_tests.py.
"""

import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mxref_conformance.protocol import Json, read_json
from mxref_conformance.spec import load_spec
from mxref_conformance.vectors import load_vectors

MARKS = {"erratum": "E", "convention": "C"}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def summary(runs: Sequence[Json], absent: Sequence[str]) -> list[str]:
    rows = []
    for run in runs:
        kinds = Counter(result["known"]["kind"] for result in run["results"] if "known" in result)
        name, version = run["driver"]["name"], run["driver"]["version"]
        rows.append([name, version, run["total"]["passed"], *(kinds[kind] for kind in MARKS)])
    header = ["Implementation", "Version", "Passed", "Erratum", "Convention"]
    left_out = [f"Left out, since its package could not be installed: `{peer}`." for peer in absent]
    return [table(header, rows), *left_out]


def cell(results: Iterable[Json]) -> str:
    """`7/9 EC`: seven of the nine vectors that ran passed; errata and conventions explain two."""
    ran = [result for result in results if "missing" not in result]
    kinds = [result["known"]["kind"] for result in ran if "known" in result]
    marks = "".join(mark for kind, mark in MARKS.items() if kind in kinds)
    if not ran:
        return ""
    return f"{len(ran) - len(kinds)}/{len(ran)}" + (f" **{marks}**" if marks else "")


def by_clause(runs: Sequence[Json]) -> list[str]:
    """A table for each chapter, with a column for each implementation that has a part in it."""
    cited = {vector.id: vector.clauses for vector in load_vectors()}
    blocks, untouched = [], []
    for chapter in load_spec().chapters:
        columns = {
            run["driver"]["name"]: [
                cell(result for result in run["results"] if clause.id in cited[result["id"]])
                for clause in chapter.clauses
            ]
            for run in runs
        }
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        if not columns:
            untouched.append(chapter.title)
            continue
        rows = [*zip((clause.id for clause in chapter.clauses), *columns.values(), strict=True)]
        reached = [row for row in rows if any(row[1:])]
        blocks += [f"### {chapter.title}", table(["Clause", *columns], reached)]
        if others := [row[0] for row in rows if not any(row[1:])]:
            blocks.append(paragraph(f"No adapter reaches {', '.join(others)}."))
    if untouched:
        blocks.insert(0, f"No adapter reaches these chapters: {', '.join(untouched)}.")
    return blocks


def differences(runs: Sequence[Json]) -> list[str]:
    blocks = []
    for run in runs:
        known = [result["known"] for result in run["results"] if "known" in result]
        causes = Counter((each["erratum"] or each["kind"], each["reason"]) for each in known)
        rows = [[cause, count, reason] for (cause, reason), count in sorted(causes.items())]
        blocks += [f"### {run['driver']['name']}", table(["Cause", "Vectors", "Reason"], rows)]
    return blocks


def onnx_tests(report: Path) -> list[str]:
    if not report.exists():
        return ["Not run, since the package could not be installed."]
    outcomes = sorted(read_json(report).items(), key=lambda item: "not apply" in item[0])
    return [
        paragraph(f"**{outcome} ({len(names)}).** {', '.join(f'`{name}`' for name in names)}.")
        for outcome, names in outcomes
    ]


def main() -> None:
    page, folder = map(Path, sys.argv[1:3])
    reports = {peer: folder / f"{peer}.json" for peer in sys.argv[3:]}
    runs = [read_json(path)["runs"][0] for path in reports.values() if path.exists()]
    parts = {
        "summary": summary(runs, [peer for peer, path in reports.items() if not path.exists()]),
        "clauses": by_clause(runs),
        "differences": differences(runs),
        "onnx": onnx_tests(folder / "onnx.json"),
    }
    text = re.sub(
        r"(?s)(<!-- generated: (\w+) -->).*?(<!-- end of generated: \2 -->)",
        lambda found: "\n\n".join([found[1], *parts[found[2]], found[3]]),
        page.read_text(encoding="utf-8"),
    )
    page.write_text(text, encoding="utf-8")
    print(*parts["summary"], sep="\n\n")


if __name__ == "__main__":
    main()
