"""Traceability: every clause has code and a vector, and every citation names something real."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from .spec import Spec
from .vectors import Vector

_MEETS = re.compile(r"[\\@]meets\{([^}]*)\}")


def cited_in_code(folders: Iterable[Path]) -> dict[str, Path]:
    """The ids that the C files below the folders claim to meet, each with one such file."""
    return {
        name: path
        for folder in folders
        for path in sorted(folder.rglob("*.[ch]"))
        for name in _MEETS.findall(path.read_text(encoding="utf-8"))
    }


def gaps(spec: Spec, vectors: Sequence[Vector], met: dict[str, Path]) -> list[str]:
    """A sentence for each broken link among the spec, the vectors and the code."""
    clauses = [clause for chapter in spec.chapters for clause in chapter.clauses]
    names = [name for clause in clauses for name in (clause.id, clause.number)]
    names += [erratum.id for chapter in spec.chapters for erratum in chapter.errata]
    names += [vector.id for vector in vectors]
    found = [f"{name} is used {n} times" for name, n in Counter(names).items() if n > 1]

    cited = {name for vector in vectors for name in vector.clauses + vector.errata}
    found += [f"no code meets {name}" for name in spec.clauses if name not in met]
    found += [f"no vector cites {n}" for n in (*spec.clauses, *spec.errata) if n not in cited]
    found += [f"{path} meets unknown {n}" for n, path in met.items() if n not in spec.clauses]
    for vector in vectors:
        if not vector.clauses:
            found.append(f"{vector.id} cites no clause")
        strangers = [name for name in vector.clauses if name not in spec.clauses]
        strangers += [name for name in vector.errata if name not in spec.errata]
        found += [f"{vector.id} cites unknown {name}" for name in strangers]
    return found
