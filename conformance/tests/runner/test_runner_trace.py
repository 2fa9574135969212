"""The traceability check finds each kind of broken link."""

import pytest
from runner_harness import case

from mxref_conformance import trace
from mxref_conformance.spec import load_spec
from mxref_conformance.vectors import Vector

CHAPTER = """# 1. Thing
## Clauses
### 1.1 A-ONE: The first
Its text.
#### Still its text
## Errata
### E-SLIP: A slip
- **Clause:** A-ONE
"""
CODE = r"/** \meets{A-ONE} */"
GOOD = case("a", clauses=["A-ONE"], errata=["E-SLIP"])


def gaps(folder, chapter=CHAPTER, code=CODE, cases=(GOOD,)):
    (folder / "thing.md").write_text(chapter)
    (folder / "thing.c").write_text(code)
    vectors = [Vector.from_case(each) for each in cases]
    return trace.gaps(load_spec(folder), vectors, trace.cited_in_code([folder]))


def test_a_whole_suite_has_no_gap(tmp_path):
    assert gaps(tmp_path) == []
    assert load_spec(tmp_path).clauses["A-ONE"].text == "Its text.\n#### Still its text"


@pytest.mark.parametrize(
    ("change", "gap"),
    [
        ({"code": ""}, "no code meets A-ONE"),
        ({"code": CODE + r"\meets{A-TWO}"}, "meets unknown A-TWO"),
        ({"cases": []}, "no vector cites A-ONE"),
        ({"cases": [GOOD | {"errata": []}]}, "no vector cites E-SLIP"),
        ({"cases": [GOOD, case("b", clauses=[])]}, "sample/b cites no clause"),
        ({"cases": [GOOD | {"clauses": ["A-ONE", "A-TWO"]}]}, "cites unknown A-TWO"),
        ({"cases": [GOOD | {"errata": ["E-SLIP", "E-NONE"]}]}, "cites unknown E-NONE"),
        ({"cases": [GOOD, GOOD]}, "sample/a is used 2 times"),
        ({"chapter": CHAPTER + "### 1.2 A-ONE: Again\n"}, "A-ONE is used 2 times"),
        ({"chapter": CHAPTER + "### 1.1 A-TWO: Again\n"}, "1.1 is used 2 times"),
        ({"chapter": CHAPTER + "### E-SLIP: Again\n"}, "E-SLIP is used 2 times"),
    ],
)
def test_each_gap_is_found(tmp_path, change, gap):
    assert gap in "\n".join(gaps(tmp_path, **change))
