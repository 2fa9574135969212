"""mxref.torch, and the training example."""

import io
import os
import re
import socket
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from support import ROOT, face_set, image_record, run, write_pack, zero_magic
from torch.utils.data import DataLoader, DistributedSampler

import mxref
from mxref.torch import ImageRecordDataset, RecordDataset


def png(colour):
    encoded = io.BytesIO()
    Image.new("RGB", (3, 2), colour).save(encoded, "PNG")
    return encoded.getvalue()


RED = png("red")


@pytest.mark.parametrize("bad_records", ["raise", "skip", "unchecked"])
def test_a_face_set_gives_its_images_and_their_identities(bad_records):
    write_pack(face_set(RED))
    dataset = ImageRecordDataset("a.rec", bad_records=bad_records)
    assert (dataset.layout, dataset.keys.tolist()) == ("insightface", [1, 2])
    assert [(image[0, 0].tolist(), label) for image, label in dataset] == [([255, 0, 0], 0)] * 2


@pytest.mark.parametrize("first_key", [0, 1])
def test_a_multi_label_file_is_no_face_set(first_key):
    write_pack({key: image_record([3, 4], key, RED) for key in range(first_key, 5)})
    labels = [label.tolist() for _, label in ImageRecordDataset("a.rec")]
    assert labels == [[3, 4]] * (5 - first_key)


def test_plain_records_get_no_labels():
    records = [b"\x0a\x20\x0a\x06values\x12\x16" + bytes(range(22))] * 3
    write_pack(records)
    assert list(RecordDataset("a.rec")) == records
    assert RecordDataset("a.rec", transform=len)[-1] == 34
    with pytest.raises(mxref.InvalidArgumentError, match="no image headers"):
        ImageRecordDataset("a.rec")


@pytest.mark.parametrize("fault", ["no image", "no magic"])
def test_bad_records_are_listed_before_training(fault):
    write_pack([image_record(1, key, b"" if key == 1 else b"jpeg") for key in range(3)])
    if fault == "no magic":
        zero_magic(36)
    with pytest.raises(mxref.CorruptError, match=r"(?s)a\.rec.*key 1, offset 36"):
        ImageRecordDataset("a.rec")
    assert ImageRecordDataset("a.rec", bad_records="skip").keys.tolist() == [0, 2]
    assert len(ImageRecordDataset("a.rec", bad_records="unchecked")) == 3


@pytest.mark.parametrize("bad_records", ["raise", "skip"])
def test_rows_that_only_look_like_headers_are_all_kept(bad_records):
    rows = [np.float32([first, *range(1, 8)]).tobytes() for first in (0, 0, 0.5, 0)] + [bytes(24)]
    write_pack(rows)
    with pytest.warns(UserWarning, match=r"(?s)key 2, .*key 4, "):
        assert list(RecordDataset("a.rec", bad_records=bad_records)) == rows


def test_a_damaged_record_is_bad_whatever_it_holds():
    write_pack([b"a", b"b", b"c"])
    zero_magic(12)
    with pytest.raises(mxref.CorruptError, match="key 1, offset 12"):
        RecordDataset("a.rec")
    assert list(RecordDataset("a.rec", bad_records="skip")) == [b"a", b"c"]


@pytest.mark.parametrize("bad_records", ["raise", "unchecked"])
def test_an_image_under_a_key_that_the_root_sets_aside_is_a_sample(bad_records):
    write_pack(face_set(RED) | {0: image_record([3, 360], 0), 10: image_record(0, 10, RED)})
    dataset = ImageRecordDataset("a.rec", bad_records=bad_records)
    assert (dataset.layout, dataset.keys.tolist()) == ("insightface", [1, 2, 10])


def test_damaged_metadata_costs_no_sample():
    write_pack(
        {1: image_record(0, 1, RED), 0: image_record([2, 4], 0)}
        | {key: image_record([1, 2], key) for key in (2, 3)}
    )
    os.truncate("a.rec", os.path.getsize("a.rec") - 1)
    assert ImageRecordDataset("a.rec").keys.tolist() == [1]


@pytest.mark.parametrize("index", ["0\t0\n0\t12\n", "0\t0\n1\t12\n2\t12\n"])
def test_an_index_that_repeats_itself_is_reported(index):
    write_pack([b"a", b"b"])
    with open("a.idx", "w") as file:
        file.write(index)
    with pytest.warns(UserWarning, match="1 of the samples"):
        RecordDataset("a.rec")


def test_an_index_may_be_named_in_capitals():
    write_pack({7: b"a", 3: b"b"})
    os.rename("a.idx", "a.IDX")
    assert RecordDataset("a.rec").keys.tolist() == [7, 3]


def test_samples_lost_with_the_end_of_the_file_are_found():
    write_pack([image_record(1, key, b"jpeg") for key in range(4)])
    os.truncate("a.rec", 50)
    assert RecordDataset("a.rec", bad_records="skip").keys.tolist() == [0]


def test_an_index_may_select_some_records():
    write_pack([b"a", b"b", b"c"])
    with open("some.idx", "w") as index:
        index.write("2\t24\n0\t0\n")
    assert list(RecordDataset("a.rec", "some.idx")) == [b"c", b"a"]


def test_an_index_that_was_cut_short_is_reported():
    write_pack([b"a", b"b", b"c"])
    os.truncate("a.idx", 4)
    with pytest.warns(UserWarning, match="leaves out 2 of the records"):
        assert list(RecordDataset("a.rec")) == [b"a"]


def test_a_file_needs_no_index():
    write_pack({7: b"a", 3: b"b"})
    os.remove("a.idx")
    assert list(RecordDataset("a.rec")) == [b"a", b"b"]
    with pytest.raises(mxref.NotFoundError):
        RecordDataset("a.rec", "a.idx")
    faces = face_set(RED)
    write_pack({key: faces[key] for key in (1, 2, 0, 3)})
    os.remove("a.idx")
    assert ImageRecordDataset("a.rec").keys.tolist() == [1, 2]


def test_an_image_that_cannot_be_decoded_is_named_by_file_key_and_offset():
    write_pack({5: image_record(1, 0, b"jpeg"), 6: image_record(1, 0, b"jpeg")})
    with pytest.raises(mxref.CorruptError, match=r"key 6: a\.rec: offset 36: "):
        ImageRecordDataset("a.rec")[1]


def test_a_label_that_may_have_been_rounded_is_reported():
    write_pack([image_record(16880352, 0, RED)])
    with pytest.warns(UserWarning, match="key 0"):
        assert len(ImageRecordDataset("a.rec")) == 1


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_deliver_every_sample(method):
    write_pack([image_record(key, key, png((key, key, key))) for key in range(20)])
    dataset = ImageRecordDataset("a.rec", grey=True, transform=np.transpose)
    assert isinstance(dataset, torch.utils.data.Dataset)
    batches = list(DataLoader(dataset, 4, num_workers=2, multiprocessing_context=method))
    images, labels = map(torch.cat, zip(*batches, strict=True))
    assert (images.shape, labels.dtype) == ((20, 3, 2), torch.float32)
    assert images[:, 0, 0].tolist() == labels.tolist() == list(range(20))


def test_ranks_take_equal_steps_where_a_split_would_give_one_and_nine():
    write_pack([b"y" * 100] + [b"x"] * 9)
    dataset = RecordDataset("a.rec")
    loaders = [DataLoader(dataset, sampler=DistributedSampler(dataset, 2, rank)) for rank in (0, 1)]
    assert [len(list(loader)) for loader in loaders] == [5, 5]


def test_two_ranks_train_in_step_on_every_sample():
    example = ROOT / "docs/examples/train_fashion_mnist.py"
    # One sample more than 2 x 40 batches: without the sampler's padding, one rank would hang.
    run(sys.executable, example, "pack", "fashion.rec", "--count=5121")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    output = run(
        *[sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2"],
        *["--redirects=1", "--tee=1"],  # PyTorch 1.13 cannot parse their defaults on Python 3.11.
        *["--master_addr=127.0.0.1", f"--master_port={port}", example, "train", "fashion.rec"],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
    ).stdout
    accuracies = re.findall(r"steps \[41, 41\], saw 5121 of 5121 samples, \D+([\d.]+)", output)
    assert len(accuracies) == 2, output
    assert float(accuracies[1]) > 0.7
