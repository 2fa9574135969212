"""The rules of docs/protocol.md for values, errors, laws and input files."""

from pathlib import Path

import pytest
from runner_harness import case

from mxref_conformance.compare import first_difference
from mxref_conformance.judge import judge
from mxref_conformance.vectors import Vector, expand


@pytest.mark.parametrize(
    ("expected", "actual", "matches"),
    [
        (3, 3.0, True),
        (3.0, 3, True),
        (0.1, 0.10000000149011612, True),
        (0.1, 0.10000001, False),
        (3.4028235e38, 3.4028234663852886e38, True),
        (3.4028235e38, 1e39, False),
        (1.0, 10**400, False),
        (0.0, -0.0, True),
        (0.0, 1e-45, False),
        (4294967295, 4294967296.0, False),
        (16777217, 16777216, False),
        (1, True, False),
        (True, 1, False),
        (0.0, False, False),
        (None, 0, False),
        ("3", 3, False),
        ("nan", "nan", True),
        ("inf", float("inf"), False),
        ("0a", "0A", False),
        ([], {}, False),
        ([1], [1, 2], False),
        ([1, 2], [1], False),
        ({"a": 1}, {"a": 1, "b": 2}, True),
        ({"a": None}, {}, False),
    ],
    ids=lambda value: str(value)[:24],
)
def test_values(expected, actual, matches):
    assert (first_difference(expected, actual, "ok") is None) is matches


@pytest.mark.parametrize(
    ("change", "matches"),
    [
        ({"output": [9e-7, 1000.0009]}, True),
        ({"output": [2e-6, 1000]}, False),
        ({"output": [0, 1000.002]}, False),
        ({"output": ["nan", 1000]}, False),
        ({"dst": [2000001]}, False),
    ],
)
def test_a_tolerance_holds_in_its_field_only(change, matches):
    expected = {"dst": [2000000], "output": [0.0, 1000.0]}
    found = first_difference(expected, expected | change, "ok", {"output": 1e-6})
    assert (found is None) is matches


def test_a_tolerance_of_zero_compares_as_float64():
    assert first_difference({"data": [0.1]}, {"data": [0.1]}, "ok", {"data": 0}) is None
    assert first_difference({"data": [0.1]}, {"data": [0.10000000149011612]}, "ok", {"data": 0})


def test_a_difference_deep_in_a_long_string_is_shown():
    found = first_difference({"b": ["00" * 500 + "aa"]}, {"b": ["00" * 500 + "bb"]}, "ok")
    assert found == 'ok.b[0][984:]: expected "0000000000000000aa", got "0000000000000000bb"'


TRUNCATED = {"error": "truncated", "partial": {"records": ["61"]}, "mentions": ["offset 12"]}


@pytest.mark.parametrize(
    ("change", "features", "passes"),
    [
        ({}, ["error-codes"], True),
        ({"error": "io"}, [], True),
        ({"error": "io"}, ["error-codes"], False),
        ({"error": "oops"}, [], False),
        ({"error": ["io"]}, [], False),
        ({"partial": {"records": []}}, [], False),
        ({"message": "bad"}, ["error-messages"], False),
        ({"message": "a.rec: offset 12"}, ["error-messages"], True),
    ],
)
def test_errors(change, features, passes):
    reply = {"error": "truncated", "partial": {"records": ["61"]}} | change
    vector = Vector.from_case(case("a", expect=TRUNCATED))
    assert (judge(vector, lambda _: reply, features) is None) is passes


@pytest.mark.parametrize(("records", "passes"), [([], True), (["61"], False)])
def test_an_absent_partial_means_nothing_was_delivered(records, passes):
    vector = Vector.from_case(case("a", expect={"error": "io", "partial": {"records": records}}))
    assert (judge(vector, lambda _: {"error": "io"}) is None) is passes


@pytest.mark.parametrize("reply", [{"ok": {"records": ["61"]}}, {"unsupported": "no"}])
def test_only_an_error_is_an_error(reply):
    assert judge(Vector.from_case(case("a", expect={"error": "io"})), lambda _: reply, [])


@pytest.mark.parametrize(
    ("second_epoch", "in_order", "in_any_order"),
    [
        ([["61", "61", "62"], []], True, True),
        ([["62", "61"], ["61"]], False, True),
        ([["61"], ["62"]], False, False),
        ([["61", "62"], ["61", "62"]], False, False),
        ([["61", "61"], [["62"]]], False, False),
    ],
)
def test_cover_laws(second_epoch, in_order, in_any_order):
    def ask(request):
        part = request["args"]["part_index"]
        return {"ok": {"results": [[["61"], ["61", "62"]][part], None, second_epoch[part]]}}

    args = {"num_parts": 2, "steps": [["read"], ["before_first"], ["read"]]}
    for law, holds in (("cover-in-order", in_order), ("cover-in-any-order", in_any_order)):
        vector = Vector.from_case(
            case("a", args, expect={"law": law, "records": ["61", "61", "62"]})
        )
        assert (judge(vector, ask) is None) is holds
        assert "part 0: expected 3 results" in judge(vector, lambda _: {"error": "io"})


@pytest.mark.parametrize(
    ("orders", "holds"),
    [([[1, 0]], True), ([[1, 1]], False), ([[0]], False), ([], False), ([[True, 0]], False)],
)
def test_permutation_law(orders, holds):
    args = {"shuffle_parts": 2, "epochs": 1}
    vector = Vector.from_case(case("a", args, expect={"law": "permutation"}))
    assert (judge(vector, lambda _: {"ok": {"orders": orders}}) is None) is holds


def test_shorthands():
    folded = [1, {"$repeat": 2, "items": [{"$hex": [{"text": "a", "repeat": 2}, {"hex": "0a"}]}]}]
    assert expand({"key": folded}) == {"key": [1, "61610a", "61610a"]}


def test_files_last_for_one_request_and_nothing_expected_is_sent():
    files = {"d/a.txt": [{"text": "\u00e9\r\n", "repeat": 2}], "empty": {"directory": True}}
    folders = []

    def ask(request):
        folder = Path(request["args"]["dir"])
        folders.append(folder)
        assert request == {
            "op": "recordio.read",
            "args": {"uri": f"{folder}/d", "dir": str(folder)},
        }
        assert (folder / "d/a.txt").read_bytes() == b"\xc3\xa9\r\n" * 2
        assert list((folder / "empty").iterdir()) == []
        return {"ok": {"records": []}}

    assert judge(Vector.from_case(case("a", {"uri": "{dir}/d"}, files=files)), ask) is None
    assert not folders[0].exists()
