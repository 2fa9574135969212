"""Trains a small network on Fashion-MNIST from a RecordIO file, with any number of ranks.

    python train_fashion_mnist.py pack fashion.rec
    torchrun --nproc_per_node=2 --master_addr=127.0.0.1 train_fashion_mnist.py train fashion.rec

mxref numbers and decodes the samples. DistributedSampler shuffles them and gives each rank equally
many, so no rank is left waiting for a gradient from one that has run out of data.
"""

import argparse
import gzip
from pathlib import Path
from typing import Any

import numpy as np
import torch

# PyTorch imports this by itself later, and the module then keeps the process group for ever. The
# group's threads would still run while Python exits, and now and then abort it.
import torch.distributed.nn
from torch import distributed, nn
from torch.utils.data import DataLoader, DistributedSampler

from mxref import recordio
from mxref.torch import AugmentedImageDataset


def pack(path: Path, source: Path, count: int) -> None:
    """Writes the first `count` training images as PNG, with the calls that MXNet's users know."""
    pixels = gzip.decompress((source / "train-images-idx3-ubyte.gz").read_bytes())
    images = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 28, 28)
    labels = gzip.decompress((source / "train-labels-idx1-ubyte.gz").read_bytes())[8:]
    with recordio.MXIndexedRecordIO(path.with_suffix(".idx"), path, "w") as writer:
        for key, image in enumerate(images[:count]):
            header = recordio.IRHeader(0, labels[key], key, 0)
            writer.write_idx(key, recordio.pack_img(header, image, quality=1, img_fmt=".png"))


class Numbered(AugmentedImageDataset):
    """Adds each sample's key, so that the report can count what really arrived."""

    def __getitem__(self, position: int) -> Any:
        return *super().__getitem__(position), self.keys[position]


def train(path: Path, epochs: int) -> None:
    torch.manual_seed(0)
    dataset = Numbered(path, data_shape=(1, 28, 28), scale=1 / 255, label_dtype=torch.int64)
    sampler = DistributedSampler(dataset)
    loader = DataLoader(dataset, batch_size=64, sampler=sampler, num_workers=2)
    layers = nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, 64), nn.ReLU(), nn.Linear(64, 10))
    model = nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)

    for epoch in range(epochs):
        sampler.set_epoch(epoch)
        steps, right, seen = 0, 0, []
        for images, labels, keys in loader:
            scores = model(images)
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, labels).backward()
            optimizer.step()
            steps += 1
            right += int((scores.argmax(1) == labels).sum())
            seen += keys.tolist()

        ranks: list[Any] = [None] * distributed.get_world_size()
        distributed.all_gather_object(ranks, (steps, right / len(seen), seen))
        if distributed.get_rank() == 0:
            all_steps, accuracies, all_seen = zip(*ranks, strict=True)
            print(
                f"epoch {epoch}: steps {list(all_steps)}, "
                f"saw {len(set().union(*all_seen))} of {len(dataset)} samples, "
                f"training accuracy {np.mean(accuracies):.3f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description="Packs Fashion-MNIST, or trains on the pack.")
    parser.add_argument("action", choices=["pack", "train"])
    parser.add_argument("path", type=Path, help="the .rec file; its .idx lies beside it")
    parser.add_argument("--source", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--count", type=int, default=60000, help="how many images to pack")
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    if options.action == "pack":
        pack(options.path, options.source, options.count)
    else:
        # The group must outlive the model, or PyTorch 1.13 can deadlock as it frees them.
        distributed.init_process_group("gloo")
        train(options.path, options.epochs)
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
