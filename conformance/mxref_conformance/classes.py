"""The rows of the scorecard: the five classes, the classes beside them, and mxref's own tools.

A chapter of the spec can cover several classes; the one on DataBatch also defines CSVIter. So a
vector's class is found from the id of its first clause, and not from that clause's chapter.
"""

from .vectors import Vector

_FIVE = {
    "Shape": ("SHAPE-",),
    "StaticArray": ("ARRAY-",),
    "DataBatch": ("BATCH-", "NDARRAY-"),
    "InputSplitShuffle": ("SHUFFLE-",),
    "PoolingLayerDataset": ("DATASET-", "TENSOR-", "POOL-PAD-STRIDE", "POOL-INFO"),
}
_BESIDE = {
    "RecordIO": ("REC-", "INDEX-", "IMAGE-"),
    "InputSplit": ("SPLIT-", "URI-", "TEXT-", "INDEXED-"),
    "CSVIter": ("CSV-",),
    "ImageRecordIter": ("BATCH-IMAGES", "PIXEL-", "ITER-"),
    "PoolingLayer": ("POOL-",),
}
TOOLS = "tools"
"""Salvage, layout, lists and CSV dialects. Upstream has none of them, so they are in no class."""

_PREFIXES = _FIVE | _BESIDE | {TOOLS: ("PACK-", "LIST-")}

FIVE_CLASSES = tuple(_FIVE)
CLASSES = tuple(_PREFIXES)
"""Every name that `class_of` gives, in the order of the scorecard."""


def class_of(vector: Vector) -> str:
    """The class, under upstream's name, with the longest prefix of the vector's first clause."""
    if "csv-dialects" in vector.needs:
        return TOOLS
    clause = vector.clauses[0]
    matches = [(len(p), name) for name in CLASSES for p in _PREFIXES[name] if clause.startswith(p)]
    if not matches:
        raise LookupError(f"the clause {clause} has no class; add its prefix to {__file__}")
    return max(matches)[1]
