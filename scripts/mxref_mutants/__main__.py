"""Runs the vectors on a sample of mutants of the C library. Exits with 1 if too few are killed."""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mxref_conformance.vectors import load_vectors

from . import survivors, trial, workshop
from .mutants import AREAS, LEFT_OUT, Mutant, is_current, mutants_of
from .survivors import SURVIVED, Fates

CHECKOUT = Path(__file__).resolve().parents[2]
DROPPED = "dropped"
"""The fate of a mutant that does not count: it is not C, or it is the same program."""


@dataclass(frozen=True)
class Experiment:
    """What the areas share."""

    build: workshop.Build
    topics: trial.Topics
    reached: dict[Path, dict[int, trial.Reach]]
    seed: int
    size: int
    journal: Path
    earlier: Fates

    def sample(self, area: str) -> Fates:
        """Tries an area's mutants in the seed's order, until enough of them have counted."""
        folder = Path(area)
        folder.mkdir()
        sources = set(Path(AREAS[area]).glob("*.c")).difference(LEFT_OUT)
        mutants = [m for source in sources for m in mutants_of(source, self.reached[source])]
        fates: Fates = {}
        for mutant in sorted(mutants, key=lambda mutant: mutant.rank(self.seed)):
            if len(fates) == self.size:
                break
            fate = self._fate(mutant, folder)
            with self.journal.open("a", encoding="utf-8") as journal:
                journal.write(f"{mutant.name}\t{fate}\n")
            if fate != DROPPED:
                fates[mutant.name] = fate
        print(f"{area}: done", file=sys.stderr)
        return fates

    def _fate(self, mutant: Mutant, folder: Path) -> str:
        if self.earlier.get(mutant.name, SURVIVED) != SURVIVED:
            return self.earlier[mutant.name]
        source, text = mutant.source, mutant.text()
        driver = self.build.variant(source, text, folder)
        if driver is None:
            return DROPPED
        for topic in mutant.topics:
            failure = trial.first_failure(driver, self.topics[topic])
            # A wrong answer already shows another program, and spares most mutants a compilation.
            if failure != "answer" and not workshop.is_new_program(text, source, folder):
                return DROPPED
            if failure:
                return failure
        return SURVIVED


def prepare(seed: int, size: int, journal: Path, earlier: Fates) -> Experiment:
    """Builds the library in the current folder, checks it, and sees what the vectors reach."""
    topics: trial.Topics = defaultdict(list)
    for vector in load_vectors():
        topics[vector.id.partition("/")[0]].append(vector)
    sources = workshop.copy_sources(CHECKOUT)
    checked = workshop.Build(Path("checked"), sources, workshop.CHECKED)
    for topic, vectors in topics.items():
        trial.require_pass(checked, topic, vectors)
    counted = workshop.Build(Path("counted"), sources, workshop.COUNTED)
    reached = trial.reached_lines(counted, topics)
    return Experiment(checked, topics, reached, seed, size, journal, earlier)


def report(by_area: dict[str, Fates], fates: Fates) -> bool:
    """Prints the figures and where the list of survivors is wrong. True if the goal is met."""
    kinds = survivors.load_kinds()
    for name, fate in sorted(fates.items()):
        if fate == SURVIVED and name not in kinds:
            print(f"unexplained: {name}")
        elif fate != SURVIVED and name in kinds:
            print(f"listed as {kinds[name]}, but killed: {name}")
    for name in kinds:
        if not is_current(name, CHECKOUT):
            print(f"listed, but its line is gone: {name}")
    counts = {area: survivors.tally(f, kinds) for area, f in (by_area | {"all": fates}).items()}
    print("", *survivors.table(counts), "", sep="\n")
    print(", ".join(f"{kind} {count}" for kind, count in counts["all"].most_common()))
    return survivors.percentages(counts["all"])[-1] >= survivors.GOAL


def main() -> int:
    """The command."""
    parser = argparse.ArgumentParser(prog="mxref_mutants", description=__doc__)
    parser.add_argument("folder", type=Path, help="for scratch files and each seed's journal")
    parser.add_argument("--seed", type=int, default=2, help="chooses the sample (default 2)")
    parser.add_argument("--size", type=int, default=120, help="mutants an area (default 120)")
    parser.add_argument("--jobs", type=int, help="areas at a time (default: one a processor)")
    parser.add_argument("--again", action="store_true", help="retry only the last survivors")
    options = parser.parse_args()
    if options.size < 1:
        parser.error("--size must be at least 1")
    journal = options.folder.resolve() / f"seed-{options.seed}.tsv"
    earlier: Fates = {}
    if options.again and journal.exists():
        earlier = dict(line.split("\t") for line in journal.read_text("utf-8").splitlines())
    journal.write_bytes(b"")

    with tempfile.TemporaryDirectory(dir=journal.parent) as scratch:
        os.chdir(scratch)
        experiment = prepare(options.seed, options.size, journal, earlier)
        with ProcessPoolExecutor(options.jobs) as pool:
            by_area = dict(zip(AREAS, pool.map(experiment.sample, AREAS), strict=True))
    fates = {name: fate for area in by_area.values() for name, fate in area.items()}
    return 0 if report(by_area, fates) else 1


if __name__ == "__main__":
    sys.exit(main())
