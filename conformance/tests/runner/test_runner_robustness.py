"""Whatever a driver does, one case fails and the run goes on."""

import signal
import subprocess
import time
from pathlib import Path

import pytest
from runner_harness import CONFORM, case, run_cases, scripted, statuses, write_cases

SHORT = 0.7


@pytest.mark.parametrize(
    ("args", "symptom"),
    [
        ({"do": "crash"}, "killed by signal 11"),
        ({"do": "exit"}, "exited with status 0 before it replied"),
        ({"do": "exit", "words": "last words"}, "| last words"),
        ({"do": "hang"}, "no reply within"),
        ({"do": "close-stdout"}, "no reply within"),
        ({"do": "flood-stderr"}, "no reply within"),
        ({"do": "flood-stdout"}, "more than 128 MiB"),
        ({"raw": "Loading..."}, "Loading..."),
        ({"raw": "\xff\xfe\x00"}, "no valid reply"),
        ({"raw": "[" * 50000}, "no valid reply"),
        ({"raw": "[]"}, "not an object"),
        ({"raw": '{"id": 99, "error": "io"}'}, "the id must be"),
        ({"raw": '{"id": ID}'}, "exactly one of"),
        ({"raw": '{"id": ID, "error": "io", "ok": {}}'}, "exactly one of"),
        ({"raw": '{"id": ID, "ok": []}'}, "ok must be an object"),
        ({"raw": '{"id": ID, "error": "io", "x": NaN}'}, 'write "nan"'),
        ({"raw": '{"id": ID, "error": "io"}\n{}'}, "Extra data"),
        ({"reply": {"unsupported": "no"}}, "for something the driver claims"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_breakdown_fails_its_case_and_never_counts_as_the_expected_error(args, symptom):
    cases = [case("before"), case("bad", args, expect={"error": "io"}), case("after")]
    run = run_cases(cases, timeout=SHORT if "within" in symptom else 20)
    assert statuses(run) == ["passed", "failed", "passed"]
    assert symptom in run.results[1].detail
    assert len(run.results[1].detail) < 5000
    assert not run.conforms


def test_a_driver_that_stops_reading_cannot_block_a_large_request():
    large = case("large", {"bytes": {"$hex": {"text": "a", "repeat": 1 << 20}}})
    run = run_cases([case("last", {"then_sleep": 600}), large, case("after")], timeout=SHORT)
    assert statuses(run) == ["passed", "failed", "passed"]


def test_plenty_of_logging_does_no_harm():
    assert run_cases([case("a", {"do": "chatter"})]).conforms


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("interrupt", [False, True])
def test_the_children_of_a_driver_end_with_it(tmp_path, interrupt):
    pid_file = tmp_path / "pid"
    hang = case("a", {"do": "hang-with-a-child", "pid_file": str(pid_file)})
    options = ["--vectors", write_cases(tmp_path, hang), "--timeout", "20" if interrupt else "1"]
    with subprocess.Popen([*CONFORM, "--driver", scripted(), *options]) as runner:
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        if interrupt:
            runner.terminate()
    assert runner.returncode == (128 + signal.SIGTERM if interrupt else 1)
    wait_until(lambda: has_ended(pid_file.read_text()))


@pytest.mark.parametrize(
    ("command", "symptom"),
    [
        ("true", "hello: the driver exited with status 0"),
        ("cat", "hello: the driver wrote no valid reply"),
        (scripted(protocol=2), "protocol 1"),
        (scripted(name=None), "name must be a string"),
        (scripted(ops="recordio.read"), "ops must be a list"),
        (scripted(ops=[]), "nothing was checked"),
        (scripted() + "; exit 23", "exited with status 23 at the end of its input"),
        (scripted() + "; sleep 600", "did not exit within"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_run_can_fail_with_no_vector_to_blame(command, symptom):
    run = run_cases([case("a")], command, timeout=SHORT if "within" in symptom else 20)
    assert symptom in run.problems[0]
    assert not run.conforms


def test_a_driver_that_starts_only_once_fails_the_rest(tmp_path):
    once = f"mkdir '{tmp_path}/started' && {scripted()}"
    run = run_cases([case("a", {"do": "crash"}), case("b"), case("c")], once)
    assert statuses(run) == ["failed"] * 3
    assert "could not be restarted" in run.results[2].detail
