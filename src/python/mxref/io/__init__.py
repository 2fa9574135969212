"""Stands in for `mxnet.io`: iterators over batches, with MXNet's parameters and attributes."""

from ._arrays import NDArrayIter
from ._base import DataBatch, DataDesc, DataIter

__all__ = [
    "DataBatch",
    "DataDesc",
    "DataIter",
    "NDArrayIter",
]
