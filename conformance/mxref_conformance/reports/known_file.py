"""The known-differences file that would explain a run, as a draft for its maintainer to edit."""

from collections.abc import Mapping

from ..known import Difference, format_known
from ..results import Run, Status
from ..vectors import Vector


def render(run: Run, earlier: Mapping[str, Difference]) -> str:
    """The earlier differences, less the vectors that now pass, plus the new failures.

    A vector that did not run keeps its entry. A memory fault gets none, since none would excuse it.
    """
    known = dict(earlier)
    for result in run.results:
        vector = result.vector
        if result.memory_fault or result.missing or result.status is Status.NOT_COVERED:
            continue
        # A listed vector that fails is KNOWN, so a listed one that is FAILED passed unexpectedly.
        if result.status is Status.PASSED or (result.status is Status.FAILED and result.known):
            known.pop(vector.id, None)
        elif vector.id not in known:
            known[vector.id] = result.known or _draft(run, vector)
    return format_known(known)


def _draft(run: Run, vector: Vector) -> Difference:
    """The likeliest cause: the vector's erratum if it has one, and else a defect in its clause."""
    if vector.errata:
        erratum = run.suite.spec.errata[vector.errata[0]]
        return Difference("erratum", f"Not yet confirmed: {erratum.title}.", erratum.id)
    return Difference("defect", f"Not yet explained: {vector.clauses[0]} is not met.")
