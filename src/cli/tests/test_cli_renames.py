"""An output that cannot take its name costs the user nothing."""

import os
from pathlib import Path

import pytest
from packfiles import image, snapshot, write_pack


@pytest.fixture
def replace_output(mxref, build_dir):
    """Writes `out`, changes the input, and gives a function that tries to write `out` again."""

    def prepare(command):
        write_pack([image(1, 0)])
        mxref(command, "a.rec", "-o", "out")
        write_pack([image(2, 0), image(3, 1)])
        mxref.program = build_dir / "src/cli/tests/mxref_failing_rename"
        return lambda script, status, syncs="": mxref.refusal(
            command,
            "a.rec",
            "-o",
            "out",
            "-f",
            status=status,
            env={**os.environ, "MXREF_RENAMES": script, "MXREF_SYNCS": syncs},
        )

    return prepare


@pytest.mark.parametrize(("command", "renames"), [("index", 1), ("extract", 2), ("repair", 4)])
def test_a_failed_rename_is_undone(replace_output, command, renames):
    attempt = replace_output(command)
    before = snapshot()
    for passing in range(renames):
        assert "cannot create out" in attempt("." * passing + "x", status=1)
        assert snapshot() == before
    attempt("." * renames + "x", status=0)
    assert snapshot() != before


@pytest.mark.parametrize("script", [".xx", "..xx", "..x.x", "...xx", "...x.x", "...x..x"])
def test_what_cannot_be_put_back_is_kept(replace_output, script):
    attempt = replace_output("repair")
    old_records, old_index = Path("out").read_bytes(), Path("out.idx").read_bytes()
    message = attempt(script, status=1)
    (stage,) = Path().glob(".mxref-*")
    assert stage.name in message
    kept = [path.read_bytes() for path in [*stage.iterdir(), *Path().glob("out*")]]
    assert old_records in kept and old_index in kept
    assert not Path("out.idx").exists()


def test_the_new_output_is_on_the_disk_before_the_old_one_is_removed(replace_output):
    calls = replace_output("repair")("", status=0)
    assert calls == "<sync file>" * 2 + "<rename>" * 4 + "<sync folder>" + "<remove>" * 3


@pytest.mark.parametrize("syncs", ["x", ".x", "..x"])
def test_a_failed_sync_leaves_the_old_output(replace_output, syncs):
    attempt = replace_output("repair")
    before = snapshot()
    assert "Input/output error" in attempt("", status=1, syncs=syncs)
    assert snapshot() == before
