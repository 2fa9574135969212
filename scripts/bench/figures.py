"""What a benchmark group reports, and the one way in which all groups measure.

A machine's speed drifts by more than the differences of interest, so no figure compares times
taken far apart. The contenders take turns, each round gives a pair of times, and a figure is the
median of those pairs' ratios.
"""

import random
import statistics
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class Comparison:
    """One line of a group's main table."""

    work: str
    peer: str
    ours: str  # With its unit, as it is to be printed.
    theirs: str
    ratio: float  # Above 1 when mxref is faster.
    target: float | None = None

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target


@dataclass(frozen=True)
class Table:
    """Further figures, already formatted. They are printed, but not put into the manual."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Report:
    """What a group's `measure(build_dir)` returns."""

    peers: str  # Their names and versions.
    comparisons: Sequence[Comparison]
    tables: Sequence[Table] = field(default_factory=list)


def in_turn(contenders: Mapping[Name, Callable[[], float]], rounds: int) -> dict[Name, list[float]]:
    """Collects the seconds that each contender reports, once a round.

    Each round has a new order, so that none always inherits the same neighbour's caches.
    """
    seconds: dict[Name, list[float]] = {name: [] for name in contenders}
    order = list(contenders)
    shuffle = random.Random(0).shuffle
    for _ in range(rounds):
        shuffle(order)
        for name in order:
            seconds[name].append(contenders[name]())
    return seconds


def median_ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """How many times faster mxref is, from the seconds of the same rounds."""
    return statistics.median(peer / own for own, peer in zip(ours, theirs, strict=True))


def times(ratio: float) -> str:
    """Prints a ratio rounded down, so that a narrow miss never reads as the target itself."""
    return f"{int(ratio * 100) / 100:.2f}x"
