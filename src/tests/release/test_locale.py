"""Everything in a Turkish locale, which has a decimal comma and does not pair I with i."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from packfiles import image, write_pack
from programs import line, request, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]


@pytest.fixture(scope="module", autouse=True)
def _in_turkish(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locale")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", folder / "tr_TR.UTF-8"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCPATH", str(folder))
        patch.setenv("LC_ALL", "tr_TR.UTF-8")
        yield


def test_the_vectors_pass():
    driver = shlex.join(line("mxref-driver"))
    command = [sys.executable, "-m", "mxref_conformance", "--driver", driver, "--require-all"]
    subprocess.run(command, check=True)


def test_the_command_passes_its_tests(source_dir):
    tests = [source_dir / "src/cli/tests", Path(__file__).with_name("test_frozen_files.py")]
    options = ["-q", "-p", "no:cacheprovider", "-m", "not slow and not uninstrumented"]
    subprocess.run([sys.executable, "-m", "pytest", *options, *tests], check=True)


def test_the_locale_has_a_decimal_comma():
    assert subprocess.check_output(["locale", "decimal_point"]) == b",\n"


@pytest.mark.parametrize(
    ("command", "category"), [(["mxref-driver"], "LC_NUMERIC"), (["mxref", "cat", "a"], "LC_CTYPE")]
)
def test_the_programs_load_it(command, category):
    """The driver waits for more input and the command for a reader, so both can be looked at."""
    Path("a").write_text("line\n" * 1_000_000)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(line(*command), **pipes) as program:
        program.stdin.write(request("hello"))
        program.stdout.readline()
        mapped = Path(f"/proc/{program.pid}/maps").read_text()
    assert f"{os.environ['LC_ALL']}/{category}" in mapped


def test_the_command_writes_and_reads_points_and_no_grouping():
    write_pack([image(1234.5, 1000, b"a"), image(0.25, 2000, b"ab")], [1000, 2000])
    assert b"mean 25.5" in run("mxref", "info", "a.rec")
    run("mxref", "extract", "a.rec", "-o", "out")
    rows = [row.split("\t") for row in Path("out/list.lst").read_text().splitlines()]
    assert [(int(row[0]), float(row[1])) for row in rows] == [(1000, 1234.5), (2000, 0.25)]
    run("mxref", "pack", "out/list.lst", "-o", "b.rec")
    assert Path("b.rec").read_bytes() == Path("a.rec").read_bytes()


def test_a_capital_i_is_still_an_i():
    lines = request("pool.run", src=[1], size=[1, 1], input=[0.5])
    lines += request("pool.dataset", name="GOOGLENETINCEPTIONV1")
    replies = run("mxref-driver", input=lines, env={**os.environ, "MXREF_SIMD": "PLAIN"})
    pooled, dataset = map(json.loads, replies.splitlines())
    assert pooled["ok"]["output"] == [0.5]
    assert dataset["ok"]["rows"]
