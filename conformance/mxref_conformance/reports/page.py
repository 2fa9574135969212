"""One self-contained HTML page, with no script.

The page is built as a tree and never by pasting strings, so no text can become markup.
"""

from collections.abc import Callable, Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from ..results import Result, Run, Status, gravest
from ..text import printable
from . import wording

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { text-align: left; vertical-align: top; padding: .25rem .75rem }
th { white-space: nowrap }
tr { border-bottom: 1px solid #8884 }
.block { border-top: 2px solid #888 }
pre { white-space: pre-wrap; background: #8881; padding: .75rem; font-size: .85rem }
summary { cursor: pointer }
p[class] { padding: .6rem .75rem; font-weight: 600 }
.passed { background: #2a52 } .known { background: #e903 } .failed { background: #e334 }
.not-covered { color: #888 }
"""


def render(runs: Sequence[Run]) -> str:
    """Verdicts and the scorecard first, then each driver's details, then every clause."""
    page = Element("html", lang="en")
    head = SubElement(page, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", "mxref conformance: " + ", ".join(map(wording.title, runs)))
    _add(head, "style", _STYLE)
    body = SubElement(page, "body")
    _add(body, "h1", "mxref conformance report")
    for run in runs:
        _add(body, "p", wording.verdict(run), Status.PASSED if run.succeeded else Status.FAILED)
    _scorecard(body, runs)
    for run in runs:
        _details(body, run)
    _clauses(body, runs)
    return "<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html") + "\n"


def _add(parent: Element, tag: str, text: str, status: Status | None = None) -> Element:
    element = SubElement(parent, tag, {"class": status.value.replace(" ", "-")} if status else {})
    element.text = printable(text)
    return element


def _table(body: Element, headings: Sequence[str], runs: Sequence[Run]) -> Element:
    table = SubElement(body, "table")
    header = SubElement(table, "tr")
    for text in (*headings, *map(wording.title, runs)):
        _add(header, "th", text)
    return table


def _row(
    table: Element,
    labels: Sequence[str],
    columns: Iterable[Sequence[Result]],
    score: Callable[[Iterable[Result]], str] = wording.score,
) -> None:
    row = SubElement(table, "tr")
    for label in labels:
        _add(row, "td", label)
    for results in columns:
        _add(row, "td", score(results), gravest(results))


def _scorecard(body: Element, runs: Sequence[Run]) -> None:
    table = _table(body, ["Class", ""], runs)
    for block in wording.scorecard(runs):
        rows = SubElement(table, "tbody", {"class": "block"})
        for name, columns in block.items():
            _row(rows, [name, "clauses"], columns, wording.clause_score)
            _row(rows, ["", "vectors"], columns)


def _clauses(body: Element, runs: Sequence[Run]) -> None:
    _add(body, "h2", "By clause")
    table = _table(body, ["Clause"], runs)
    groups = [run.by_clause() for run in runs]
    for clause in runs[0].suite.spec.clauses.values():
        if any(columns := [group.get(clause.id, []) for group in groups]):
            _row(table, [f"{clause.number} {clause.id}: {clause.title}"], columns)


def _details(body: Element, run: Run) -> None:
    _add(body, "h2", wording.title(run))
    table = SubElement(body, "table")
    for label, text in ({"command": run.target.command} | wording.coverage(run)).items():
        row = SubElement(table, "tr")
        _add(row, "th", label)
        _add(row, "td", text)
    for problem in run.problems:
        _add(body, "pre", problem, Status.FAILED)
    if failed := run.having(Status.FAILED):
        _add(body, "h3", "Failures")
        for result in failed:
            _fold(body, result.vector.id, wording.explanation(run, result))
    if differences := run.by_difference():
        _add(body, "h3", "Known differences")
        for known, results in differences.items():
            lines = "\n".join(f"{result.vector.id}: {result.detail}" for result in results)
            _fold(body, f"{known.label}: {known.reason}", lines)


def _fold(body: Element, summary: str, text: str) -> None:
    details = SubElement(body, "details")
    _add(details, "summary", summary)
    _add(details, "pre", text)
