"""What is judged, and what came of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from .driver import DEFAULT_TIMEOUT
from .known import Difference
from .protocol import Claims
from .suite import Suite
from .vectors import Vector


@dataclass(frozen=True)
class Target:
    """A driver, and the terms on which it is judged."""

    command: str
    known: Path | str | None = None
    valgrind: bool = False
    timeout: float = DEFAULT_TIMEOUT
    require_all: bool = False
    """Whether a vector that the driver does not cover is a failure."""


class Status(Enum):
    """How a vector fared."""

    PASSED = "passed"
    KNOWN = "known"
    FAILED = "failed"
    NOT_COVERED = "not covered"


@dataclass(frozen=True)
class Result:
    """The outcome of one vector."""

    vector: Vector
    status: Status
    detail: str = ""
    """The first difference, or why the vector did not run."""
    known: Difference | None = None
    missing: tuple[str, ...] = ()
    """The op or features whose absence kept the vector from running."""
    memory_fault: bool = False
    context: tuple[Vector, ...] = ()
    """Vectors that must run first in the same process for a memory fault to show."""


@dataclass
class Run:
    """The outcome of one driver on the chosen vectors."""

    suite: Suite
    target: Target
    claims: Claims
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Failures of the run as a whole, for which no single vector is to blame."""
    mark: str = ""
    """What tells it from another run of a driver with the same name."""

    @property
    def conforms(self) -> bool:
        """The verdict."""
        return not self.problems and not self.having(Status.FAILED)

    def having(self, status: Status) -> list[Result]:
        """The results with that status."""
        return [result for result in self.results if result.status is status]

    def by_class(self) -> dict[str, list[Result]]:
        """The results of each class that has any, in the order of the spec."""
        groups: dict[str, list[Result]] = {c.name: [] for c in self.suite.spec.chapters}
        for result in self.results:
            groups[self.suite.class_of(result.vector)].append(result)
        return {name: results for name, results in groups.items() if results}

    def by_clause(self) -> dict[str, list[Result]]:
        """The results that bear on each clause that has any, in the order of the spec."""
        groups: dict[str, list[Result]] = {clause: [] for clause in self.suite.spec.clauses}
        for result in self.results:
            for clause in result.vector.clauses:
                groups[clause].append(result)
        return {clause: results for clause, results in groups.items() if results}

    def by_difference(self) -> dict[Difference, list[Result]]:
        """The known failures under their explanations, errata first."""
        groups: dict[Difference, list[Result]] = {}
        for result in self.results:
            if result.known and result.status is Status.KNOWN:
                groups.setdefault(result.known, []).append(result)
        return dict(sorted(groups.items(), key=lambda group: group[0].label))


def tally(results: Iterable[Result]) -> dict[Status, int]:
    """How many results have each status, zeros included."""
    counts = Counter(result.status for result in results)
    return {status: counts[status] for status in Status}
