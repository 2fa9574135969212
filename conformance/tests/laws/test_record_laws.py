"""The laws of chapters 3 to 5, on generated input, for the C library and for the model.

Inputs are built from few ingredients, so that magics, terminators and cuts often collide.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from law_tools import ask_model, made_of, seeded

from mxref_conformance.model.recordio import MAGIC, encode

records = st.lists(made_of(MAGIC, b"a", b"bcde", bytes(4), max_size=5), min_size=1, max_size=6)
texts = made_of(b"a", b"b" * 15, b"\0", b"\r", b"\n", max_size=16).filter(bool)
index_texts = made_of(b"0", b"12", b"9" * 19, *(bytes([b]) for b in b" \t,-+x\r\n"), max_size=12)
uris = made_of(*b"0 1 2 [01] ; ? # = ./".split(), max_size=5).map(bytes.decode)
part_counts = st.integers(1, 9)
stdlibs = st.sampled_from(["libstdc++-11", "libstdc++-7", "libstdc++-4", "libc++"])
seeds = st.integers(-(2**63), 2**63 - 1)
shuffles = st.fixed_dictionaries(
    {"shuffle_parts": st.integers(1, 9), "seed": seeds, "stdlib": stdlibs}
)
steps = st.lists(
    st.sampled_from(["read", "read_chunks", "read_mixed", "before_first"]).map(lambda name: [name])
    | st.tuples(st.sampled_from(["read", "hint_chunk_size"]), st.integers(0, 20)).map(list)
    | st.tuples(st.just("reset_partition"), st.integers(0, 2), st.integers(2, 4)).map(list),
    min_size=1,
    max_size=6,
)


def stored(payloads):
    return b"".join(map(encode, payloads))


def hexes(payloads):
    return [payload.hex() for payload in payloads]


@st.composite
def data_sets(draw):
    """A type, the contents of some files, and the records that they hold."""
    if draw(st.booleans()):
        files = draw(st.lists(texts, min_size=1, max_size=3))
        return "text", files, hexes(line for text in files for line in text.splitlines() if line)
    files = draw(st.lists(records, min_size=1, max_size=3))
    return "recordio", [*map(stored, files)], hexes(record for file in files for record in file)


@st.composite
def damaged_files(draw):
    """A RecordIO file with a few of its bytes replaced by more or fewer others."""
    data = stored(draw(records))
    at = draw(st.integers(0, len(data)))
    junk = draw(made_of(MAGIC, b"\0", b"\4", b"\x20", b"\x40", b"\x60", bytes(4), max_size=3))
    return data[:at] + junk + data[at + draw(st.sampled_from([len(junk), 1, 4])) :]


@contextmanager
def on_disk(kind, files):
    with tempfile.TemporaryDirectory() as folder:
        for number, data in enumerate(files):
            Path(folder, str(number)).write_bytes(data)
        yield {"dir": folder, "uri": ";".join(map(str, range(len(files)))), "type": kind}


def read_all_parts(ask, n, rewinds=0, **args):
    """The errors of the parts, and their records one after another."""
    steps = [["before_first"]] * rewinds + [["read"]]
    replies = [ask("split.run", part_index=k, num_parts=n, steps=steps, **args) for k in range(n)]
    delivered = [record for _, result in replies for record in result["results"][-1]]
    return [error for error, _ in replies if error], delivered


@seeded
@given(data_sets(), part_counts)
def test_parts_give_every_record_once_and_in_order(ask, data_set, n):
    kind, files, expected = data_set
    with on_disk(kind, files) as args:
        assert read_all_parts(ask, n, **args) == ([], expected)


@seeded
@given(data_sets(), part_counts, shuffles, st.integers(0, 2))
def test_shuffled_parts_give_every_record_once_in_each_epoch(ask, data_set, n, shuffle, epoch):
    kind, files, expected = data_set
    with on_disk(kind, files) as args:
        errors, delivered = read_all_parts(ask, n, epoch, **args, **shuffle)
    assert (errors, sorted(delivered)) == ([], sorted(expected))


@seeded
@given(records, part_counts, st.booleans(), seeds)
def test_a_rebuilt_index_reaches_every_record_once(ask, payloads, n, shuffled, seed):
    data = stored(payloads)
    _, entries = ask("index.build", bytes=data.hex())
    index = ask("index.format", **entries)[1]["bytes"]
    looked_up = ask("recordio.lookup", bytes=data.hex(), index=index, keys=entries["keys"])
    assert looked_up == (None, {"records": hexes(payloads)})

    with on_disk("indexed_recordio", [data, bytes.fromhex(index)]) as args:
        args |= {"uri": "0", "index_uri": "1", "index_shuffle": shuffled, "seed": seed}
        errors, delivered = read_all_parts(ask, n, **args)
    assert (errors, sorted(delivered)) == ([], sorted(hexes(payloads)))


@seeded
@given(stdlibs, st.integers(1, 300), seeds)
def test_each_order_is_a_permutation(ask, stdlib, m, seed):
    part = {"part_index": 1, "num_parts": 3}
    _, result = ask("shuffle.order", stdlib=stdlib, shuffle_parts=m, seed=seed, epochs=3, **part)
    assert [sorted(order) for order in result["orders"]] == [list(range(m))] * 3


@seeded
@given(records)
def test_what_is_written_is_read_back(ask, payloads):
    _, written = ask("recordio.write", records=hexes(payloads))
    assert ask("recordio.read", **written) == (None, {"records": hexes(payloads)})


@seeded
@given(records, st.data())
def test_a_cut_file_gives_its_whole_records_and_then_fails(ask, payloads, data):
    ends = [len(stored(payloads[:count])) for count in range(len(payloads) + 1)]
    cut = data.draw(st.integers(0, ends[-1]))
    whole = payloads[: sum(end <= cut for end in ends[1:])]
    assert ask("recordio.read", bytes=stored(payloads)[:cut].hex()) == (
        None if cut in ends else "truncated",
        {"records": hexes(whole)},
    )


@seeded
@given(records, part_counts, st.data())
def test_a_damaged_magic_is_reported_and_invents_no_record(ask, payloads, n, data):
    file = bytearray(stored(payloads))
    magics = [at for at in range(0, len(file), 4) if file.startswith(MAGIC, at)]
    file[data.draw(st.sampled_from(magics)) + data.draw(st.integers(0, 3))] ^= 0xFF
    with on_disk("recordio", [file]) as args:
        errors, delivered = read_all_parts(ask, n, **args)
    originals = iter(hexes(payloads))
    assert errors == ["corrupt"]
    assert all(record in originals for record in delivered)


@seeded
@given(damaged_files(), part_counts)
def test_no_cut_hides_damage(ask, file, n):
    """SPLIT-DAMAGE: either some part fails, or the parts give what one reader gives."""
    with on_disk("recordio", [file]) as args:
        errors, delivered = read_all_parts(ask, n, **args)
    assert errors or ask("recordio.read", bytes=file.hex()) == (None, {"records": delivered})


@settings(seeded, max_examples=200)
@given(
    data_sets() | st.tuples(st.just("recordio"), st.lists(damaged_files(), max_size=2)),
    st.integers(0, 2),
    st.just({}) | shuffles | st.fixed_dictionaries({"uri": uris}),
    steps,
)
def test_c_runs_a_split_as_the_model_does(ask_c, data_set, k, options, steps):
    with on_disk(*data_set[:2]) as args:
        args |= {"part_index": k, "num_parts": 3, "steps": steps} | options
        assert ask_c("split.run", **args) == ask_model("split.run", **args)


@settings(seeded, max_examples=200)
@given(damaged_files(), st.sampled_from(["dmlc", "aws"]), index_texts)
def test_c_reads_damaged_files_and_indexes_as_the_model_does(ask_c, file, join, index):
    for op, args in (
        ("recordio.read", {"bytes": file.hex(), "join": join}),
        ("index.build", {"bytes": file.hex(), "join": join}),
        ("index.parse", {"bytes": index.hex()}),
    ):
        assert ask_c(op, **args) == ask_model(op, **args)


def test_a_number_in_an_index_may_have_any_count_of_digits(ask):
    padded = b"0" * 5000 + b"7\t8\n"
    assert ask("index.parse", bytes=padded.hex()) == (None, {"keys": ["7"], "offsets": ["8"]})
    assert ask("index.parse", bytes=(b"1" + padded).hex())[0] == "out_of_range"
