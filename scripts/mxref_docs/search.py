"""Completes Doxygen's search, which knows only C names and the titles of pages."""

import re
from pathlib import Path

from .members import Places
from .pages import Site

# The frame of search results calls into its page, which a browser forbids between local files.
# Messages are allowed, and docs/site/header.html acts on them.
_MENDS = {
    "parent.searchBox.CloseResultsWindow()": 'parent.postMessage("close search", "*")',
    'parent.document.getElementById("MSearchField").focus()': (
        'parent.postMessage("focus search", "*")'
    ),
}
# A function is listed for its declaration and for its definition, and so takes a second click.
_LISTED_TWICE = re.compile(r"\[('[^']*'),1,'[^']*'\],\[\1,1,'[^']*'\]")
_INITIALS = re.compile(r'0: "([^"]*)"')


def complete(site: Site, upstream: Places, html: Path) -> None:
    """Puts first the names that people arrive with: upstream's, and the ids in a report.

    Each new entry goes to the top of its list. Longer names are added earlier, so that a name which
    is typed in full comes before those that only start with it.
    """
    folder = html / "search"
    _mend(folder)
    addresses = {name: site.address_of(name) for name in [*site.spec.clauses, *site.spec.errata]}
    addresses |= upstream.members | upstream.classes
    for name in sorted(addresses, key=len, reverse=True):
        _add(folder, name, addresses[name])


def _add(folder: Path, name: str, address: str) -> None:
    """Doxygen keeps a script for each initial, with a list that has one entry a line."""
    initials = _INITIALS.findall((folder / "searchdata.js").read_text(encoding="utf-8"))[0]
    script = folder / f"all_{initials.index(name[0].lower()):x}.js"
    lines = script.read_text(encoding="utf-8").splitlines()
    entries = [line.rstrip(",") for line in lines[2:-1]]
    # What a query is compared with.
    key = re.sub(r"[^a-z0-9]", lambda sign: f"_{ord(sign[0]):02x}", name.lower())
    entry = f"  ['{key}_{len(entries)}',['{name}',['../{address}',1,'']]]"
    listed = ",\n".join([entry, *entries])
    script.write_text(f"var searchData=\n[\n{listed}\n];\n", encoding="utf-8")


def _mend(folder: Path) -> None:
    for script in folder.glob("*.js"):
        text = _LISTED_TWICE.sub(r"[\1,1,'']", script.read_text(encoding="utf-8"))
        for call, message in _MENDS.items():
            text = text.replace(call, message)
        script.write_text(text, encoding="utf-8")
