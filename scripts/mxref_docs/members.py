"""Puts each upstream class's table of members, from docs/upstream.md, on that class's page."""

import re
from dataclasses import dataclass

from . import markdown
from .evidence import Evidence
from .pages import Site, label, table

# The Doxygen group whose tutorial shows a class's table, with `\members{GROUP}`.
_GROUPS = {
    "Shape": "shape",
    "StaticArray": "static_array",
    "DataBatch": "data_batch",
    "InputSplitShuffle": "shuffle",
    "PoolingLayerDataset": "pooling",
    "RecordIOReader": "recordio",
}
_ROW = re.compile(r"^\| (.+) \| (.+) \| ([A-Z][A-Z, -]+) \|$", re.MULTILINE)
_MEMBER = re.compile(r"`((?:\w+::)*[A-Za-z]\w+)[(<`]")


@dataclass(frozen=True)
class Places:
    """Where the names that people know from upstream are explained."""

    classes: dict[str, str]
    members: dict[str, str]


def write(site: Site, evidence: Evidence) -> Places:
    """Saves each table, with an anchor on every row and the vectors of every clause."""
    places = Places({}, {})
    text = (site.root / "docs/upstream.md").read_text(encoding="utf-8")
    for section in text.split("\n## ")[1:]:
        qualified = section.split()[0]
        name = qualified.rpartition("::")[2]
        page = f"group__{_GROUPS[name].replace('_', '__')}.html"
        places.classes.update({name: page, qualified: page})
        rows = []
        for number, (upstream, in_c, clauses) in enumerate(_ROW.findall(section)):
            anchor = f"member-{number}-{label(upstream)}"
            for member in _MEMBER.findall(upstream):
                for spelling in (member, member.rpartition("::")[2]):
                    places.members.setdefault(spelling, f"{page}#{anchor}")
            ids = clauses.split(", ")
            rows.append(
                [
                    f'<a class="anchor" id="{anchor}"></a>{_cell(site, upstream)}',
                    _cell(site, in_c),
                    "<br>".join(map(site.cite, ids)),
                    "<br>".join(map(evidence.vector_link, ids)),
                ]
            )
        headings = ["Upstream", "In C", "Clause", "Tests"]
        site.write_fragment(f"members-{_GROUPS[name]}.html", table(headings, rows, "members"))
    return places


def _cell(site: Site, text: str) -> str:
    html = markdown.render(site, markdown.parse(text), str)
    return html.strip().removeprefix("<p>").removesuffix("</p>")
