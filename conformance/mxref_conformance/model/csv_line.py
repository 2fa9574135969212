"""The CSV chapter: from one line of text to its fields, and from a field to its number."""

import math
import re
from fractions import Fraction

from .errors import Refusal
from .ndarray import INTEGER_RANGES

MAX_FIELD_BYTES = 1024
BOM = b"\xef\xbb\xbf"
BLANKS = b" \t"

NON_FINITE = re.compile(rb"[+-]?(nan|inf|infinity)", re.I)
NUMBER = re.compile(rb"([+-]?)(?=[.,]?[0-9])([0-9]*)(?:([.,])([0-9]*))?(?:[eE]([+-]?[0-9]+))?")
UNCLEAR = re.compile(rb"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")

# Bits of precision, and the powers of two of the smallest subnormal and of infinity.
_FORMATS = {"float32": (24, -149, 128), "float64": (53, -1074, 1024)}

# No field has so many digits that a larger exponent, of either sign, could change its value.
_EXPONENT_BOUND = 2 * MAX_FIELD_BYTES


def without_bom(line: bytes) -> bytes:
    return line.removeprefix(BOM)


def unquoted(field: bytes) -> bytes:
    field = field.strip(BLANKS)
    quoted = len(field) >= 2 and field.startswith(b'"') and field.endswith(b'"')
    return field[1:-1].strip(BLANKS) if quoted else field


def fields_of(text: bytes, separator: bytes) -> list[bytes]:
    """CSV-FIELDS."""
    if separator == b" ":
        text = text.strip(BLANKS)
    fields, start = [], 0
    for gap in re.finditer(rb"[ \t]+" if separator == b" " else re.escape(separator), text):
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


def exact(field: bytes, file_mark: bytes | None) -> Fraction:
    """The grammar of CSV-NUMBER. A file with no mark takes either, but no unclear number."""
    if not (match := NUMBER.fullmatch(field)):
        raise Refusal("syntax", f"{field!r} is not a number")
    sign, digits, mark, decimals, exponent = match.groups(b"")
    if file_mark and mark and mark != file_mark:
        raise Refusal("syntax", f"the decimal mark of {field!r} is not {file_mark!r}")
    if not file_mark and UNCLEAR.fullmatch(field):
        raise Refusal("syntax", f"{field!r} is unclear: set the decimal mark")
    power = max(-_EXPONENT_BOUND, min(int(exponent or 0), _EXPONENT_BOUND)) - len(decimals)
    return int(sign + digits + decimals) * Fraction(10) ** power


def number(field: bytes, dtype: str, mark: bytes | None) -> float:
    """CSV-NUMBER."""
    if len(field) > MAX_FIELD_BYTES:
        raise Refusal("out_of_range", f"a field is longer than {MAX_FIELD_BYTES} bytes")
    if dtype in INTEGER_RANGES:
        return whole(exact(field, mark), dtype)
    return float(field) if NON_FINITE.fullmatch(field) else nearest(exact(field, mark), dtype)


def label(field: bytes, dtype: str, mark: bytes | None) -> float:
    """A number that CSV-LABELS will not let rounding merge with another."""
    value = number(field, dtype, mark)
    wide = number(field, "float64", mark) if dtype == "float32" else value
    if abs(wide) > 2**24 and wide != value:
        raise Refusal("out_of_range", f"float32 cannot hold the label {field!r}")
    return value
