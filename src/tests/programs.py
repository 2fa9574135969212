"""The built programs, for tests that also run on other processors or under a cap."""

import json
import os
import shlex
import subprocess
from pathlib import Path

WRAPPER = shlex.split(os.environ.get("DRIVER_WRAPPER", ""))


def line(program, *arguments):
    path = Path(os.environ["MXREF_BUILD_DIR"], program).resolve()
    return [*WRAPPER, str(path), *map(str, arguments)]


def run(program, *arguments, status=0, **options):
    done = subprocess.run(line(program, *arguments), capture_output=True, check=False, **options)
    assert done.returncode == status, done.stderr
    return done.stdout


def request(op, **args):
    return json.dumps({"id": 1, "op": op, "args": args}, separators=(",", ":")).encode() + b"\n"


def split_request(uri, type, steps=(["read"],), **options):
    part = {"part_index": 0, "num_parts": 1}
    return request("split.run", dir=".", uri=uri, type=type, steps=steps, **part | options)


def split_results(*arguments, **options):
    reply = json.loads(run("mxref-driver", input=split_request(*arguments, **options)))
    assert "ok" in reply, reply
    return reply["ok"]["results"]
