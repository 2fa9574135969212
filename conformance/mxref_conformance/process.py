"""A child process that is spoken to in lines and trusted with nothing.

All three pipes are served by one `select` loop under one deadline. So a child that never reads,
never answers, or floods either output can neither block the runner nor fill its memory. The child
leads its own process group, and whatever it started ends with it.
"""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from .protocol import DriverError
from .text import quoted

MAX_LINE_BYTES = 128 << 20
_STDERR_TAIL_BYTES = 4096
_READ_BYTES = 1 << 16
_POLL_SECONDS = 0.05


class LineProcess:
    """One child. After any DriverError the only thing left to do is to `kill` it."""

    def __init__(self, argv: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            argv, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self._stdin, self._stdout = self._child.stdin, self._child.stdout
        self._stderr = self._child.stderr
        os.set_blocking(self._stdin.fileno(), False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._stdout, selectors.EVENT_READ, self._read_stdout)
        self._selector.register(self._stderr, selectors.EVENT_READ, self._read_stderr)
        self._unsent = memoryview(b"")
        self._output = bytearray()
        self._line_ended = False
        self._stderr_tail = b""

    def exchange(self, line: bytes, timeout: float) -> bytes:
        """Sends a line and gives what came back, up to at least one line end."""
        self._unsent = memoryview(line + b"\n")
        self._output, self._line_ended, self._stderr_tail = bytearray(), False, b""
        self._selector.register(self._stdin, selectors.EVENT_WRITE, self._write)
        if self._serve(lambda: self._line_ended and not self._unsent, timeout):
            return bytes(self._output)
        if self._child.poll() is None:
            raise self.failure(f"gave no reply within {timeout:g} s")
        raise self.failure(f"{self._ending()} before it replied")

    def finish(self, timeout: float) -> None:
        """Ends the child's input and requires a clean exit."""
        self._stdin.close()
        self._serve(lambda: not self._selector.get_map(), timeout)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(0 if self._selector.get_map() else timeout)
        if self._child.returncode is None:
            raise self.failure(f"did not exit within {timeout:g} s of the end of its input")
        if self._child.returncode != 0:
            raise self.failure(f"{self._ending()} at the end of its input")

    def kill(self) -> None:
        """Ends the whole process group and releases the pipes."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        for resource in (self._selector, self._stdin, self._stdout, self._stderr):
            resource.close()

    def failure(self, what: str) -> DriverError:
        """An error that says what the child did, and quotes its last words."""
        message = f"the driver {what}"
        if words := self._stderr_tail.decode(errors="replace").strip():
            message += f"; its standard error ends:\n{quoted(words)}"
        return DriverError(message)

    def _ending(self) -> str:
        status = self._child.returncode
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _serve(self, done: Callable[[], bool], timeout: float) -> bool:
        """Serves the pipes until `done`; gives False if the child exits or time runs out first."""
        deadline = time.monotonic() + timeout
        while not done():
            if time.monotonic() > deadline:
                return False
            # Looking at the child before the pipes means that its last output is never missed.
            exited = self._child.poll() is not None
            ready = self._selector.select(0 if exited else _POLL_SECONDS)
            if exited and not ready:
                return False
            for key, _ in ready:
                key.data()
        return True

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._selector.unregister(self._stdin)

    def _read_stdout(self) -> None:
        data = os.read(self._stdout.fileno(), _READ_BYTES)
        if not data:
            self._selector.unregister(self._stdout)
        self._output += data
        self._line_ended |= b"\n" in data
        if len(self._output) > MAX_LINE_BYTES:
            raise self.failure(f"wrote a reply of more than {MAX_LINE_BYTES >> 20} MiB")

    def _read_stderr(self) -> None:
        data = os.read(self._stderr.fileno(), _READ_BYTES)
        if not data:
            self._selector.unregister(self._stderr)
        self._stderr_tail = (self._stderr_tail + data)[-_STDERR_TAIL_BYTES:]
