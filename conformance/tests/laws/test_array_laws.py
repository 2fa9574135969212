"""The laws of chapters 1 and 6 to 8, on generated input, for the C library and for the model."""

import itertools
import math
import random
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from law_tools import ask_model, made_of, seeded

from mxref_conformance.compare import first_difference
from mxref_conformance.model import image
from mxref_conformance.model.recordio import MAGIC, encode
from mxref_conformance.model.wire import float32

row_counts, batch_sizes = st.integers(0, 20), st.integers(1, 9)
dtypes = st.sampled_from(["float32", "float64", "uint8", "int32", "int64"])


def assert_agrees_with_the_model(ask_c, op, **args):
    """The same error, and the same values to the last bit."""
    (wanted_error, wanted), (error, result) = ask_model(op, **args), ask_c(op, **args)
    assert error == wanted_error
    assert first_difference(wanted, result, op, tolerance=0) is None


@seeded
@given(st.lists(st.integers(0, 2**32 - 1), max_size=8), st.text("(1,) x", max_size=3))
def test_a_printed_shape_parses_to_itself_whatever_follows(ask, dims, rest):
    text = ask("shape.format", dims=dims)[1]["text"]
    assert ask("shape.parse", text=text + rest) == (None, {"dims": dims, "consumed": len(text)})


@seeded
@given(made_of(*b"1 0 - + , , ) 2147483648 4294967295 x".split(), b" ", max_size=7))
def test_c_parses_shapes_as_the_model_does(ask_c, inside):
    assert_agrees_with_the_model(ask_c, "shape.parse", text=f"({inside.decode()})")


def epochs_of(ask, rows, batch_size, tail, count):
    """Each epoch's indices and last `pad_num`, having checked that values go with their index."""
    _, result = ask("batch.run", rows=rows, batch_size=batch_size, tail=tail, epochs=count)
    assert len(result["epochs"]) == count
    for batches in result["epochs"]:
        index = [i for batch in batches for i in batch["index"]]
        data = [value for i in index for value in ((10 * i, 10 * i + 1) if i >= 0 else (0, 0))]
        assert [value for batch in batches for value in batch["data"]] == data
        assert [value for batch in batches for value in batch["label"]] == [
            max(i, 0) for i in index
        ]
        assert all(len(batch["index"]) == batch_size for batch in batches)
        assert not any(batch["pad_num"] for batch in batches[:-1])
        yield index, batches[-1]["pad_num"] if batches else 0


@seeded
@given(row_counts, batch_sizes)
def test_pad_gives_every_row_once_in_each_epoch(ask, rows, size):
    expected = ([*range(rows), *[-1] * (-rows % size)], -rows % size)
    assert list(epochs_of(ask, rows, size, "pad", 2)) == [expected] * 2


@seeded
@given(row_counts, batch_sizes)
def test_discard_drops_only_what_is_left_over(ask, rows, size):
    expected = ([*range(rows - rows % size)], 0)
    assert list(epochs_of(ask, rows, size, "discard", 2)) == [expected] * 2


@seeded
@given(st.integers(1, 20), batch_sizes)
def test_round_loses_and_repeats_no_row_over_the_epochs(ask, rows, size):
    epochs = list(epochs_of(ask, rows, size, "round", 6))
    stream = [i for index, _ in epochs for i in index]
    assert stream == [position % rows for position in range(len(stream))]
    assert all(index[-1 - pad_num] == rows - 1 for index, pad_num in epochs)


@seeded
@given(
    st.lists(st.lists(st.sampled_from([*range(9), "io"]), max_size=5), min_size=1, max_size=4),
    st.integers(1, 4),
    st.sampled_from(["pad", "round", "discard"]),
    st.lists(st.sampled_from([["try"], ["read", 1], ["read"], ["before_first"]]), max_size=9),
)
def test_c_rewinds_and_fails_as_the_model_does(ask_c, passes, size, tail, steps):
    args = {"passes": passes, "batch_size": size, "tail": tail, "steps": steps}
    assert_agrees_with_the_model(ask_c, "batch.load", source="callback", **args)


def with_csv(ask, text, width, **args):
    """Asks for all the rows of a text, one a batch."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows").write_bytes(text)
        source = {"source": "csv", "dir": folder, "uri": "rows", "data_shape": [width]}
        return ask("batch.load", batch_size=1, steps=[["read"]], **source, **args)


@st.composite
def saved_tables(draw):
    """Rows of float32 values, and a way in which a user might have saved them."""
    width = draw(st.integers(2, 4))
    row = st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=width)
    rows = draw(st.lists(row.map(lambda values: values[:width]), min_size=1, max_size=4))
    separator = draw(st.sampled_from([",", ", ", ";", "|", "\t", "  "]))
    form = draw(st.sampled_from(["{:.8e}", '"{:.8E}"', " {:+.20g}"]))
    above = draw(st.sampled_from([[], ["A title"], [separator.join("wxyz"[:width]), ",,"]]))
    lines = above + [separator.join(map(form.format, values)) for values in rows]
    text = draw(st.sampled_from(["\n", "\r\n", "\n\n"])).join(lines)
    return rows, text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig"])))


@seeded
@given(saved_tables(), st.integers(1, 3))
def test_a_table_reads_the_same_however_it_is_saved_and_split(ask, table, n):
    rows, text = table
    options = {"num_parts": n, "decimal_mark": "point"}
    replies = [with_csv(ask, text, len(rows[0]), part_index=k, **options) for k in range(n)]
    assert [batch["data"] for _, result in replies for batch in result["results"][0]] == rows
    assert not any(error for error, _ in replies)


@seeded
@given(
    made_of(*b'1 1 23 ,456 . - , , ; | " x nan #'.split(), b" ", b"\t", b"\n", b"\n", max_size=8),
    st.integers(1, 3),
    st.sampled_from([{}, {}, {"decimal_mark": "point"}, {"decimal_mark": "comma"}]),
)
def test_c_reads_lines_as_the_model_does(ask_c, text, width, options):
    text += b"\n" + b";".join([b"7"] * width)
    assert with_csv(ask_c, text, width, **options) == with_csv(ask_model, text, width, **options)


@seeded
@given(st.from_regex(r"-?[0-9]{1,20}(\.[0-9]{0,20})?(e-?[0-9]{1,2})?", fullmatch=True), dtypes)
def test_c_reads_numbers_as_the_model_does(ask_c, number, dtype):
    text = number.encode()
    assert with_csv(ask_c, text, 1, dtype=dtype) == with_csv(ask_model, text, 1, dtype=dtype)


@st.composite
def layers(draw):
    """A valid request of `pool.run`, often large enough for the vector kernels."""
    size = [draw(st.integers(1, 4))] * 2 if draw(st.booleans()) else [3, draw(st.integers(1, 4))]
    src = [draw(st.integers(4, 22)), draw(st.integers(4, 6)), draw(st.sampled_from([1, 3, 9]))]
    generator = random.Random(draw(st.integers(0, 2**32)))
    odd = draw(st.sampled_from([[], ["nan"], ["inf", "-inf"], [2.0**100, -(2.0**100)]]))
    palette = odd + [float32(generator.uniform(-9, 9)) for _ in range(40)]
    return {
        "src": src,
        "type": draw(st.sampled_from(["max", "avg", "l2"])),
        "size": size,
        "stride": [draw(st.integers(1, 3)), draw(st.integers(1, 3))],
        "pad": [draw(st.integers(0, k - 1)) for k in size for _ in range(2)],
        "round": draw(st.sampled_from(["floor", "ceil"])),
        "exclude_padding": draw(st.booleans()),
        "input": generator.choices(palette, k=math.prod(src)),
    }


def channels_last(values, channels):
    plane = len(values) // channels
    return [values[c * plane + cell] for cell in range(plane) for c in range(channels)]


@seeded
@given(layers())
def test_the_layouts_agree(ask, args):
    channels = args["src"][2]
    _, planar = ask("pool.run", **args)
    moved = args | {"layout": "nhwc", "input": channels_last(args["input"], channels)}
    assert ask("pool.run", **moved)[1]["output"] == channels_last(planar["output"], channels)


@seeded
@given(layers(), st.integers(-99, 99))
def test_a_constant_plane_stays_constant_without_counted_padding(ask, args, value):
    constant = args | {"exclude_padding": True, "input": [value] * len(args["input"])}
    _, result = ask("pool.run", **constant)
    expected = abs(value) if args["type"] == "l2" else value
    assert result["output"] == [expected] * math.prod(result["dst"])


@seeded
@given(layers())
def test_c_pools_as_the_model_does(ask_c, args):
    assert_agrees_with_the_model(ask_c, "pool.run", **args)


payloads = made_of(MAGIC, b"a", b"bcde", bytes(4), max_size=4)
labels = st.sampled_from([0.0, 1.0, 0.5, 2.0**25, [2.0, 3.0], [3.0, 4.0]])
images = st.builds(image.pack, labels, st.integers(0, 4), st.just(0), payloads)


@st.composite
def damaged_packs(draw):
    """A pack with one byte changed and perhaps its end cut off, and its first offsets."""
    stored = [
        encode(record) for record in draw(st.lists(images | payloads, min_size=1, max_size=5))
    ]
    data = bytearray(b"".join(stored))
    data[draw(st.integers(0, len(data) - 1))] = draw(st.sampled_from([0, 4, 12, 16, 32, 96]))
    offsets = [0, *itertools.accumulate(map(len, stored[:-1]))]
    return data[: len(data) - draw(st.sampled_from([0, 0, 1, 6]))], offsets


@seeded
@given(damaged_packs())
def test_a_scan_accounts_for_every_byte(ask, pack):
    data, _ = pack
    _, scan = ask("pack.scan", bytes=data.hex())
    lost = [each for each in scan["findings"] if each["cause"] != "stray_magic"]
    ends = {int(finding["offset"]): int(finding["end"]) for finding in lost}
    starts = sorted([*ends, *map(int, scan["offsets"])])
    records = iter(scan["records"])
    assert starts[0] == 0
    for start, end in itertools.pairwise([*starts, len(data)]):
        if start in ends:
            assert ends[start] == end
        else:
            whole = ask("recordio.read", bytes=data[start:end].hex())
            assert whole == (None, {"records": [next(records)]})


@seeded
@given(damaged_packs(), st.none() | st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5))))
def test_c_surveys_packs_as_the_model_does(ask_c, pack, entries):
    data, offsets = pack
    index = "".join(f"{key}\t{[*offsets, *[4, 999] * 3][at]}\n" for key, at in entries or [])
    options = {} if entries is None else {"index": index.encode().hex()}
    assert_agrees_with_the_model(ask_c, "pack.survey", bytes=data.hex(), **options)


@seeded
@given(
    st.sampled_from([b"", b"0\t1\t", b"0,1,", b"0 1 "]),
    made_of(*b'1 2.5 x a.jpg , ; " " #'.split(), b" ", b" ", b"\t", b"\r\n", max_size=8),
)
def test_c_reads_lists_as_the_model_does(ask_c, start, rest):
    assert_agrees_with_the_model(ask_c, "list.parse", bytes=(start + rest).hex())
