"""What splits and loaders have in common: they are read in epochs, and can resume in one."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from ._calls import CData
from ._native import ffi, lib
from ._resource import Resource, exclusive
from .errors import InvalidArgumentError

_Item = TypeVar("_Item")


def state_of(position: CData, *, finished: bool, skip: int = 0) -> dict[str, Any]:
    """Spells an `mxr_position *` in values that JSON and `torch.load(weights_only=True)` take.

    `skip` counts the items that were delivered after the position.
    """
    return {"position": ffi.buffer(position)[:].hex(), "skip": skip, "finished": finished}


def position_in(state: Mapping[str, Any]) -> CData:
    """Gives the `mxr_position *` of a state, or refuses what `state_of` cannot have made."""
    try:
        raw = bytes.fromhex(state["position"])
        is_sound = state["skip"] in range(1 << 16) and state["finished"] in (False, True)
    except (KeyError, TypeError, ValueError):
        is_sound = False
    if not is_sound or len(raw) != lib.MXR_POSITION_SIZE:
        raise InvalidArgumentError("this is not the result of a state_dict()")
    return ffi.new("mxr_position *", [raw])


class _Loop(Iterator[_Item]):
    """One loop over a reader, which threads may share. Once it has ended, it stays at its end."""

    def __init__(self, reader: "Epochs[_Item]", restarts: bool) -> None:
        self._reader, self._restarts, self._has_ended = reader, restarts, False

    def __next__(self) -> _Item:
        reader = self._reader
        with reader._lock:
            item = None if self._has_ended else next(reader, None)
            if item is None and self._restarts:
                reader.before_first()
                reader._was_looped, item = True, next(reader, None)
            self._restarts, self._has_ended = False, item is None
        if item is None:
            raise StopIteration
        return item


class Epochs(Resource, Generic[_Item]):
    """Is read in epochs: a loop goes on where the last stopped, or starts the next epoch.

    A loop is an object of its own, and stays at its end. If it were the reader itself, then
    `islice(loop, 10)`, which calls `iter` again, would never run dry.
    """

    _finished = False
    """Whether the end of this epoch has been reported."""
    _was_looped = False
    """Whether a loop has begun in this epoch.

    `zip`, or a `break`, can take the last item and never ask for the end. So a later loop that
    finds nothing left starts the next epoch too. The first loop after a checkpoint does not: it
    stands for the loop that was interrupted.
    """

    def __next__(self) -> _Item:
        raise NotImplementedError

    def before_first(self) -> None:
        """Starts the next epoch, at any time. If the input is shuffled, it gets a new order."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[_Item]:
        with self._lock:
            if self._finished:
                self.before_first()
            loop = self._loop(restarts=self._was_looped)
            self._was_looped = True
        return loop

    def _loop(self, *, restarts: bool) -> Iterator[_Item]:
        """Makes a loop. With `restarts`, it starts the next epoch if it finds nothing left."""
        return _Loop(self, restarts)

    def _save(self, position: CData) -> int:
        """Fills an `mxr_position *`, and gives the number of items delivered since."""
        raise NotImplementedError

    def _restore(self, position: CData, skip: int) -> None:
        raise NotImplementedError

    @exclusive
    def state_dict(self) -> dict[str, Any]:
        """Gives the place in the epoch, and the epoch, as a few plain values for a checkpoint."""
        position = ffi.new("mxr_position *")
        return state_of(position, skip=self._save(position), finished=self._finished)

    @exclusive
    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a `state_dict` of a reader with the same input, part, seed and options."""
        self._restore(position_in(state), state["skip"])
        self._finished, self._was_looped = state["finished"], False
