"""The page on limits has a row for each macro that sets one, with its value."""

import re

from stated import LIMITS

MACRO = re.compile(r"(?m)^#define ([A-Z_]+_MAX_[A-Z_]+) +(.*)")


def value_of(expansion):
    if shifted := re.fullmatch(r"\(UINT64_C\(1\) << (\d+)\)", expansion):
        return 1 << int(shifted[1])
    return int(expansion.removesuffix("u"), 0)


def test_the_page_and_the_macros_agree(source_dir):
    folders = ["include/mxref", "src/cli", "conformance/driver"]
    headers = [path for folder in folders for path in (source_dir / folder).glob("*.h")]
    text = "".join(path.read_text(encoding="utf-8") for path in headers)
    assert {name: value_of(expansion) for name, expansion in MACRO.findall(text)} == LIMITS
