"""Chapter 6: from one line of text to its fields, and from a field to its number."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from .errors import Refusal
from .ndarray import INTEGER_RANGES

MAX_FIELD_BYTES = 1024
BOM = b"\xef\xbb\xbf"
BLANKS = b" \t"

_VALUE = re.compile(
    rb"[^a-z\xc3-\xe1\xe3-\xee\xf0-\xff]*[0-9].*|-|#.*[!?]"
    rb"|[+-]?(nan|nan\(ind\)|inf|infinity|na|<na>|n/a|#n/a|#nv|\\n|null|none|true|false|[.?])",
    re.I | re.S,
)
_PIXEL = re.compile(rb"[1-9][0-9]*x[0-9]+")
_NON_FINITE = re.compile(rb"[+-]?(nan|inf|infinity)", re.I)
_NUMBER = re.compile(rb"([+-]?)(?=[.,]?[0-9])([0-9]*)(?:([.,])([0-9]*))?(?:[eE]([+-]?[0-9]+))?")
_GROUPED = re.compile(rb"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_MARKS = {"point": b".", "comma": b","}

# Bits of precision, and the powers of two of the smallest subnormal and of infinity.
_FORMATS = {"float32": (24, -149, 128), "float64": (53, -1074, 1024)}

# No field has so many digits that a larger exponent, of either sign, could change its value.
_EXPONENT_BOUND = 2 * MAX_FIELD_BYTES


def separator_of(text: bytes, mark: str | None) -> bytes:
    """The list in CSV-FIELDS. Either of BLANKS separates when nothing else does."""
    applies = {
        b";": True,
        b"|": True,
        b"\t": b"\t," not in text and b",\t" not in text,
        b",": mark != "comma" or b'",' in text or b',"' in text,
    }
    return next((byte for byte in applies if byte in text and applies[byte]), BLANKS)


def unquoted(field: bytes) -> bytes:
    field = field.strip(BLANKS)
    quoted = len(field) >= 2 and field.startswith(b'"') and field.endswith(b'"')
    return field[1:-1].strip(BLANKS) if quoted else field


def fields_of(text: bytes, separator: bytes) -> list[bytes]:
    """CSV-FIELDS, without the empty fields at the end that CSV-ROW drops."""
    run = b"+" if separator == BLANKS else b""
    fields, start = [], 0
    for gap in re.finditer(b"[" + separator + b"]" + run, text):
        if text.count(b'"', start, gap.start()) % 2 == 0:
            fields.append(unquoted(text[start : gap.start()]))
            start = gap.end()
    fields.append(unquoted(text[start:]))
    while fields and not fields[-1]:
        fields.pop()
    return fields


def nearest(exact: Fraction, dtype: str) -> float:
    """The float nearest to a number; `round` sends a tie to the even neighbour."""
    precision, smallest, infinite = _FORMATS[dtype]
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    if abs(exact) >= Fraction(2) ** exponent:
        exponent += 1
    unit = Fraction(2) ** max(exponent - precision, smallest)
    rounded = round(exact / unit) * unit
    if abs(rounded) >= 2**infinite:
        raise Refusal("out_of_range", f"a number is too large for {dtype}")
    return float(rounded)


def whole(exact: Fraction, dtype: str) -> int:
    if math.trunc(exact) not in INTEGER_RANGES[dtype]:
        raise Refusal("out_of_range", f"a number does not fit {dtype}")
    if exact.denominator != 1:
        raise Refusal("syntax", f"a number for {dtype} has a fraction")
    return exact.numerator


@dataclass(frozen=True)
class Line:
    """A line's fields, and what decides how they are read. An empty line (CSV-EMPTY) has none."""

    text: bytes
    fields: list[bytes]
    separator: bytes
    mark: str | None

    def is_caption(self, width: int | None) -> bool:
        """CSV-CAPTION. With no width, a doubtful line is one too."""
        prose = self.separator == BLANKS and len(self.fields) != width
        examined = self.fields[:1] if prose else self.fields
        if len(self.fields) > 1:
            examined = [field for field in examined if not _PIXEL.fullmatch(field)]
        wordy = self.text.startswith(b"# ") or not any(map(_VALUE.fullmatch, examined))
        return wordy and bool(self.fields) and b"\0" not in self.text

    @cached_property
    def may_group(self) -> bool:
        """Whether CSV-DECIMAL-MARK doubts the marks of this line."""
        return self.separator == b";" or any(b"," in field for field in self.fields)

    def exact(self, field: bytes) -> Fraction:
        """The grammar of CSV-NUMBER, with CSV-DECIMAL-MARK."""
        if not (match := _NUMBER.fullmatch(field)):
            raise Refusal("syntax", f"{field!r} is not a number")
        sign, digits, mark, decimals, exponent = match.groups(b"")
        if self.mark and mark and mark != _MARKS[self.mark]:
            raise Refusal("syntax", f"the decimal mark of {field!r} is not a {self.mark}")
        if not self.mark and _GROUPED.fullmatch(field) and self.may_group:
            raise Refusal("syntax", f"{field!r} is ambiguous: set the decimal mark")
        power = max(-_EXPONENT_BOUND, min(int(exponent or 0), _EXPONENT_BOUND)) - len(decimals)
        return int(sign + digits + decimals) * Fraction(10) ** power

    def number(self, field: bytes, dtype: str) -> float:
        """CSV-NUMBER."""
        if len(field) > MAX_FIELD_BYTES:
            raise Refusal("out_of_range", f"a field is longer than {MAX_FIELD_BYTES} bytes")
        if dtype in INTEGER_RANGES:
            return whole(self.exact(field), dtype)
        return float(field) if _NON_FINITE.fullmatch(field) else nearest(self.exact(field), dtype)

    def label(self, field: bytes, dtype: str) -> float:
        """A number that CSV-LABELS will not let rounding merge with another."""
        value = self.number(field, dtype)
        wide = self.number(field, "float64") if dtype == "float32" else value
        if abs(wide) > 2**24 and wide != value:
            raise Refusal("out_of_range", f"float32 cannot hold the label {field!r}")
        return value


def parse_line(record: bytes, mark: str | None, first_separator: bytes = b"") -> Line:
    text = record.removeprefix(BOM).lstrip(b" ").rstrip(BLANKS)
    separator = separator_of(text, None if first_separator == b"," else mark)
    return Line(text, fields_of(text, separator), separator, mark)
