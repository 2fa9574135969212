"""Mutants, named by their content so that a name outlives edits elsewhere in the file."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from universalmutator.mutator import mutants_regexp

from .trial import Reach

AREAS = {
    "core": "src/core",
    "records": "src/records",
    "pack": "src/records/pack",
    "batch": "src/batch",
    "pooling": "src/pooling",
}
LEFT_OUT = [Path("src/core/simd.c")]
"""What it does depends on the processor. The kernels are never reached at the plain level."""


@dataclass(frozen=True)
class Mutant:
    """One line of a source, replaced."""

    source: Path
    line: int
    replacement: str
    topics: list[str]
    name: str
    """`file function: old line ==> new line`; `function#2` for a function's second such line."""

    def text(self) -> str:
        """The whole mutated source."""
        lines = self.source.read_text(encoding="utf-8").splitlines(keepends=True)
        lines[self.line - 1] = self.replacement
        return "".join(lines)

    def rank(self, seed: int) -> bytes:
        """Its place in the seed's order. An edit to the library leaves the others in theirs."""
        return hashlib.sha256(f"{seed} {self.name}".encode()).digest()


def mutants_of(source: Path, reached: dict[int, Reach]) -> Iterator[Mutant]:
    """What universalmutator's rules for C make of the reached lines, with its default options."""
    lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
    places: dict[int, str] = {}
    copies: Counter[str] = Counter()
    for number, reach in sorted(reached.items()):
        old = _squeezed(lines[number - 1])
        copies[reach.function + old] += 1
        copy = copies[reach.function + old]
        places[number] = f"{source} {reach.function}{f'#{copy}' if copy > 1 else ''}: {old}"

    offered = [line if number in reached else "\n" for number, line in enumerate(lines, 1)]
    rules = ["universal.rules", "c.rules", "c_like.rules"]
    with redirect_stdout(io.StringIO()):
        found = mutants_regexp(offered, rules, ignorePatterns=[], ignoreStringOnly=True)
    named = {f"{places[number]} ==> {_squeezed(new)}": (number, new) for number, new, *_ in found}
    for name, (number, new) in named.items():
        yield Mutant(source, number, new, reached[number].topics, name)


def is_current(name: str, checkout: Path) -> bool:
    """Whether the source still has the line that the named mutant replaces."""
    source = checkout / name.partition(" ")[0]
    old = name.partition(": ")[2].partition(" ==> ")[0]
    return source.exists() and old in map(_squeezed, source.read_text("utf-8").splitlines())


def _squeezed(code: str) -> str:
    return " ".join(code.split())
