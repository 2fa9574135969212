"""Reads the specification: Markdown chapters whose `###` headings are clauses and errata."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

SPEC_DIR = Path(__file__).with_name("chapters")

_CHAPTER = re.compile(r"# (\d+)\. (.+)")
_ENTRY = re.compile(
    r"^### (?:(?P<number>\d+\.\d+) )?(?P<id>[A-Z][A-Z0-9-]*): (?P<title>[^\n]+)"
    r"(?P<text>.*?)(?=^#{1,3} |\Z)",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Clause:
    """`### 4.7 SPLIT-BOUNDARY: A cut slides forward`, and the Markdown below it."""

    id: str
    number: str
    title: str
    text: str
    chapter: str


@dataclass(frozen=True)
class Erratum:
    """`### E-SPLIT-BLANK-RECORD: A blank record is invented`, and the Markdown below it."""

    id: str
    title: str
    text: str
    chapter: str


@dataclass(frozen=True)
class Chapter:
    """One class. Its `name` is the stem of its file, such as `input-split`."""

    name: str
    number: int
    title: str
    clauses: tuple[Clause, ...]
    errata: tuple[Erratum, ...]


@dataclass(frozen=True)
class Spec:
    """The chapters in order of number."""

    chapters: tuple[Chapter, ...]

    @cached_property
    def clauses(self) -> dict[str, Clause]:
        """Every clause by id, in reading order."""
        return {clause.id: clause for chapter in self.chapters for clause in chapter.clauses}

    @cached_property
    def errata(self) -> dict[str, Erratum]:
        """Every erratum by id, in reading order."""
        return {erratum.id: erratum for chapter in self.chapters for erratum in chapter.errata}


def load_spec(folder: Path = SPEC_DIR) -> Spec:
    """Reads each page of the folder that opens with a numbered title."""
    chapters = []
    for path in folder.glob("*.md"):
        page = path.read_text(encoding="utf-8")
        if heading := _CHAPTER.match(page):
            clauses, errata = [], []
            for entry in _ENTRY.finditer(page):
                title, text = entry["title"], entry["text"].strip()
                if entry["number"]:
                    clauses.append(Clause(entry["id"], entry["number"], title, text, path.stem))
                else:
                    errata.append(Erratum(entry["id"], title, text, path.stem))
            number = int(heading[1])
            chapters.append(Chapter(path.stem, number, heading[2], tuple(clauses), tuple(errata)))
    return Spec(tuple(sorted(chapters, key=lambda chapter: chapter.number)))
