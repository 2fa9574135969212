"""The ImageRecordIter chapter, order and epochs: which sample comes in which row."""

import bisect
import itertools
import random
from collections.abc import Iterable, Iterator

from . import batch, shuffle
from .errors import Refusal
from .image_samples import Sample, Samples
from .loader import Field, Loader, Row, Source
from .parts import ceil_div
from .wire import Handler, Json

STDLIB = "libstdc++-4"


def stretch(count: int, k: int, n: int) -> slice:
    """ITER-PARTS."""
    length, longer = divmod(count, n)
    return slice(k * length + min(k, longer), (k + 1) * length + min(k + 1, longer))


def deck(count: int, epoch: int, is_dealt: bool) -> list[int]:
    """ITER-SHUFFLE."""
    return shuffle.Shuffler(STDLIB, epoch).shuffled(range(count)) if is_dealt else [*range(count)]


def orders(samples: Samples, args: Json, k: int, n: int) -> Iterator[list[Sample]]:
    """ITER-SHUFFLE and ITER-CHUNKS: the part's order in each epoch. No chunks is one sub-part."""
    files, count, shuffled = samples.files, len(samples.all), args.get("shuffle", False)
    chunk = 0 if "path_imgidx" in args else args.get("shuffle_chunk_size", 0)
    m = ceil_div(11 * files.size, 10 * chunk * 2**20) if chunk else 1
    cuts = [files.slide(j * files.step(m)) for j in range(1, m)]
    sub_part = [bisect.bisect_right(cuts, sample.place) for sample in samples.all]
    shuffler = shuffle.Shuffler(STDLIB, 111 + args.get("seed", 0))
    visits = shuffle.orders(STDLIB, 0, 1, m, args.get("shuffle_chunk_seed", 0))
    for epoch, visit in enumerate(visits):
        mine = deck(count, epoch, shuffled and n > 1 and m == 1)[stretch(count, k, n)]
        groups = ([i for i in mine if sub_part[i] == j] for j in visit)
        mixed = map(shuffler.shuffled, groups) if shuffled else groups
        yield [samples.all[i] for group in mixed for i in group]


class ImageIter(Loader):
    """A loader with epochs of its own: ITER-EPOCH, ITER-TAIL, ITER-ROUND and ITER-SKIP."""

    def __init__(self, args: Json) -> None:
        k, self.n = args.get("part_index", 0), args.get("num_parts", 1)
        shuffle.check_part(k, self.n)
        data, label = Field(args["data_shape"]), Field([args.get("label_width", 1)])
        super().__init__(Source(data, label, iter([iter([])])), args["batch_size"], "pad")
        self.args, self.samples = args, Samples(args)
        if len(self.samples.all) < self.n:
            raise Refusal("invalid_argument", "there are fewer samples than parts")
        self.longest = ceil_div(len(self.samples.all), self.n)
        self.orders = orders(self.samples, args, k, self.n)
        self.next_order = next(self.orders)
        self.skipped: set[int] = set()
        self.start_epoch(0, 0)

    def start_epoch(self, epoch: int, start: int) -> None:
        self.epoch, self.start = epoch, start
        self.order: list[Sample] = self.next_order
        self.next_order = next(self.orders)
        self.rows = self.good_rows(self.order[start:], epoch)
        self.batches = self.batches_left = ceil_div(self.longest - start, self.batch_size)
        self.spare = self.spare_rows()
        self.ended, self.failure = False, None

    def rewind(self) -> None:
        borrowed = self.args.get("round_batch") and not self.batches_left
        start = (self.start + self.batches * self.batch_size) % self.longest if borrowed else 0
        self.start_epoch(self.epoch + 1, start)

    def is_mirrored(self, sample: Sample, epoch: int) -> bool:
        """ITER-DRAWS."""
        seed = self.args.get("seed_aug", self.args.get("seed", 0))
        draw = random.Random(f"{seed} {epoch} {sample.place}").random()
        return bool(self.args.get("rand_mirror")) and draw < 0.5

    def good_rows(self, samples: Iterable[Sample], epoch: int) -> Iterator[Row]:
        for sample in samples:
            try:
                yield self.samples.row(sample, self.is_mirrored(sample, epoch))
            except Refusal:
                if not self.samples.skips:
                    raise
                self.skipped.add(sample.place)

    def spare_rows(self) -> Iterator[Row]:
        """The filler of this epoch, without end."""
        rounds = self.args.get("round_batch")
        if rounds is False:
            yield from itertools.cycle(self.filler(1))
        order, epoch = (self.next_order, self.epoch + 1) if rounds else (self.order, self.epoch)
        yield from itertools.cycle(self.good_rows(order, epoch))

    def _gather(self) -> Json | None:
        if not self.batches_left:
            return None
        rows = self._take(self.batch_size)
        if not rows and self.skipped.issuperset(sample.place for sample in self.order):
            raise Refusal("corrupt", "every sample of the part is bad")
        if not rows and self.n == 1:
            self.batches_left = 0
            return None
        missing = self.batch_size - len(rows)
        rows += itertools.islice(self.spare, missing)
        if len(rows) < self.batch_size:
            raise Refusal("corrupt", "every sample that could be filler is bad")
        self.batches_left -= 1
        return self.to_json(rows, missing)


def _run(args: Json, result: Json) -> None:
    """By ITER-POSITION, a restored iterator is the old one, so `resume` has nothing to do."""
    loader = ImageIter(args)
    steps = batch.Steps(loader, result.setdefault("results", []))
    for step in args["steps"]:
        if step == ["resume"]:
            steps.results.append(None)
        elif step == ["skipped"]:
            steps.results.append(loader.samples.left_out + len(loader.skipped))
        else:
            steps.take(step)


def _data_by_label(args: Json) -> dict[tuple[float, ...], list[float]]:
    loader = ImageIter(args)
    for _ in range(args.get("epoch", 0)):
        loader.rewind()
    return {tuple(row.label): list(row.data) for row in loader.rows}


def _alike(args: Json, result: Json) -> None:
    first, second = (_data_by_label(args | args[key]) for key in ("first", "second"))
    result["alike"] = all(first.get(label) == data for label, data in second.items())


OPS: dict[str, Handler] = {"iter.run": _run, "iter.alike": _alike}
