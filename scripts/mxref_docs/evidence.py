"""Ties each clause to its code and its vectors: in the spec, in the matrix and in the errata."""

from collections import defaultdict
from html import escape

from mxref_conformance.spec import Chapter, Clause, Erratum
from mxref_conformance.text import counted
from mxref_conformance.vectors import Vector

from . import DocsError, vector_view
from .essays import Passage
from .pages import Page, Site, label, link, table


class Evidence:
    """What cites each clause and each erratum."""

    def __init__(self, site: Site, code: dict[str, list[Passage]], vectors: list[Vector]) -> None:
        self._site, self._code, self._total = site, code, len(vectors)
        self._statements: dict[str, str] = {}
        self._vectors: dict[str, list[Vector]] = defaultdict(list)
        for vector in vectors:
            for name in vector.clauses + vector.errata:
                if name not in site.spec.clauses and name not in site.spec.errata:
                    raise DocsError(f"the vector {vector.id} cites {name}, which is unknown")
                self._vectors[name].append(vector)

    def annotate(self, name: str, statement: str) -> str:
        """Follows the HTML of a clause or an erratum with its links, and keeps it for quoting."""
        if name in self._site.spec.errata:
            statement = f'<div class="erratum">{statement}</div>'
        self._statements[name] = statement
        code = f"<b>Code</b> {self._code_links(name)} " if name in self._site.spec.clauses else ""
        return f'{statement}<p class="trace">{code}<b>Tests</b> {self.vector_link(name)}</p>'

    def write_pages(self) -> None:
        """Adds the matrix, the errata and the vectors. Every clause must have been annotated."""
        top, spec = self._site.conformance, self._site.spec
        top.html(
            f"<p>The spec has {len(spec.clauses)} clauses and {len(spec.errata)} errata. The "
            f"{self._total:,} vectors that test them are plain JSON, and can judge an "
            "implementation in any language.</p>"
        )
        matrix = top.child("matrix", "Matrix", "each clause with its code and its vectors")
        errata = top.child("errata", "Errata", "where upstream goes wrong, and what mxref does")
        errata.html(
            "<p>Where upstream loses, repeats, invents or corrupts data, crashes, or is undefined, "
            "mxref does the right thing instead. These are all the differences of that kind.</p>"
        )
        vectors = top.child("vectors", "Vectors", "every test, by chapter and clause")
        vectors.html(vector_view.LEGEND)
        for chapter in spec.chapters:
            matrix.section(chapter.name, chapter.title)
            rows = [self._matrix_row(clause) for clause in chapter.clauses]
            matrix.html(table(["Clause", "Code", "Tests"], rows, "matrix"))
            if chapter.errata:
                errata.section(chapter.name, chapter.title)
                errata.html("".join(map(self._erratum, chapter.errata)))
            page = vectors.child(f"vectors-{chapter.name}", f"Vectors: {chapter.title}")
            for clause in chapter.clauses:
                self._write_vectors(page, clause)
            self._write_further_reading(chapter)

    def _code_links(self, clause: str) -> str:
        links = [
            f'<a class="code" href="{each.address}">{each.name} <i>{each.file.name}</i></a>'
            for each in self._code.get(clause, ())
        ]
        return " ".join(links) or "none"

    def vector_link(self, name: str) -> str:
        """Leads from a clause or an erratum to its vectors."""
        vectors = self._vectors[name]
        if name in self._site.spec.clauses:
            return link(f"vectors-{label(name)}.html", counted(len(vectors), "vector"))
        links = [link(f"vectors-{label(v.clauses[0])}.html#{v.id}", v.id) for v in vectors[:3]]
        more = f" and {len(vectors) - 3} more" if len(vectors) > 3 else ""
        return " ".join(links) + more or "none"

    def _matrix_row(self, clause: Clause) -> list[str]:
        name = f"{clause.number} {self._site.cite(clause.id)}<br>{_words(clause.title)}"
        return [name, self._code_links(clause.id), self.vector_link(clause.id)]

    def _erratum(self, erratum: Erratum) -> str:
        return (
            f'<h3 id="{erratum.id}">{_words(erratum.title)}</h3>{self._statements[erratum.id]}'
            f'<p class="trace"><b>Erratum</b> {self._site.cite(erratum.id)} '
            f"<b>Tests</b> {self.vector_link(erratum.id)}</p>"
        )

    def _write_vectors(self, parent: Page, clause: Clause) -> None:
        page = parent.child(f"vectors-{label(clause.id)}", f"{clause.id} vectors", clause.title)
        vectors = sorted(self._vectors[clause.id], key=lambda each: each.clauses[0] != clause.id)
        page.html(
            f'<div class="statement"><p><b>{clause.number} {self._site.cite(clause.id)}: '
            f"{_words(clause.title)}</b></p>{self._statements[clause.id]}</div>"
            f'<p class="trace"><b>Code</b> {self._code_links(clause.id)} '
            f"<b>Notation</b> {link('vectors.html', 'how to read a vector')}</p>"
            + "".join(vector_view.card(self._site, each) for each in vectors)
        )

    def _write_further_reading(self, chapter: Chapter) -> None:
        """The box that `\\chapter{NAME}` puts in a tutorial."""
        passages = [each for clause in chapter.clauses for each in self._code.get(clause.id, ())]
        files = dict.fromkeys(link(each.page, each.file.name, "code") for each in passages)
        links = [
            link(f"spec-{chapter.name}.html", f"chapter {chapter.number}"),
            link(f"matrix.html#matrix_{chapter.name}", "clauses and vectors"),
        ]
        if chapter.errata:
            links.append(link(f"errata.html#errata_{chapter.name}", "errata"))
        self._site.write_fragment(
            f"chapter-{chapter.name}.html",
            f'<div class="statement"><p class="trace"><b>Spec</b> {" ".join(links)}</p>'
            f'<p class="trace"><b>Source</b> {" ".join(files)}</p></div>',
        )


def _words(title: str) -> str:
    return escape(title.replace("`", ""))
