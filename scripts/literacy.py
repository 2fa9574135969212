"""Holds C sources to the house rules that a program can check. Exits with 1 if one is broken.

A file opens with an essay, a function of more than a dozen lines is explained above its
definition, and no two structs share a name. It relies on the layout that clang-format gives.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

LONGEST_UNEXPLAINED = 12

FUNCTION = re.compile(
    r"^(?P<comment>/\*(?:(?!\*/).)*\*/\n)?"
    r"(?P<code>[A-Za-z_][^;={}#/]*?(?P<name>\w+)\((?:[^;{}()]|\([^;{}()]*\))*\) \{\n.*?^\}$)",
    re.MULTILINE | re.DOTALL,
)
STRUCT = re.compile(r"^(?:typedef )?struct (\w+) \{", re.MULTILINE)


def has_prose(comment: str) -> bool:
    """A comment that only cites clauses explains nothing."""
    return bool(re.search(r"\w", re.sub(r"\\meets\{.*?\}|\\file", "", comment)))


def unexplained(source: Path, text: str) -> Iterator[str]:
    """A complaint for each place in one file that lacks its prose."""
    if not text.startswith("/**") or not has_prose(text.partition("*/")[0]):
        yield f"{source}:1: the file does not say what it is for"
    for function in FUNCTION.finditer(text):
        is_long = function["code"].count("\n") >= LONGEST_UNEXPLAINED
        if is_long and not has_prose(function["comment"] or ""):
            line = text.count("\n", 0, function.start("code")) + 1
            yield f"{source}:{line}: {function['name']}() does not say what it is for"


def main() -> int:
    """Checks the files that the arguments name."""
    complaints: list[str] = []
    homes: dict[str, list[str]] = defaultdict(list)
    for source in map(Path, sys.argv[1:]):
        text = source.read_text(encoding="utf-8")
        complaints += unexplained(source, text)
        for name in STRUCT.findall(text):
            homes[name].append(str(source))
    complaints += [f"struct {n} is in {' and '.join(at)}" for n, at in homes.items() if len(at) > 1]
    sys.stderr.writelines(f"{complaint}\n" for complaint in complaints)
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main())
