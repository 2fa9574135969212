"""Chapter 5, random orders: the generator, and the four C++ libraries' ways to shuffle."""

import random
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial

from .errors import Refusal
from .wire import Handler, Json

WORD = 2**32
Generator = Callable[[], int]


def mt19937(seed: int) -> Generator:
    """SHUFFLE-GENERATOR. Python's generator is the same twister, but is seeded differently."""
    state = [seed % WORD]
    for i in range(1, 624):
        state.append((1812433253 * (state[-1] ^ (state[-1] >> 30)) + i) % WORD)
    twister = random.Random()
    twister.setstate((3, (*state, len(state)), None))
    return partial(twister.getrandbits, 32)


def draw_by_product(generator: Generator, bound: int) -> int:
    while (product := generator() * bound) % WORD < WORD % bound:
        pass
    return product // WORD


def draw_by_quotient(generator: Generator, bound: int) -> int:
    share = (WORD - 1) // bound
    while (output := generator()) >= share * bound:
        pass
    return output // share


def draw_by_mask(generator: Generator, bound: int) -> int:
    while (value := generator() % (1 << (bound - 1).bit_length())) >= bound:
        pass
    return value


# SHUFFLE-DRAW
DRAWS = {
    "libstdc++-11": draw_by_product,
    "libstdc++-7": draw_by_quotient,
    "libstdc++-4": draw_by_quotient,
    "libc++": draw_by_mask,
}
PAIRED_BELOW = 65536


def swaps(stdlib: str, length: int, draw: Callable[[int], int]) -> Iterator[tuple[int, int]]:
    """SHUFFLE-ALGORITHM: the pairs of positions to exchange, in order."""
    if stdlib == "libc++":
        yield from ((i, i + draw(length - i)) for i in range(length - 1))
    elif stdlib == "libstdc++-4" or length >= PAIRED_BELOW:
        yield from ((i, draw(i + 1)) for i in range(1, length))
    elif length > 1:
        if length % 2 == 0:
            yield 1, draw(2)
        for i in range(2 - length % 2, length, 2):
            yield from enumerate(divmod(draw((i + 1) * (i + 2)), i + 2), i)


class Shuffler:
    """One generator, used as one C++ library would use it."""

    def __init__(self, stdlib: str, seed: int) -> None:
        if stdlib not in DRAWS:
            raise Refusal("invalid_argument", f"unknown C++ library {stdlib}")
        self.stdlib = stdlib
        self.draw = partial(DRAWS[stdlib], mt19937(seed))

    def shuffled(self, items: list[int] | range) -> list[int]:
        order = list(items)
        for i, j in swaps(self.stdlib, len(order), self.draw):
            order[i], order[j] = order[j], order[i]
        return order


def check_part(k: int, n: int) -> None:
    if n >= WORD:
        raise Refusal("out_of_range", f"{n} parts are too many")
    if k >= n:
        raise Refusal("invalid_argument", f"there is no part {k} of {n}")


def mixed_seed(k: int, n: int, m: int, seed: int) -> int:
    """SHUFFLE-SEED."""
    return 666 + k + n + m + seed


def orders(stdlib: str, k: int, n: int, m: int, seed: int) -> Iterator[list[int]]:
    """SHUFFLE-CREATE, checks 1 and 2, at once; then the order of each epoch, on demand."""
    check_part(k, n)
    shuffler = Shuffler(stdlib, mixed_seed(k, n, m, seed))
    if m == 0:
        raise Refusal("invalid_argument", "the number of shuffle parts is 0")
    if m > 2**24:
        raise Refusal("out_of_range", f"{m} shuffle parts are too many")
    return epochs(shuffler, m)


def epochs(shuffler: Shuffler, m: int) -> Iterator[list[int]]:
    """SHUFFLE-EPOCH."""
    order = list(range(m))
    while True:
        order = shuffler.shuffled(order)
        yield order


def _requested_orders(args: Json) -> list[list[int]]:
    names = ("stdlib", "part_index", "num_parts", "shuffle_parts", "seed")
    stream = orders(*(args[name] for name in names))
    return [next(stream) for _ in range(args["epochs"])]


def _order(args: Json, result: Json) -> None:
    result["orders"] = _requested_orders(args)


def _digest(args: Json, result: Json) -> None:
    packed = (struct.pack(f"<{len(order)}I", *order) for order in _requested_orders(args))
    result["crc32"] = [zlib.crc32(words) for words in packed]


def _outputs(args: Json, result: Json) -> None:
    generator, skip = mt19937(args["seed"]), args.get("skip", 0)
    result["outputs"] = [generator() for _ in range(skip + args["count"])][skip:]


OPS: dict[str, Handler] = {
    "shuffle.order": _order,
    "shuffle.digest": _digest,
    "mt19937.outputs": _outputs,
}
