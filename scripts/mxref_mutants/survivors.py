"""Reads the list of explained survivors, and does the arithmetic."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

LIST = Path(__file__).with_name("survivors.txt")
KILLED = ("answer", "fault", "hang")
SURVIVED = "survived"
UNREACHABLE = ("caller", "no-memory", "system")
GOAL = 95

Fates = dict[str, str]
"""For each mutant's name, one of KILLED, or SURVIVED."""


def load_kinds() -> dict[str, str]:
    """The kind of each listed survivor, by its name. The list's own head gives its format."""
    kinds = {}
    for paragraph in LIST.read_text(encoding="utf-8").strip().split("\n\n")[1:]:
        reason, *lines = map(str.strip, paragraph.splitlines())
        place = ""
        for line in lines:
            if line.startswith("==>"):
                kinds[f"{place} {line}"] = reason.partition(":")[0]
            else:
                place = line
    return kinds


def tally(fates: Fates, kinds: dict[str, str]) -> Counter[str]:
    """Counts the killed by how they died, and the survivors by their kind."""
    return Counter(
        kinds.get(name, "unexplained") if fate == SURVIVED else fate for name, fate in fates.items()
    )


def killed(counts: Counter[str]) -> int:
    """How many died, in any way."""
    return sum(counts[how] for how in KILLED)


def percentages(counts: Counter[str]) -> list[float]:
    """The share killed: of all, without the equivalent, and without the unreachable as well."""
    different = counts.total() - counts["equivalent"]
    reachable = different - sum(counts[kind] for kind in UNREACHABLE)
    return [100 * killed(counts) / max(1, n) for n in (counts.total(), different, reachable)]


def table(by_area: dict[str, Counter[str]]) -> Iterator[str]:
    """The figures as Markdown."""
    yield "| Area | Mutants | Killed | Of all | Without equivalent | Without unreachable too |"
    yield "|---|--:|--:|--:|--:|--:|"
    for area, counts in by_area.items():
        shares = " | ".join(f"{share:.1f}%" for share in percentages(counts))
        yield f"| {area} | {counts.total()} | {killed(counts)} | {shares} |"
