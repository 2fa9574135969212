"""The two profiles: which vectors an implementation is held to, and how strictly.

`strict` is the whole spec. `upstream` is what upstream defines and gets right, so that the
originals, and a faithful port of them, can conform.
"""

from collections.abc import Iterable

from .classes import TOOLS, class_of
from .protocol import STRICTER_FEATURES, UsageError
from .vectors import Vector

STRICT, UPSTREAM = PROFILES = ("strict", "upstream")

OWN_FEATURES = STRICTER_FEATURES | {"limits", "where", "wide-sum", "label-columns"}
"""Features that mxref added to upstream's classes."""


def in_profile(vectors: Iterable[Vector], profile: str) -> list[Vector]:
    """The vectors to which the profile holds an implementation."""
    if profile not in PROFILES:
        raise UsageError(f"no such profile: {profile}; there are {' and '.join(PROFILES)}")
    return [vector for vector in vectors if profile == STRICT or _upstream_gets_right(vector)]


def features_in_force(claimed: frozenset[str], profile: str) -> frozenset[str]:
    """The claims that decide how a reply is compared. Error codes and messages are mxref's own."""
    return claimed if profile == STRICT else claimed - OWN_FEATURES


def _upstream_gets_right(vector: Vector) -> bool:
    ours = class_of(vector) == TOOLS or OWN_FEATURES.intersection(vector.needs)
    return not (vector.errata or vector.upstream or ours)
