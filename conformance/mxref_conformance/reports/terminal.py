"""The report for people: failures, a scorecard with a column for each driver, and the verdicts."""

import textwrap
from collections.abc import Sequence

from ..results import Run, Status
from ..text import printable
from . import wording

_EXPLAINED_BY_DEFAULT = 5
_LISTED_BY_DEFAULT = 30
_WIDTH = 100


def render(runs: Sequence[Run], verbose: bool = False) -> str:
    """Explains the first few failures of each run and lists some more; all when `verbose`."""
    blocks = [block for run in runs for block in _failures(run, verbose)]
    blocks.append(_scorecard(runs))
    for run in runs:
        blocks += [_differences(run), _coverage(run)]
    blocks += [
        f"PROBLEM {wording.title(run)}: {problem}" for run in runs for problem in run.problems
    ]
    blocks.append("\n".join(map(wording.verdict, runs)))
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _failures(run: Run, verbose: bool) -> list[str]:
    failed = run.having(Status.FAILED)
    explained = len(failed) if verbose else _EXPLAINED_BY_DEFAULT
    blocks = [
        f"FAILED {result.vector.id} ({wording.title(run)})\n"
        + textwrap.indent(wording.explanation(run, result), "  ")
        for result in failed[:explained]
    ]
    if rest := failed[explained:]:
        lines = [
            f"FAILED {result.vector.id}: {result.detail.splitlines()[0][:_WIDTH]}"
            for result in rest[:_LISTED_BY_DEFAULT]
        ]
        blocks.append("\n".join([*lines, f"--verbose explains all {len(failed)} failures."]))
    return blocks


def _scorecard(runs: Sequence[Run]) -> str:
    columns = [["class", *runs[0].by_class(), "total"]]
    for run in runs:
        scores = map(wording.score, [*run.by_class().values(), run.results])
        columns.append([wording.title(run), *scores])
    for column in columns:
        rule = "-" * max(map(len, column))
        column[:] = [cell.ljust(len(rule)) for cell in (column[0], rule, *column[1:])]
    return "\n".join("   ".join(row).rstrip() for row in zip(*columns, strict=True))


def _differences(run: Run) -> str:
    return _section(f"Known differences of {wording.title(run)}", wording.difference_lines(run))


def _coverage(run: Run) -> str:
    if wording.covers_everything(run):
        return f"Coverage of {wording.title(run)}: every op, feature and clause"
    return _section(f"Coverage of {wording.title(run)}", list(wording.coverage(run).items()))


def _section(heading: str, rows: Sequence[tuple[str, str]]) -> str:
    if not rows:
        return ""
    width = max(len(label) for label, _ in rows) + 4
    lines = [heading]
    for label, text in rows:
        folded = textwrap.fill(text, max(_WIDTH - width, 60), break_on_hyphens=False)
        lines.append(wording.labelled(f"  {label}", folded, width))
    return "\n".join(lines)
