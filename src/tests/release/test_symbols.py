"""The list of exported symbols is the headers'. `make installcheck` holds the library to it."""

import re


def test_the_list_has_exactly_the_public_functions(source_dir):
    text = "".join(path.read_text("utf-8") for path in source_dir.glob("include/mxref/*.h"))
    declared = re.findall(r"(?m)^MXR_API [^(;]*?(\w+)\(", text)
    lists = [path.read_text().split() for path in source_dir.glob("src/libmxref*.symbols")]
    assert all(names == sorted(names) for names in lists)
    assert sorted(name for names in lists for name in names) == sorted(declared)
    assert all(name.startswith("mxr_") for name in declared)
