"""The races of the command. Its peers are short scripts, not charged for starting Python."""

import itertools
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from features_inputs import (
    CLASSES,
    IMAGE_HEADER,
    Inputs,
    Race,
    decoded,
    image_record,
    records_of,
    write_pack,
)


def races(inputs: Inputs, mxref: Path) -> Iterator[Race]:
    pack, copy = inputs.bulk, inputs.out / "a.rec"

    def command(*arguments: object) -> Callable[[], None]:
        def run() -> None:
            with pack.open("rb") as stdin:
                line = list(map(str, [mxref, *arguments]))
                subprocess.run(line, check=True, stdin=stdin, stdout=subprocess.DEVNULL)

        return run

    def each(use: Callable[[bytes], object], path: Path = pack) -> Callable[[], None]:
        def run() -> None:
            for record in records_of(path):
                use(record)

        return run

    def cat() -> None:
        with open(os.devnull, "wb") as sink:
            sink.writelines(records_of(pack))

    def index() -> None:
        sizes = (8 + len(record) + -len(record) % 4 for record in records_of(pack))
        offsets = enumerate(itertools.accumulate(sizes, initial=0))
        copy.with_suffix(".idx").write_text("".join(f"{key}\t{at}\n" for key, at in offsets))

    def pack_tree() -> None:
        files = enumerate(sorted(inputs.tree.rglob("*.jpg")))
        write_pack(copy, (image_record(key, path.read_bytes()) for key, path in files))

    def extract() -> None:
        for label in range(CLASSES):
            (inputs.out / str(label)).mkdir()
        for record in records_of(pack):
            _, label, key, _ = IMAGE_HEADER.unpack_from(record)
            (inputs.out / f"{label:.0f}/{key}.jpg").write_bytes(record[IMAGE_HEADER.size :])

    def merge() -> None:
        write_pack(copy, itertools.chain(records_of(pack), records_of(inputs.folder / "b.rec")))

    def subset() -> None:
        write_pack(copy, (r for r in records_of(pack) if IMAGE_HEADER.unpack_from(r)[1] < 5))

    write_pack(inputs.folder / "b.rec", inputs.records)
    headers = each(IMAGE_HEADER.unpack_from)
    jobs: dict[str, tuple[list[object], Callable[[], None]]] = {
        "info": ([pack], headers),
        "verify": ([pack], headers),
        "verify --decode": (
            [inputs.photos],
            each(lambda r: decoded(r[IMAGE_HEADER.size :]), inputs.photos),
        ),
        "plan": ([pack, "--parts=8"], each(len)),
        "cat": ([pack, "--format=raw"], cat),
        "cat -": (["--format=raw"], cat),
        "index": ([pack, "-o", copy.with_suffix(".idx")], index),
        "repair": ([pack, "-o", copy], lambda: write_pack(copy, records_of(pack))),
        "pack": ([inputs.tree, "-o", copy], pack_tree),
        "extract --by-class": ([pack, "-o", inputs.out / "tree"], extract),
        "merge": ([pack, inputs.folder / "b.rec", "-o", copy], merge),
        "subset --classes 0-4": ([pack, "-o", copy], subset),
    }
    for name, (arguments, script) in jobs.items():
        yield Race(f"`{name}`", "a Python script", command(*name.split(), *arguments), script)
