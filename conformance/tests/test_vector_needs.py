"""Each pooling vector needs exactly the features whose conditions, in chapter 7, it meets.

One feature too few fails an implementation for something that it never claimed. One too many hides
the vector from an implementation that should run it.
"""

import math

from mxref_conformance.vectors import expand, load_vectors

POOLING_OPS = ("pool.run", "pool.generated", "pool.output_size")


def axis_needs(n, k, s, a, b, ceil):
    """The conditions that are met along one axis, with the names that the chapter gives."""
    met = {
        "uneven-pad": a != b,
        "wide-pad": max(a, b) > k // 2,
        "wide-stride": s > k,
        "large-extents": max(n + a + b, k, s) >= 2**31,
    }
    if s > 0 and (span := n + a + b - k) >= 0:
        last_start = (-(-span // s) if ceil else span // s) * s
        met["last-window"] = last_start >= n + a
        met["overhang"] = last_start < n + a and last_start > span
        met["rounding"] = span % s != 0
    return {name for name, condition in met.items() if condition}


def pooling_needs(vector):
    args = expand(vector.request["args"])
    src, pad, whole = args["src"], args["pad"], args.get("global", False)
    ceil, excluded = args["round"] == "ceil" and not whole, args["exclude_padding"]
    divides = args["type"] != "max" and not whole
    axes = zip([*src, 1, 1], args["size"], args["stride"], pad[::2], pad[1::2], strict=False)
    on_an_axis = set() if whole else {name for axis in axes for name in axis_needs(*axis, ceil)}
    met = dict.fromkeys(on_an_axis - {"rounding"}, True) | {
        args["type"]: args["type"] in ("avg", "l2"),
        "nhwc": args.get("layout") == "nhwc",
        "global": whole,
        "ceil": ceil and (vector.op != "pool.generated" or "rounding" in on_an_axis),
        "unit-window": args["size"] == [1, 1] and not whole,
        "exclude-pad" if excluded else "count-pad": divides and any(pad),
        "overhang": divides and not excluded and "overhang" in on_an_axis,
        "non-finite": any(isinstance(cell, str) for cell in args.get("input", ())),
        "any-tensor": len(src) not in (3, 4) or 0 in src,
        "large-extents": "large-extents" in on_an_axis or math.prod(src) >= 2**31,
        "wide-sum": "POOL-WIDE-SUM" in vector.clauses,
        "pool-checks": "error" in vector.expect,
        "limits": "POOL-LIMITS" in vector.clauses,
    }
    return {name for name, condition in met.items() if condition}


def test_a_pooling_vector_needs_what_its_request_uses():
    vectors = [vector for vector in load_vectors() if vector.op in POOLING_OPS]
    assert {vector.op for vector in vectors} == set(POOLING_OPS)
    wrong = {vector.id: pooling_needs(vector) ^ set(vector.needs) for vector in vectors}
    assert {name: features for name, features in wrong.items() if features} == {}
