"""Chapter 6: the operations that drive a loader."""

import itertools
from collections.abc import Callable, Iterator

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


def _load(args: Json, result: Json) -> None:
    source = _SOURCES[one_of(args["source"], *_SOURCES)](args)
    loader = Loader(source, args["batch_size"], args.get("tail", "pad"))
    results = result.setdefault("results", [])
    last = kept = None
    for step in args["steps"]:
        match step:
            case ["read", *limit]:
                results.append([])
                for last in itertools.islice(_batches(loader), *limit or [None]):
                    results[-1].append(last)
            case ["try"]:
                try:
                    last = loader.next_batch()
                    results.append("ok" if last else "end")
                except Refusal as refusal:
                    results.append(refusal.code)
            case ["before_first"]:
                loader.rewind()
                results.append(None)
            case ["keep"]:
                kept = last
                results.append(None)
            case ["kept"]:
                results.append(kept)


OPS: dict[str, Handler] = {"batch.run": _run, "batch.load": _load}
