"""The races of the C libraries. Each side is a job of a small program, as in records.py."""

import functools
import subprocess
from collections.abc import Iterator
from pathlib import Path

from features_inputs import Inputs, Race


def races(inputs: Inputs, programs: Path) -> Iterator[Race]:
    def tally(program: str, *arguments: object) -> list[bytes]:
        return subprocess.check_output([programs / program, *map(str, arguments)]).split()[1:3]

    def race(feature: str, peer: str, pair: tuple[str, str], *arguments: object) -> Race:
        ours, theirs = (functools.partial(tally, program, *arguments) for program in pair)
        return Race(feature, peer, ours, theirs)

    pack, index, pair = (
        inputs.bulk,
        inputs.bulk.with_suffix(".idx"),
        ("records_mxref", "records_dmlc"),
    )
    for feature, *arguments in [
        ("RecordIO reader", "reader", pack, 0),
        ("RecordIO writer", "writer", inputs.out / "a.rec", len(inputs.records[0])),
        ("Index, read by key", "keys", pack, index),
        ("InputSplit, records", "recordio", pack, 1),
        ("InputSplit, shuffled index", "indexed", pack, index),
        ("InputSplit, lines", "text", inputs.table, 1),
        ("InputSplitShuffle", "recordio", pack, 16),
        ("DataBatch from CSV", "csv", inputs.table, inputs.columns),
    ]:
        yield race(str(feature), "dmlc-core", pair, *arguments)

    pair, is_small = ("classes_mxref", "classes_peers"), inputs.width < 100
    rank, picture = 3 if is_small else 12, next(inputs.tree.rglob("*.jpg"))
    yield race("Shape, copy and size", "`std::vector`", pair, "shape", "", rank)
    yield race("Shape, to text and back", "`std::stringstream`", pair, "text", "", rank)
    yield race("MT19937, shuffle", "`std::shuffle`", pair, "shuffle", "", 64 if is_small else 10**6)
    yield race("DataBatch from arrays", "`memcpy`", pair, "arrays", "", 16 if is_small else 150_000)
    yield race("Pooling", "plain loops", pair, "pool", "", inputs.width)
    yield race("Decoding a JPEG", "libjpeg", pair, "decode", picture, inputs.count // 4)
