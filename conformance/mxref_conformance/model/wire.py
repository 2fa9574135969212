"""The protocol's values, and the shape of an operation."""

import math
import struct
from collections.abc import Callable
from typing import Any

from .errors import Refusal

Json = dict[str, Any]

Handler = Callable[[Json, Json], None]
"""Takes the args, and fills the result as it goes, so that a refusal can keep it as `partial`."""


def float32(value: float) -> float:
    """Rounds to the nearest float32, which may be an infinity."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def float_to_json(value: float) -> float | str:
    """JSON has no NaN or infinity, so they travel as words; `float` reads them back."""
    return value if math.isfinite(value) else str(value)


def run_steps(scenario: object, args: Json, result: Json) -> None:
    """Runs each `[name, operands...]` in `steps` as a call of the scenario's method `name`."""
    result["results"] = []
    for name, *operands in args["steps"]:
        result["results"].append(getattr(scenario, name)(*operands))


def one_of(word: str, *known: str) -> str:
    """The word, if it is one of those that its argument takes."""
    if word not in known:
        raise Refusal("invalid_argument", f"{word} is not one of {', '.join(known)}")
    return word
