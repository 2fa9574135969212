"""Speaks the protocol to a driver command, and starts it again whenever it has broken down."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import NoReturn

from .process import LineProcess
from .protocol import ASSUMED_FEATURES, VERSION, Claims, DriverError, Json, UsageError
from .text import brief, printable

DEFAULT_TIMEOUT = 20.0
_STARTUP_FACTOR = 3
"""Starting may import a framework, so `hello` gets this many times the time of a request."""

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\[~#\n]|^\s*(\w+=|exec\s)")


def command_words(command: str) -> list[str]:
    """The command as an argument list. A shell in between would hide signals, so it is optional."""
    if _SHELL_SYNTAX.search(command):
        return ["/bin/sh", "-c", command]
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot read the command {command}: {error}") from error
    if not words:
        raise UsageError("the driver command is empty")
    return words


class Driver:
    """A driver command. Use it in a `with` block, which leaves no process behind."""

    def __init__(self, argv: Sequence[str], timeout: float = DEFAULT_TIMEOUT) -> None:
        self._argv, self._timeout = argv, timeout
        self._process: LineProcess | None = None
        self._next_id = 0
        self._restart_failure: DriverError | None = None

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()

    def start(self) -> Claims:
        """Starts a process and greets it."""
        try:
            self._process = LineProcess(self._argv)
        except OSError as error:
            raise UsageError(f"cannot run {self._argv[0]}: {error.strerror}") from error
        hello = {"op": "hello", "args": {}}
        try:
            return _claims(self._exchange(hello, self._timeout * _STARTUP_FACTOR))
        except DriverError as error:
            self._kill()
            raise DriverError(f"hello: {error}") from error

    def ask(self, request: Json) -> Json:
        """Gives a well-formed reply. After a DriverError the next call gets a fresh process."""
        if self._process is None:
            self._restart()
        return self._exchange(request, self._timeout)

    def finish(self) -> None:
        """Lets the process end by itself, which is when leak checkers speak."""
        if self._process is not None:
            try:
                self._process.finish(self._timeout)
            finally:
                self._kill()

    def _restart(self) -> None:
        """Gives up for good after one failure, or each remaining vector would wait for its own."""
        if self._restart_failure is None:
            try:
                self.start()
                return
            except (DriverError, UsageError) as error:
                self._restart_failure = DriverError(f"the driver could not be restarted: {error}")
        raise self._restart_failure.with_traceback(None)

    def _exchange(self, request: Json, timeout: float) -> Json:
        assert self._process is not None
        request_id, self._next_id = self._next_id, self._next_id + 1
        line = json.dumps({"id": request_id} | request).encode()
        try:
            output = self._process.exchange(line, timeout)
            try:
                return _reply(output, request_id)
            except (ValueError, RecursionError) as error:
                start = brief(output[:200].decode(errors="replace"))
                raise self._process.failure(f"wrote no valid reply ({error}): {start}") from error
        except DriverError:
            self._kill()
            raise

    def _kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process = None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f'{name} is not JSON; write "nan", "inf" or "-inf"')


def _reply(output: bytes, request_id: int) -> Json:
    reply = json.loads(output, parse_constant=_refuse_constant)
    if not isinstance(reply, dict):
        raise ValueError("not an object")
    if isinstance(reply.get("id"), bool) or reply.get("id") != request_id:
        raise ValueError(f"the id must be {request_id}")
    if len(reply.keys() & {"ok", "error", "unsupported"}) != 1:
        raise ValueError("it must hold exactly one of ok, error and unsupported")
    if not isinstance(reply.get("ok", {}), dict):
        raise ValueError("ok must be an object")
    return reply


def _claims(reply: Json) -> Claims:
    hello = {"lacks": []} | reply.get("ok", {})
    if hello.get("protocol") != VERSION:
        raise DriverError(f"expected a result with protocol {VERSION}, got {brief(reply)}")
    for key in ("name", "version"):
        if not isinstance(hello.get(key), str):
            raise DriverError(f"{key} must be a string, got {brief(hello.get(key))}")
    for key in ("ops", "features", "lacks"):
        names = hello.get(key)
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise DriverError(f"{key} must be a list of strings, got {brief(names)}")
    lacks = frozenset(map(_label, hello["lacks"]))
    return Claims(
        _label(hello["name"]),
        _label(hello["version"]),
        frozenset(map(_label, hello["ops"])),
        frozenset(map(_label, hello["features"])).union(ASSUMED_FEATURES) - lacks,
        lacks,
    )


def _label(text: str) -> str:
    return printable(text[:100], keep="")
