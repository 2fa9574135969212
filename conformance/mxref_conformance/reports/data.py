"""The JSON report, for programs."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from ..protocol import Json
from ..results import Result, Run, Status, tally, tally_clauses
from . import wording


def render(runs: Sequence[Run]) -> str:
    """docs/validate.md describes the keys."""
    return json.dumps({"format": 1, "runs": [_run(run) for run in runs]}, indent=1) + "\n"


def _run(run: Run) -> Json:
    claims = run.claims
    return {
        "driver": {
            "command": run.target.command,
            "name": claims.name,
            "version": claims.version,
            "ops": sorted(claims.ops),
            "features": sorted(claims.features),
        },
        "profile": run.target.profile,
        "valgrind": run.target.valgrind,
        "conforms": run.conforms,
        "verdict": wording.verdict(run),
        "problems": run.problems,
        "total": _counts(run.results),
        "scorecard": {name: _scores(results) for name, results in run.by_class().items()},
        "classes": {name: _counts(results) for name, results in run.by_chapter().items()},
        "clauses": {name: _counts(results) for name, results in run.by_clause().items()},
        "results": [_result(run, result) for result in run.results],
    }


def _counts(results: Iterable[Result]) -> dict[str, int]:
    return {status.value: count for status, count in tally(results).items()}


def _scores(results: Sequence[Result]) -> Json:
    clauses = {status.value: count for status, count in tally_clauses(results).items()}
    return {"clauses": clauses, "vectors": _counts(results)}


def _result(run: Run, result: Result) -> Json:
    entry: Json = {"id": result.vector.id, "status": result.status.value}
    if result.detail:
        entry["detail"] = result.detail
    if result.missing:
        entry["missing"] = result.missing
    if result.known:
        entry["known"] = asdict(result.known)
    if result.status is Status.FAILED:
        entry["replay"] = wording.replay_command(run.target, [*result.context, result.vector])
    return entry
