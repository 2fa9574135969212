"""Runs the vectors on a random sample of mutants of the C library, and counts those killed."""

import argparse
import itertools
import os
import random
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from mxref_conformance.vectors import load_vectors

from . import trial, workshop
from .mutants import Mutant, is_mutated, mutants_of

CHECKOUT = Path(__file__).resolve().parents[2]


class Fate(Enum):
    """What became of a mutant."""

    KILLED = auto()
    SURVIVED = auto()
    DROPPED = auto()
    """It does not count: it is not C, or it compiles to the same program."""


@dataclass(frozen=True)
class Experiment:
    """The library under its sanitizers, and the vectors to run on each mutant of it."""

    build: workshop.Build
    topics: trial.Topics

    def sample(self, mutants: list[Mutant], size: int) -> list[tuple[Mutant, Fate]]:
        """Tries mutants in order, until `size` of them have counted."""
        folder = Path(tempfile.mkdtemp(dir=".")).resolve().relative_to(Path.cwd())
        tried = ((mutant, self._fate(mutant, folder)) for mutant in mutants)
        return list(itertools.islice((pair for pair in tried if pair[1] != Fate.DROPPED), size))

    def _fate(self, mutant: Mutant, folder: Path) -> Fate:
        source, text = mutant.source, mutant.text()
        driver = self.build.variant(source, text, folder)
        if driver is None:
            return Fate.DROPPED
        for topic in mutant.topics:
            failure = trial.first_failure(driver, self.topics[topic])
            # A wrong answer already shows another program, and spares most mutants a compilation.
            if failure != "answer" and not workshop.is_new_program(text, source, folder):
                return Fate.DROPPED
            if failure:
                return Fate.KILLED
        return Fate.SURVIVED


def prepare() -> tuple[Experiment, list[Mutant]]:
    """Builds the library in the current folder, and mutates the lines that the vectors reach."""
    topics: trial.Topics = defaultdict(list)
    for vector in load_vectors():
        topics[vector.id.partition("/")[0]].append(vector)
    # Unoptimised, the networks at their real size would take as long as a hang.
    del topics["pool-network"]
    sources = workshop.copy_sources(CHECKOUT)
    checked = workshop.Build(Path("checked"), sources, workshop.CHECKED)
    for topic, vectors in topics.items():
        trial.require_pass(checked, topic, vectors)
    counted = workshop.Build(Path("counted"), sources, workshop.COUNTED)
    reached = trial.reached_lines(counted, topics)
    mutated = filter(is_mutated, sources)
    mutants = [mutant for source in mutated for mutant in mutants_of(source, reached[source])]
    return Experiment(checked, topics), mutants


def main() -> None:
    """The command."""
    parser = argparse.ArgumentParser(prog="mxref_mutants", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: fresh")
    parser.add_argument("--size", type=int, default=600, help="mutants to count (default 600)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="mutants at a time")
    options = parser.parse_args()
    if not 1 <= options.jobs <= options.size:
        parser.error("--jobs must be from 1 to --size")

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        experiment, mutants = prepare()
        random.Random(options.seed).shuffle(mutants)
        shares = [mutants[job :: options.jobs] for job in range(options.jobs)]
        sizes = [len(range(job, options.size, options.jobs)) for job in range(options.jobs)]
        with ProcessPoolExecutor(options.jobs) as pool:
            tried = [pair for share in pool.map(experiment.sample, shares, sizes) for pair in share]

    survivors = sorted(str(mutant) for mutant, fate in tried if fate == Fate.SURVIVED)
    print(*(f"survived: {survivor}" for survivor in survivors), sep="\n")
    killed = len(tried) - len(survivors)
    print(f"Seed {options.seed}: {killed} of {len(tried)} killed, {killed / len(tried):.1%}")


if __name__ == "__main__":
    main()
