"""The compiled library. Its names come from the C headers when it is built."""

from typing import Any

ffi: Any
lib: Any
