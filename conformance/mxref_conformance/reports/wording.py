"""The sentences that every report shares: a failure, a verdict, and what was covered."""

import os
import shlex
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..driver import DEFAULT_TIMEOUT
from ..protocol import FEATURES, OPS
from ..results import Result, Run, Status, Target, tally
from ..text import brief, counted, printable
from ..vectors import Vector

_INPUT_CHARACTERS = 1000


def title(run: Run) -> str:
    """The driver's name and version."""
    return " ".join(filter(None, [run.claims.name, run.claims.version, run.mark]))


def score(results: Iterable[Result]) -> str:
    """'12 passed, 3 not covered'."""
    counts = tally(results)
    return ", ".join(f"{n} {status.value}" for status, n in counts.items() if n) or "no vectors"


def verdict(run: Run) -> str:
    """One line that never says 'conforms' without saying to what extent."""
    if not run.conforms:
        return f"{title(run)} does not conform: {score(run.results)}"
    extent = " on the part it covers" if run.having(Status.NOT_COVERED) else ""
    if len(run.results) < len(run.suite.vectors):
        extent += f" (a selection of {len(run.results)} from {len(run.suite.vectors)} vectors)"
    if run.having(Status.KNOWN):
        extent += ", apart from its known differences"
    memory = ", under memcheck" if run.target.valgrind else ""
    return f"{title(run)} conforms{extent}: {score(run.results)}{memory}"


def covers_everything(run: Run) -> bool:
    """Whether the driver ran all of the suite's own vectors, so that no list is called for."""
    claims, results = run.claims, run.results
    claims_all = claims.ops == set(OPS) and claims.features == set(FEATURES)
    own = not any(result.vector.origin for result in results)
    return claims_all and own and 0 < len(results) == len(run.suite.vectors)


def coverage(run: Run) -> dict[str, str]:
    """Exactly what the verdict rests on and what it leaves out, as labelled lines."""
    ran = [r.vector for r in run.results if not r.missing and r.status is not Status.NOT_COVERED]
    features = {feature for vector in ran for feature in vector.needs}
    if any("error" in vector.expect for vector in ran):
        features |= run.claims.features & {"error-codes", "error-messages"}
    clauses = {clause for vector in ran for clause in vector.clauses}
    missing = Counter(name for result in run.results for name in result.missing)
    lines = {
        "ops checked": ", ".join(sorted({vector.op for vector in ran})) or "none",
        "features checked": ", ".join(sorted(features)) or "none",
        "clauses reached": f"{len(clauses)} of {len(run.suite.spec.clauses)}",
        "not claimed": ", ".join(f"{name} ({n})" for name, n in sorted(missing.items())),
        "unknown claims": ", ".join(run.claims.unknown),
    }
    return {label: text for label, text in lines.items() if text}


def replay_command(target: Target, vectors: Sequence[Vector]) -> str:
    """A shell command that runs just these vectors again, from the same directory."""
    settings = {}
    if Path(sys.argv[0]).name == "mxref-conform":
        words = [sys.argv[0]]
    else:
        words = [sys.executable, "-m", "mxref_conformance"]
        home = str(Path(__file__).parents[2])
        paths = [home, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
        settings["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(paths))
    words += ["--driver", target.command]
    if target.known:
        words += ["--known", str(target.known)]
    if target.valgrind:
        words.append("--valgrind")
        settings |= {key: os.environ.get(key, "") for key in ("VALGRIND", "MXREF_VALGRIND_OPTIONS")}
    if target.timeout != DEFAULT_TIMEOUT:
        words += ["--timeout", f"{target.timeout:g}"]
    for origin in dict.fromkeys(vector.origin for vector in vectors if vector.origin):
        words += ["--vectors", str(origin)]
    for vector in vectors:
        words += ["--id", vector.id]
    prefix = "".join(f"{key}={shlex.quote(value)} " for key, value in settings.items() if value)
    return prefix + shlex.join(words)


def explanation(run: Run, result: Result) -> str:
    """All that is needed to mend a failure: difference, input, clauses and a way to replay it."""
    vector, spec = result.vector, run.suite.spec
    parts = [("difference", result.detail), ("catches", vector.catches)]
    parts.append(("request", brief(vector.request, _INPUT_CHARACTERS)))
    for name, content in (vector.files or {}).items():
        parts.append(("file", f"{brief(name)}: {brief(content, _INPUT_CHARACTERS)}"))
    parts.append(("expected", brief(vector.expect, _INPUT_CHARACTERS)))
    for clause in (spec.clauses[name] for name in vector.clauses):
        parts.append(("clause", f"{clause.number} {clause.id}: {clause.title}\n{clause.text}"))
    parts += [("erratum", f"{name}: {spec.errata[name].title}") for name in vector.errata]
    parts.append(("replay", replay_command(run.target, [*result.context, vector])))
    return printable("\n".join(labelled(label + ":", text, 12) for label, text in parts))


def labelled(label: str, text: str, width: int) -> str:
    """The text as a block that hangs to the right of its label."""
    return label.ljust(width) + textwrap.indent(text, " " * width).lstrip()


def difference_lines(run: Run) -> list[tuple[str, str]]:
    """Each known difference, as its label and a sentence."""
    lines = []
    for known, results in run.by_difference().items():
        erratum = run.suite.spec.errata.get(known.erratum or "")
        sentence = erratum.title if erratum else known.reason
        lines.append((known.label, f"{sentence} ({counted(len(results), 'vector')})"))
    return lines
