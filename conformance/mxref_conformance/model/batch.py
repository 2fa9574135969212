"""Chapter 6: the operations that drive a loader."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from . import csv_source, sources
from .errors import Refusal
from .loader import Loader, Source
from .wire import Handler, Json, one_of

_MEMBERS = ("index", "pad_num", "data", "label")
_SOURCES: dict[str, Callable[[Json], Source]] = {
    "arrays": sources.from_arrays,
    "callback": lambda args: sources.from_script(args["passes"]),
    "csv": csv_source.from_csv,
    "images": sources.from_images,
}


def _batches(loader: Loader) -> Iterator[Json]:
    return iter(loader.next_batch, None)


def _run(args: Json, result: Json) -> None:
    loader = Loader(sources.from_script([range(args["rows"])]), args["batch_size"], args["tail"])
    result["epochs"] = []
    for _ in range(args["epochs"]):
        result["epochs"].append(
            [{key: batch[key] for key in _MEMBERS} for batch in _batches(loader)]
        )
        loader.rewind()


class Steps:
    """The steps of `batch.load`. Each adds its result to `results` as it goes."""

    def __init__(self, loader: Loader, results: list[Any]) -> None:
        self.loader, self.results = loader, results
        self.last: Json | None = None
        self.kept: Json | None = None

    def take(self, step: list[Any]) -> None:
        match step:
            case ["read", *limit]:
                self.results.append([])
                for batch in itertools.islice(_batches(self.loader), *limit or [None]):
                    self.last = batch
                    self.results[-1].append(batch)
            case ["try"]:
                try:
                    self.last = self.loader.next_batch()
                    self.results.append("ok" if self.last else "end")
                except Refusal as refusal:
                    self.results.append(refusal.code)
            case ["before_first"]:
                self.loader.rewind()
                self.results.append(None)
            case ["keep"]:
                self.kept = self.last
                self.results.append(None)
            case ["kept"]:
                self.results.append(self.kept)


def _load(args: Json, result: Json) -> None:
    source = _SOURCES[one_of(args["source"], *_SOURCES)](args)
    loader = Loader(source, args["batch_size"], args.get("tail", "pad"))
    steps = Steps(loader, result.setdefault("results", []))
    for step in args["steps"]:
        steps.take(step)


OPS: dict[str, Handler] = {"batch.run": _run, "batch.load": _load}
