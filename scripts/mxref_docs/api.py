"""Lists the public names, and refuses any whose header does not explain it.

Doxygen's own check will not do. It passes over enum values and over a header with no `\\file`, it
accepts a comment in a source in place of the contract, and it cannot tell public from internal.
"""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, parse

from . import DocsError


def public_names(xml: Path) -> dict[str, str]:
    """The address of each public name's entry, given Doxygen's survey of the headers."""
    addresses, faults = {}, []
    for path in sorted(xml.glob("*.xml")):
        for compound in parse(path).findall("compounddef"):
            for name, entry, place in _entries(compound):
                if fault := _fault(entry):
                    faults.append(f"{place.get('file')}:{place.get('line', 1)}: {name} {fault}")
                page, _, anchor = entry.attrib["id"].partition("_1")
                addresses[name] = f"{page}.html" + (f"#{anchor}" if anchor else "")
    if faults:
        raise DocsError("\n".join(dict.fromkeys(faults)))
    return addresses


def _entries(compound: Element) -> Iterator[tuple[str, Element, Element]]:
    """The compound itself and all that it declares, each with its name and its location."""
    name, kind = compound.findtext("compoundname", ""), compound.get("kind")
    scope = f"{name}::" if kind in ("struct", "union") else ""
    if scope or (kind == "file" and name.endswith(".h")):
        yield name, compound, compound.findall("location")[0]
    for member in compound.iter("memberdef"):
        for entry in (member, *member.findall("enumvalue")):
            yield scope + entry.findtext("name", ""), entry, member.findall("location")[0]


def _fault(entry: Element) -> str | None:
    descriptions = entry.findall("briefdescription") + entry.findall("detaileddescription")
    if not any(text.strip() for part in descriptions for text in part.itertext()):
        return "is not documented"
    if entry.tag == "memberdef" and not entry.attrib["id"].startswith(("group", "struct", "union")):
        return "is in no group"
    if entry.get("kind") == "function" and entry.findtext("type/ref") == "mxr_status":
        outcomes = (".//parameterlist[@kind='retval']", ".//simplesect[@kind='return']")
        if all(entry.find(outcome) is None for outcome in outcomes):
            return "does not say which statuses it returns"
    # The first parameter is the object, of which there is often nothing to say.
    described = {name.text for name in entry.iter("parametername")}
    others = [name.text for name in entry.findall("param/declname")[1:]]
    if described and (missing := [name for name in others if name not in described]):
        return f"does not describe its parameter {missing[0]}"
    return None
