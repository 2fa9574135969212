"""Chapter 7: TensorShape."""

import math
from collections.abc import Sequence

from . import shape
from .errors import Refusal
from .wire import Handler, Json, run_steps

AXES = 6


def _with_ones(dims: Sequence[int]) -> list[int]:
    return [*dims, *[1] * (AXES - len(dims))]


def _check_end(end: int) -> None:
    if end > AXES:
        raise Refusal("out_of_range", f"a tensor has only {AXES} extents")


class TensorShape:
    """Six extents, fastest first. Each step of `tensor.run` is the method of its name."""

    def __init__(self, dims: Sequence[int]) -> None:
        _check_end(len(dims))
        # Six zeros that were given have rank 6, so emptiness cannot be read off the extents.
        self._held = _with_ones(dims) if dims else []

    def extents(self) -> list[int]:
        return list(self._held) or [0] * AXES

    def rank(self) -> int:
        counted = (axis + 1 for axis, n in enumerate(self._held) if n != 1 or axis == 0)
        return max(counted, default=0)

    def dims(self) -> list[int]:
        return self._held[: self.rank()]

    def size(self) -> str:
        return str(shape.size(self.extents()))

    def text(self) -> str:
        return "x".join(map(str, self.dims()))

    def equals(self, dims: Sequence[int]) -> bool:
        return self.dims() == TensorShape(dims).dims()

    def set(self, axis: int, value: int) -> None:
        _check_end(axis + 1)
        extents = _with_ones(self._held)
        extents[axis] = value
        self._held = extents if value else []

    def collapse(self, count: int, first: int) -> None:
        _check_end(first + count)
        if count and self._held:
            product = math.prod(self._held[first : first + count])
            if product >= 2**32:
                raise Refusal("overflow", "the merged extent is past 2^32 - 1")
            self._held = _with_ones([*self._held[:first], product, *self._held[first + count :]])

    def remove(self, axis: int) -> None:
        _check_end(axis + 1)
        if self._held:
            self._held = [*self._held[:axis], *self._held[axis + 1 :], 1]


def _run(args: Json, result: Json) -> None:
    run_steps(TensorShape(args["dims"]), args, result)


OPS: dict[str, Handler] = {"tensor.run": _run}
