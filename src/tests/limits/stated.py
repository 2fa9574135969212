"""The table of docs/limits.md."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/limits.md"
ROW = re.compile(r"(?m)^\| [^|]+ \| (?:2\^(\d+)( - 1)?|([\d,]+)) [^|]*\| `(\w+)` \|")

LIMITS = {
    macro: 2 ** int(power) - bool(less) if power else int(plain.replace(",", ""))
    for power, less, plain, macro in ROW.findall(PAGE.read_text(encoding="utf-8"))
}
