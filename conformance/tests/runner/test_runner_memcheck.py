"""--valgrind fails a driver whose answers are all right, and names the vector at fault."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from runner_harness import case, conform, run_cases, scripted, statuses, write_cases, write_json

from mxref_conformance.memcheck import bisect
from mxref_conformance.protocol import UsageError

needs_valgrind = pytest.mark.skipif(
    not os.environ["VALGRIND"], reason="configured --without-valgrind"
)


@pytest.fixture
def careless(build_dir):
    return shlex.quote(str(build_dir / "conformance/tests/runner/careless_driver"))


@needs_valgrind
@pytest.mark.parametrize(
    ("fault", "report"), [("leak", "definitely lost"), ("overrun", "Invalid read of size 1")]
)
def test_the_vector_at_fault_is_named(careless, tmp_path, fault, report):
    cases = [case("before"), case("culprit", {"do": fault}), case("after")]
    assert run_cases(cases, careless).conforms
    excuse = {"kind": "defect", "reason": "of no avail", "vectors": ["sample/culprit"]}
    known = write_json(tmp_path / "known.json", {"format": 1, "differences": [excuse]})
    run = run_cases(cases, careless, valgrind=True, known=known)
    assert statuses(run) == ["passed", "failed", "passed"]
    assert report in run.results[1].detail and "redirection" not in run.results[1].detail
    assert not run.conforms and not run.problems


@needs_valgrind
def test_a_clean_run_takes_one_process_and_a_wrapper_hides_nothing(careless, tmp_path):
    wrapper = f"echo >> '{tmp_path}/starts'; exec {careless}"
    assert run_cases([case("a"), case("b")], wrapper, valgrind=True).conforms
    assert (tmp_path / "starts").read_text() == "\n"
    assert statuses(run_cases([case("a", {"do": "leak"})], wrapper, valgrind=True)) == ["failed"]


@needs_valgrind
@pytest.mark.parametrize("variable", ["VALGRIND_OPTS", "MXREF_VALGRIND_OPTIONS"])
def test_a_quiet_valgrind_changes_no_verdict(careless, monkeypatch, variable):
    monkeypatch.setenv(variable, "-q")
    assert run_cases([case("a")], careless, valgrind=True).conforms


@needs_valgrind
def test_options_for_other_uses_of_valgrind_turn_no_check_off(careless, monkeypatch, tmp_path):
    suppressions = tmp_path / "leaks.supp"
    suppressions.write_text("{\nevery-leak\nMemcheck:Leak\nfun:*alloc\n}\n")
    monkeypatch.setenv("VALGRIND_OPTS", f"-q --suppressions={suppressions}")
    assert statuses(run_cases([case("a", {"do": "leak"})], careless, valgrind=True)) == ["failed"]


@needs_valgrind
@pytest.mark.parametrize("command", ["{}", "{}; exit"], ids=["alone", "under-a-shell"])
def test_a_static_driver_is_refused_since_its_leaks_are_unseen(tmp_path, command):
    source, program = Path(__file__).with_name("careless_driver.c"), tmp_path / "static"
    if subprocess.run(["cc", "-static", source, "-o", program]).returncode:
        pytest.skip("this system links nothing statically")
    with pytest.raises(UsageError, match="static is statically linked"):
        run_cases([case("a", {"do": "leak"})], command.format(program), valgrind=True)


@needs_valgrind
def test_a_driver_that_never_calls_malloc_is_refused():
    with pytest.raises(UsageError, match="memcheck saw no heap"):
        run_cases([case("a")], "true", valgrind=True)


def test_a_missing_or_silent_valgrind_is_never_a_pass(tmp_path):
    options = ["--driver", scripted(), "--valgrind", "--vectors", write_cases(tmp_path, case("a"))]
    missing = conform(*options, env=os.environ | {"VALGRIND": "no-valgrind-here"})
    assert missing.returncode == 2 and "no-valgrind-here is not installed" in missing.stderr

    silent = tmp_path / "silent"
    silent.write_text('#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec "$@"\n')
    silent.chmod(0o755)
    unchecked = conform(*options, env=os.environ | {"VALGRIND": str(silent)})
    assert unchecked.returncode == 1 and "did not see the driver to its end" in unchecked.stdout


@pytest.mark.parametrize("needed", [{0}, {57}, {99}, {3, 80}, {40, 41, 42}])
def test_bisection_finds_the_last_of_the_vectors_that_a_fault_needs(needed):
    def run(items):
        return "fault" if needed <= set(items) else None

    culprit, context, _ = bisect(range(100), "fault", run)
    assert culprit == max(needed)
    assert run([*context, culprit])
    assert bool(context) == (len(needed) > 1)
