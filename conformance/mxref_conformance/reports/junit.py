"""JUnit XML for CI servers: a test suite for each driver, a test case for each vector."""

from collections.abc import Sequence
from xml.etree import ElementTree

from ..results import Run, Status
from ..text import printable
from . import wording


def render(runs: Sequence[Run]) -> str:
    """Known and uncovered vectors are `skipped`, and a problem of the whole run is an `error`."""
    root = ElementTree.Element("testsuites")
    for run in runs:
        _add_run(root, run)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _add_run(root: ElementTree.Element, run: Run) -> None:
    suite = _add(root, "testsuite", name=wording.title(run))
    for result in run.results:
        chapter = run.suite.chapter_of(result.vector)
        case = _add(suite, "testcase", classname=chapter, name=result.vector.id)
        if result.status is Status.FAILED:
            failure = _add(case, "failure", message=result.detail.splitlines()[0])
            failure.text = wording.explanation(run, result)
        elif result.known:
            _add(case, "skipped", message=f"known, {result.known.label}: {result.known.reason}")
        elif result.status is Status.NOT_COVERED:
            _add(case, "skipped", message=f"not covered: {result.detail}")
    for number, problem in enumerate(run.problems, 1):
        case = _add(suite, "testcase", classname="run", name=f"problem {number}")
        _add(case, "error", message=problem.splitlines()[0]).text = printable(problem)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))


def _add(parent: ElementTree.Element, tag: str, /, **attributes: str) -> ElementTree.Element:
    """XML has no way at all to write most control characters, so they are spelt out."""
    return ElementTree.SubElement(parent, tag, {k: printable(v) for k, v in attributes.items()})
