"""Lets the library call back into Python, and carries an exception past the C in between.

No exception can cross C. So cffi hands it to `_keep`, the callback returns a failure, the library
gives up, and `interruptible` raises the exception again. That includes KeyboardInterrupt, which
Python can raise only while it runs: a callback that does nothing makes a long pass heed Ctrl-C.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ._native import ffi

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")

_this_thread = threading.local()


def _keep(_kind: object, exception: BaseException, _traceback: object) -> None:
    vars(_this_thread).setdefault("exception", exception)


def callback(failure: int | None = None) -> Callable[[_Function], _Function]:
    """Defines a function that build_native.py declares. If it raises, C is given `failure`."""

    def define(function: _Function) -> _Function:
        ffi.def_extern(error=failure, onerror=_keep)(function)
        return function

    return define


def is_interrupted() -> bool:
    """Tells whether a callback has raised, for one that cannot itself stop the library."""
    return "exception" in vars(_this_thread)


def raise_kept() -> None:
    """Raises what a callback of this thread raised, in place of the failure that it caused."""
    if exception := vars(_this_thread).pop("exception", None):
        raise exception from exception.__cause__


def interruptible(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Calls a function during which the library may call back."""
    try:
        return function(*arguments)
    finally:
        raise_kept()
