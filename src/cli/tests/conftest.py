"""Runs the mxref command in an empty folder."""

import json
import os
import pty
import subprocess

import pytest


class Command:
    def __init__(self, program):
        self.program = program

    def line(self, arguments):
        return [self.program, *map(str, arguments)]

    def __call__(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run(self.line(arguments), timeout=60, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def refusal(self, *arguments, status, **options):
        return self(*arguments, status=status, **options).stderr.decode()

    def records(self, *arguments, status=0):
        lines = self("cat", *arguments, "--format", "hex", status=status).stdout.splitlines()
        return [bytes.fromhex(line.decode()) for line in lines]

    def on_terminal(self, *arguments, status=0):
        """What a terminal would receive, which must fit its buffer."""
        screen, device = pty.openpty()
        environment = {**os.environ, "LC_ALL": "C.UTF-8"}
        self(*arguments, status=status, stdout=device, stderr=device, env=environment)
        os.write(device, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(screen, 4096)
        os.close(device)
        os.close(screen)
        return shown[:-1].decode()


@pytest.fixture
def mxref(build_dir, tmp_path, monkeypatch):
    program = (build_dir / "mxref").resolve()
    monkeypatch.chdir(tmp_path)
    return Command(program)
