"""One self-contained HTML page, with no script.

The page is built as a tree and never by pasting strings, so no text can become markup.
"""

from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from ..results import Result, Run, Status, tally
from ..text import printable
from . import wording

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { text-align: left; vertical-align: top; padding: .25rem .75rem }
th { white-space: nowrap }
tr { border-bottom: 1px solid #8884 }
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
        _add(body, "p", wording.verdict(run), Status.PASSED if run.conforms else Status.FAILED)
    _scores(body, "Class", runs, [run.by_class() for run in runs], {})
    for run in runs:
        _details(body, run)
    _add(body, "h2", "By clause")
    titles = {c.id: f"{c.number} {c.id}: {c.title}" for c in runs[0].suite.spec.clauses.values()}
    _scores(body, "Clause", runs, [run.by_clause() for run in runs], titles)
    return "<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html") + "\n"


def _add(parent: Element, tag: str, text: str, status: Status | None = None) -> Element:
    element = SubElement(parent, tag, {"class": status.value.replace(" ", "-")} if status else {})
    element.text = printable(text)
    return element


def _scores(
    body: Element,
    heading: str,
    runs: Sequence[Run],
    columns: Sequence[Mapping[str, list[Result]]],
    titles: Mapping[str, str],
) -> None:
    table = SubElement(body, "table")
    header = SubElement(table, "tr")
    for text in (heading, *map(wording.title, runs)):
        _add(header, "th", text)
    for key in columns[0]:
        row = SubElement(table, "tr")
        _add(row, "td", titles.get(key, key))
        for column in columns:
            _add(row, "td", wording.score(column[key]), _gravest(column[key]))


def _gravest(results: Iterable[Result]) -> Status:
    counts = tally(results)
    present = (s for s in (Status.FAILED, Status.KNOWN, Status.PASSED) if counts[s])
    return next(present, Status.NOT_COVERED)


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
