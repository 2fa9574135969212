"""Random choices that can be replayed, and so made smaller.

A scenario is a function of the numbers drawn while making it, and is written so that smaller and
fewer numbers give a simpler one. Shrinking edits those numbers, never the scenario. Whatever comes
out is thus again a well-formed scenario, and no op needs a shrinker of its own.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """Replays `tape`, and then draws from `source`, or gives zeros if there is none."""

    def __init__(self, tape: Sequence[int] = (), source: random.Random | None = None) -> None:
        self._tape, self._source = iter(tape), source
        self.drawn: list[int] = []

    def number(self, low: int, high: int) -> int:
        """An integer from low to high, both included; low is the simplest."""
        fresh = self._source.randint(0, high - low) if self._source else 0
        self.drawn.append(min(next(self._tape, fresh), high - low))
        return low + self.drawn[-1]

    def one_of(self, *options: T) -> T:
        """One of the options; the first is the simplest."""
        return options[self.number(0, len(options) - 1)]

    def sometimes(self, one_in: int) -> bool:
        """True about once in so many times; False is simpler."""
        return self.number(1, one_in) == one_in

    def several(self, make: Callable[[], T], mean: int = 3) -> list[T]:
        """A list in which each item has its own 'go on' draw, so that any one can be cut out."""
        items = []
        while self.number(0, mean):
            items.append(make())
        return items


def shrink(tape: list[int], attempt: Callable[[list[int]], list[int] | None]) -> None:
    """Tries ever smaller tapes, until no single edit helps.

    `attempt` gives the numbers really drawn if the tape still shows the fault, and else None. It
    keeps for itself whatever the last successful attempt made.
    """
    while True:
        for candidate in _edits(tape):
            if (drawn := attempt(candidate)) is not None:
                tape = drawn
                break
        else:
            return


def _edits(tape: list[int]) -> Iterator[list[int]]:
    for size in (64, 16, 8, 6, 5, 4, 3, 2, 1):
        for i in range(len(tape) - size + 1):
            yield tape[:i] + tape[i + size :]
    for i, value in enumerate(tape):
        for smaller in sorted({0, 1, value // 2, value - 1}):
            if 0 <= smaller < value:
                yield [*tape[:i], smaller, *tape[i + 1 :]]
