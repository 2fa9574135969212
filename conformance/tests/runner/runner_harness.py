"""What the runner's tests share: small vector files, and the command run as a user runs it."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from mxref_conformance import engine
from mxref_conformance.results import Target
from mxref_conformance.spec import load_spec
from mxref_conformance.suite import Suite
from mxref_conformance.vectors import Vector

CONFORM = [sys.executable, "-m", "mxref_conformance"]
STARTERS = Path(__file__).resolve().parents[2] / "starters"


def python_command(*words):
    return shlex.join([sys.executable, *map(str, words)])


def scripted(**hello):
    return python_command("-S", Path(__file__).with_name("scripted_driver.py"), json.dumps(hello))


def case(name, args=None, **fields):
    return {
        "id": f"sample/{name}",
        "clauses": ["REC-READ"],
        "catches": "nothing much",
        "source": "this test",
        "request": {"op": "recordio.read", "args": args or {}},
        "expect": {"ok": {"records": []}},
    } | fields


def wrong(name, **fields):
    """A case that the scripted driver fails."""
    return case(name, expect={"ok": {"records": ["61"]}}, **fields)


def write_json(path, document):
    path.write_text(json.dumps(document))
    return path


def write_cases(folder, *cases):
    return write_json(folder / "sample.json", {"format": 1, "cases": cases})


def conform(*arguments, **options):
    command = [*CONFORM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def run_cases(cases, command=None, **terms):
    """Judges a driver in process, which is quicker where the command line is not the point."""
    suite = Suite(load_spec(), [Vector.from_case(each) for each in cases])
    return engine.run(suite, suite.vectors, Target(command or scripted(), **terms))


def statuses(run):
    return [result.status.value for result in run.results]
