"""The driver protocol, for the adapters that are written in Python."""

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass

from mxref_conformance.model.wire import Handler, Json
from mxref_conformance.protocol import VERSION


class UnsupportedError(Exception):
    """The peer has no way to express the request, and the adapter will not do the work for it."""


@dataclass(frozen=True)
class Peer:
    """A library, what it can do, and the exceptions by which it refuses."""

    name: str
    version: str
    ops: Mapping[str, Handler]
    features: list[str]
    refusals: tuple[type[Exception], ...]
    lacks: tuple[str, ...] = ()

    def answer(self, op: str, args: Json) -> Json:
        """No peer has our error codes, so none claims `error-codes` and any one code will do."""
        if op == "hello":
            claims = {"ops": [*self.ops], "features": self.features, "lacks": self.lacks}
            return {
                "ok": {"protocol": VERSION, "name": self.name, "version": self.version} | claims
            }
        result: Json = {}
        try:
            self.ops[op](args, result)
        except UnsupportedError as why:
            return {"unsupported": str(why)}
        except self.refusals as refusal:
            partial = {"partial": result} if result else {}
            return {"error": "invalid_argument", "message": repr(refusal)} | partial
        return {"ok": result}

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            request = json.loads(line)
            with redirect_stdout(sys.stderr):  # What the peer prints is no reply.
                reply = {"id": request["id"]} | self.answer(request["op"], request["args"])
            print(json.dumps(reply), flush=True)
