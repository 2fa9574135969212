"""The races of `mxref.torch`, each a shuffled epoch under a DataLoader, and that of `pool2d`."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from features_inputs import IMAGE_HEADER, Inputs, PlainReader, Race, decoded
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms, tv_tensors

import mxref
import mxref.torch as datasets


class PlainDataset:
    """The data set that people write for themselves, with `make` to turn a record into an item."""

    def __init__(self, path: Path, make: Callable[[bytes], Any]) -> None:
        self.reader, self.make = PlainReader(path), make

    def __len__(self) -> int:
        return len(self.reader.offsets)

    def __getitem__(self, position: int) -> Any:
        return self.make(self.reader.read_idx(position))


def epoch(make: Callable[[], Any], **options: Any) -> Callable[[], int]:
    return lambda: sum(1 for _ in DataLoader(make(), batch_size=50, shuffle=True, **options))


def plain_image(record: bytes) -> tuple[Any, float]:
    return decoded(record[IMAGE_HEADER.size :]), IMAGE_HEADER.unpack_from(record)[1]


def plain_detection(record: bytes) -> tuple[Any, Any]:
    label = np.frombuffer(record, "<f4", IMAGE_HEADER.unpack_from(record)[0], IMAGE_HEADER.size)
    image = decoded(record[IMAGE_HEADER.size + label.nbytes :])
    (height, width, _), objects = image.shape, label[2:].reshape(-1, 5)
    corners = torch.from_numpy(objects[:, 1:] * np.array([width, height] * 2, np.float32))
    boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(height, width))
    return image, {"boxes": boxes, "labels": torch.from_numpy(objects[:, 0].astype(np.int64))}


def races(inputs: Inputs) -> Iterator[Race]:
    path, side = inputs.photos, inputs.height * 7 // 8
    yield Race(
        "`RecordDataset`",
        "a dict and `seek`",
        epoch(lambda: datasets.RecordDataset(inputs.bulk)),
        epoch(lambda: PlainDataset(inputs.bulk, bytes)),
    )
    yield Race(
        "`ImageRecordDataset`",
        "the same and OpenCV",
        epoch(lambda: datasets.ImageRecordDataset(path)),
        epoch(lambda: PlainDataset(path, plain_image)),
    )
    collate = datasets.collate_detections
    yield Race(
        "`DetectionRecordDataset`",
        "the same and OpenCV",
        epoch(lambda: datasets.DetectionRecordDataset(inputs.boxes), collate_fn=collate),
        epoch(lambda: PlainDataset(inputs.boxes, plain_detection), collate_fn=collate),
    )

    steps = transforms.Compose([transforms.RandomResizedCrop(side), transforms.ToTensor()])

    def plain_sample(record: bytes) -> tuple[Any, float]:
        image = Image.open(io.BytesIO(record[IMAGE_HEADER.size :]))
        return steps(image), IMAGE_HEADER.unpack_from(record)[1]

    options: dict[str, Any] = {"random_resized_crop": True, "min_random_area": 0.08}
    yield Race(
        "`AugmentedImageDataset`",
        "the same and torchvision",
        epoch(lambda: datasets.AugmentedImageDataset(path, data_shape=(3, side, side), **options)),
        epoch(lambda: PlainDataset(path, plain_sample)),
    )

    arrays = list(inputs.pixels[::4].transpose(0, 3, 1, 2).astype(np.float32, order="C"))
    tensors = list(map(torch.from_numpy, arrays))
    yield Race(
        "`pool2d`",
        "PyTorch",
        lambda: sum(mxref.pool2d(array, "max", 3, 2).size for array in arrays),
        lambda: sum(torch.nn.functional.max_pool2d(tensor, 3, 2).numel() for tensor in tensors),
    )
