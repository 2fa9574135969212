"""Chapter 8, content: what kind of data a pack holds."""

import math
from collections.abc import Sequence

from . import image, index
from .errors import Refusal
from .image import Image
from .pack_scan import Pack
from .wire import Handler, Json

VOTERS = 100
_PICTURES = (b"\xff\xd8\xff", b"\x89PNG")


def header_of(record: bytes) -> Image | None:
    try:
        return image.unpack(record)
    except Refusal:
        return None


def has_headers(records: Sequence[bytes]) -> bool:
    """PACK-LAYOUT."""
    voters = records[:VOTERS]
    headed = [
        (record, header)
        for record in voters
        if (header := header_of(record)) and not 0 < abs(header.labels[0]) < 2**-126
    ]
    return 2 * len(headed) > len(voters) and any(
        any(record[:24]) or header.payload.startswith(_PICTURES) for record, header in headed
    )


def is_range(header: Image) -> bool:
    return header.flag == 2 and not header.payload


def slack(label: int) -> int:
    return label // 2**24


def metadata_keys(pack: Pack, records: Sequence[bytes]) -> range | None:
    """PACK-FACES: the metadata keys other than 0, or None if this is no face set."""

    def ranges_at(key: int) -> list[Image] | None:
        """The range record of a key, if it is one, or None if the lookup fails."""
        try:
            header = header_of(index.lookup(pack.data, pack.offset_of, key, pack.join))
        except Refusal:
            return None
        return [header] if header and is_range(header) else []

    ranges = [header for header in map(header_of, records) if header and is_range(header)]
    roots = ranges_at(0) if pack.indexed else [header for header in ranges if header.id == 0]
    if not roots or not all(label.is_integer() for label in roots[0].labels):
        return None
    a, b = map(int, roots[0].labels)
    if not 2 <= a <= b <= 2**31:
        return None
    near = range(a - slack(a), a + slack(a) + 1)
    if pack.indexed:
        first = next((key for key in near if ranges_at(key) != []), 0)
    else:
        first = min((header.id for header in ranges if header.id), default=a if a == b else 0)
    if first not in near or (pack.indexed and not {first - 1, first} & pack.offset_of.keys()):
        return None
    return range(first, b + slack(b))


def layout_of(pack: Pack) -> tuple[str, range | None]:
    pieces = Pack(pack.data, None, pack.join).pieces
    records = [piece.record for piece in pieces if piece.record is not None]
    if not has_headers(records):
        return "plain", None
    keys = metadata_keys(pack, records)
    return "image" if keys is None else "insightface", keys


def role_of(header: Image | None, key: int | None, metadata: range | None) -> str:
    """The table of PACK-CONTENT: `sample`, `metadata`, or the cause of a finding."""
    if header is None:
        return "no_header"
    key = header.id if key is None else key
    if metadata is not None and is_range(header) and (key == 0 or key in metadata):
        return "metadata"
    return "sample" if header.payload else "no_image"


def count_classes(samples: Sequence[Image], layout: str) -> str | None:
    firsts = {sample.labels[0] for sample in samples}
    named = all(label.is_integer() and 0 <= label < 2**28 for label in firsts)
    single = layout == "insightface" or all(len(sample.labels) == 1 for sample in samples)
    return str(len(firsts)) if samples and named and single else None


def _open(args: Json) -> Pack:
    entries = index.parse(bytes.fromhex(args["index"])) if "index" in args else None
    return Pack(bytes.fromhex(args["bytes"]), entries, args.get("join", "dmlc"))


def _scan(args: Json, result: Json) -> None:
    pack = _open(args)
    result.update(records=[], offsets=[], keys=[], findings=pack.findings({}))
    for offset, _, key, record, _ in pack.pieces:
        if record is not None:
            result["records"].append(record.hex())
            result["offsets"].append(str(offset))
            result["keys"].append(None if key is None else str(key))


def _layout(args: Json, result: Json) -> None:
    result["layout"], keys = layout_of(_open(args))
    result["metadata_keys"] = None if keys is None else [str(keys.start), str(keys.stop)]


def _survey(args: Json, result: Json) -> None:
    pack = _open(args)
    layout, metadata = layout_of(pack)
    roles: list[str] = []
    samples: list[Image] = []
    causes: dict[int, list[str]] = {}
    for offset, _, key, record, _ in pack.pieces:
        if record is None:
            continue
        header = None if layout == "plain" else header_of(record)
        roles.append(role := "sample" if layout == "plain" else role_of(header, key, metadata))
        causes[offset] = [] if role in ("sample", "metadata") else [role]
        if header and role == "sample":
            samples.append(header)
        if header and any(2**24 < abs(label) < math.inf for label in header.labels):
            causes[offset].append("large_label")
    result.update(
        layout=layout,
        records=str(len(roles)),
        samples=str(roles.count("sample")),
        metadata=str(roles.count("metadata")),
        classes=count_classes(samples, layout),
        findings=pack.findings(causes),
    )
    sizes = [len(piece.record) for piece in pack.pieces if piece.record is not None]
    widths = [len(sample.labels) for sample in samples]
    figures = {
        "record_bytes": sum(sizes),
        "min_size": min(sizes, default=0),
        "max_size": max(sizes, default=0),
        "lost_bytes": sum(
            end - start for start, end, _, record, _ in pack.pieces if record is None
        ),
        "num_findings": len(result["findings"]),
        "min_labels": min(widths, default=0),
        "max_labels": max(widths, default=0),
        "max_class": int(max(sample.labels[0] for sample in samples)) if result["classes"] else 0,
    }
    result.update({name: str(figure) for name, figure in figures.items()})


OPS: dict[str, Handler] = {"pack.scan": _scan, "pack.layout": _layout, "pack.survey": _survey}
