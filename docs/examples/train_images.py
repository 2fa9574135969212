"""Trains a small network from JPEG packs on any number of ranks, and can resume in mid-epoch.

    torchrun --nproc_per_node=2 --master_addr=127.0.0.1 train_images.py train.rec val.rec

ImageRecordIter gives each rank its share, in equally many batches, so no rank is left waiting for
a gradient. Stop the run at any time and start it again: it goes on from the last checkpoint, and
ends with the same weights as if it had never stopped.
"""

import argparse
from pathlib import Path
from typing import Any

import torch

# PyTorch imports this by itself later, and the module then keeps the process group for ever. The
# group's threads would still run while Python exits, and now and then abort it.
import torch.distributed.nn
from torch import distributed, nn

import mxref as mx

SIDE = 28


def images(path: Path, batch_size: int, **options: Any) -> mx.io.ImageRecordIter:
    """Gives this rank's share of a pack."""
    return mx.io.ImageRecordIter(
        path_imgrec=path,
        path_imgidx=path.with_suffix(".idx"),
        data_shape=(3, SIDE, SIDE),
        batch_size=batch_size,
        num_parts=distributed.get_world_size(),
        part_index=distributed.get_rank(),
        resize=SIDE,
        scale=1 / 255,
        preprocess_threads=2,
        **options,
    )


def tensors(batch: mx.io.DataBatch) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.from_numpy(batch.data[0]), torch.from_numpy(batch.label[0]).long()


def say(message: str) -> None:
    if distributed.get_rank() == 0:
        print(message, flush=True)


@torch.no_grad()  # type: ignore[untyped-decorator, unused-ignore]
def score(network: nn.Module, validation: mx.io.ImageRecordIter) -> str:
    """Leaves out the filler, so that each sample counts once, and shows that by its key."""
    results = []
    for batch in validation:
        data, labels = tensors(batch)
        is_right = network(data).argmax(1) == labels
        rows = list(zip(batch.index.tolist(), is_right.tolist(), strict=True))
        results += rows[: len(rows) - (batch.pad or 0)]
    ranks: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(ranks, results)
    keys, right = zip(*(result for rank in ranks for result in rank), strict=True)
    return (
        f"{len(keys)} scores for {len(set(keys))} of {validation.num_samples} samples, "
        f"accuracy {sum(right) / len(right):.3f}"
    )


def save(path: Path, step: int, parts: dict[str, Any]) -> None:
    """One rank's state serves all. It takes the old checkpoint's place only once it is whole."""
    if distributed.get_rank() == 0:
        draft = path.with_suffix(".part")
        torch.save(
            {"step": step} | {name: part.state_dict() for name, part in parts.items()}, draft
        )
        draft.replace(path)


def restore(path: Path, parts: dict[str, Any]) -> int:
    """Gives the number of steps taken so far."""
    if not path.exists():
        return 0
    state = torch.load(path)
    for name, part in parts.items():
        part.load_state_dict(state[name])
    say(f"resuming in epoch {parts['data'].epoch}, after step {state['step']}")
    return int(state["step"])


def train(options: argparse.Namespace) -> None:
    training = images(
        options.train, options.batch_size, shuffle=True, pad=2, fill_value=0, rand_crop=True
    )
    validation = images(options.validation, options.batch_size)
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(3, 16, 5, stride=2, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(16 * (SIDE // 4) ** 2, options.classes)),
    )
    optimizer = torch.optim.Adam(network.parameters(), lr=0.005)
    parts = {"network": network, "optimizer": optimizer, "data": training}
    step = restore(options.checkpoint, parts)
    model = nn.parallel.DistributedDataParallel(network)

    while training.epoch < options.epochs:
        for batch in training:
            data, labels = tensors(batch)
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(data), labels).backward()
            optimizer.step()
            step += 1
            if step % options.save_every == 0:
                save(options.checkpoint, step, parts)
            if step == options.stop_after:
                return
        say(f"epoch {training.epoch}: step {step}, {score(network, validation)}")
        training.reset()
        save(options.checkpoint, step, parts)


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains on one pack, and scores on another.")
    parser.add_argument("train", type=Path, help="a .rec file, with its .idx beside it")
    parser.add_argument("validation", type=Path, help="likewise")
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=32, help="on each rank")
    parser.add_argument("--checkpoint", type=Path, default="checkpoint.pt")
    parser.add_argument("--save-every", type=int, default=10, metavar="STEPS")
    parser.add_argument("--stop-after", type=int, metavar="STEP", help="as a crash would")
    options = parser.parse_args()
    distributed.init_process_group("gloo")
    train(options)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
