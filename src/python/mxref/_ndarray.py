"""The array that `mxref.io`, `mxref.image` and `mxref.nd` give."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt


class NDArray(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array with the two methods by which scripts get at an MXNet array's values.

    `array.view(NDArray)` makes one without a copy.
    """

    def asnumpy(self) -> npt.NDArray[Any]:
        """Gives a plain copy, as MXNet does. `torch.from_numpy` needs none."""
        return np.array(self)

    def wait_to_read(self) -> None:
        """Returns at once: the values are always there."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Lets `sum` and its like give a number, where a subclass would get an array of rank 0."""
        return array[()] if array.ndim == 0 else array.view(NDArray)
