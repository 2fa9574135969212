"""Chapter 3, the index: the keys and offsets that are kept beside a RecordIO file."""

import codecs
import re
from decimal import Decimal

from . import image, recordio
from .errors import Refusal
from .wire import Handler, Json

Entry = tuple[int, int]
TOKEN = re.compile(rb'[^ \t\v\f,;|"]+')
KEY_AND_OFFSET = (re.compile(rb"[+-]?[0-9]+"), re.compile(rb"\+?[0-9]+"))
INT64 = range(-(2**63), 2**63)


def parse_line(line: bytes, place: str) -> Entry:
    tokens = TOKEN.findall(line)
    numbers: list[int] = []
    for token, form in zip(tokens, KEY_AND_OFFSET, strict=False):
        if not form.fullmatch(token):
            raise Refusal("syntax", f"{place}: {token!r} is not a key or an offset")
        number = int(Decimal(token.decode()))  # int() alone refuses thousands of digits.
        if number not in INT64:
            raise Refusal("out_of_range", f"{place}: {token!r} does not fit in 64 bits")
        numbers.append(number)
    if len(tokens) < 2 or (tokens[2:] and not line.startswith(b"%s\t%s\t" % (*tokens[:2],))):
        raise Refusal("syntax", f"{place}: expected a key and an offset")
    return numbers[0], numbers[1]


def parse(text: bytes) -> list[Entry]:
    """INDEX-PARSE."""
    lines = enumerate(text.removeprefix(codecs.BOM_UTF8).splitlines(), 1)
    return [parse_line(line, f"line {number}") for number, line in lines if TOKEN.search(line)]


def build(data: bytes, key: str, join: str) -> list[Entry]:
    """INDEX-BUILD."""
    entries: list[Entry] = []
    for offset, record in recordio.scan(data, 0, len(data), join):
        entries.append((image.unpack(record).id if key == "id" else len(entries), offset))
        if entries[-1][0] not in INT64:
            raise Refusal("out_of_range", f"the id at offset {offset} is too large for a key")
    if len(dict(entries)) < len(entries):
        raise Refusal("invalid_argument", "two records have the same id")
    return entries


def lookup(data: bytes, offsets: dict[int, int], key: int, join: str) -> bytes:
    """INDEX-LOOKUP."""
    if key not in offsets:
        raise Refusal("not_found", f"the index has no key {key}")
    if offsets[key] >= len(data):
        raise Refusal("corrupt", f"key {key}: offset {offsets[key]} is outside the file")
    try:
        return next(recordio.scan(data, offsets[key], len(data), join))[1]
    except Refusal as fault:
        raise Refusal(fault.code, f"key {key}: {fault.message}") from fault


def columns(entries: list[Entry]) -> dict[str, list[str]]:
    return {
        "keys": [str(key) for key, _ in entries],
        "offsets": [str(offset) for _, offset in entries],
    }


def _parse(args: Json, result: Json) -> None:
    result.update(columns(parse(bytes.fromhex(args["bytes"]))))


def _format(args: Json, result: Json) -> None:
    """INDEX-FORMAT."""
    entries = zip(args["keys"], args["offsets"], strict=True)
    result["bytes"] = b"".join(b"%d\t%d\n" % (int(key), int(at)) for key, at in entries).hex()


def _build(args: Json, result: Json) -> None:
    data = bytes.fromhex(args["bytes"])
    result.update(columns(build(data, args.get("key", "position"), args.get("join", "dmlc"))))


def _lookup(args: Json, result: Json) -> None:
    data = bytes.fromhex(args["bytes"])
    offsets = dict(parse(bytes.fromhex(args["index"])))
    result["records"] = []
    for key in args["keys"]:
        result["records"].append(lookup(data, offsets, int(key), args.get("join", "dmlc")).hex())


OPS: dict[str, Handler] = {
    "index.parse": _parse,
    "index.format": _format,
    "index.build": _build,
    "recordio.lookup": _lookup,
}
