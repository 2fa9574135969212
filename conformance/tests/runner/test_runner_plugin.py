"""The pytest plugin gives the same verdicts as the command."""

import pytest
from runner_harness import case, scripted, write_cases, write_json, wrong


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    cases = [case("good"), wrong("bad"), wrong("known"), case("uncovered", needs=["aws-join"])]
    vectors = write_cases(pytester.path, *cases)
    return lambda *arguments: pytester.runpytest_subprocess(
        "-p", "mxref_conformance.plugin", f"--mxref-vectors={vectors}", *arguments
    )


def test_each_vector_is_a_test(run_pytest, pytester):
    entry = {"kind": "convention", "reason": "by design", "vectors": ["sample/known"]}
    known = write_json(pytester.path / "known.json", {"format": 1, "differences": [entry]})
    done = run_pytest(f"--mxref-driver={scripted()}", f"--mxref-known={known}")
    done.assert_outcomes(passed=2, failed=1, xfailed=1, skipped=1)
    done.stdout.fnmatch_lines(["*REC-READ*", "replay:*--id sample/bad", "*does not conform*"])


def test_a_module_can_name_a_driver(run_pytest, pytester):
    pytester.makepyfile(
        test_mine=f"from mxref_conformance.plugin import Target\nmine = Target({scripted()!r})"
    )
    done = run_pytest("test_mine.py::mine::sample/good")
    done.assert_outcomes(passed=2)
    assert done.ret == 0


def test_a_run_of_nothing_but_skips_fails(run_pytest):
    done = run_pytest(f"--mxref-driver={scripted()}", "-k", "uncovered and REC-READ")
    done.assert_outcomes(skipped=1, failed=1)
    done.stdout.fnmatch_lines(["nothing was checked*"])


def test_a_target_has_its_own_terms_and_ignores_none_in_silence(run_pytest, pytester):
    entry = {"kind": "convention", "reason": "by design", "vectors": ["sample/known"]}
    write_json(pytester.path / "known.json", {"format": 1, "differences": [entry]})
    target = f"Target({scripted()!r}, known='known.json')"
    pytester.makepyfile(test_mine=f"from mxref_conformance.plugin import Target\nmine = {target}")
    run_pytest().assert_outcomes(passed=2, failed=1, xfailed=1, skipped=1)
    done = run_pytest("--mxref-valgrind")
    assert done.ret == pytest.ExitCode.USAGE_ERROR
    done.stderr.fnmatch_lines(["*go with --mxref-driver*"])
