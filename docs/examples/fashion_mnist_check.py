"""Holds what fashion_mnist.c delivered against the original files, with NumPy alone."""

import argparse
import sys

import numpy as np

ROW = np.dtype([("id", "i8"), ("label", "f4"), ("pooled", "f4", (14, 14))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("images", "labels", "pooled"):
        parser.add_argument(name)
    paths = parser.parse_args()

    images = np.fromfile(paths.images, np.uint8, offset=16).reshape(-1, 28, 28)
    labels = np.fromfile(paths.labels, np.uint8, offset=8)
    rows = np.fromfile(paths.pooled, ROW)
    ids = rows["id"]
    expected = images.reshape(-1, 14, 2, 14, 2).max(axis=(2, 4))

    claims = {
        f"each of the {len(images):,} images came exactly once": np.array_equal(
            np.sort(ids), np.arange(len(images))
        ),
        "the order was shuffled": bool(np.any(np.diff(ids) < 0)),
        "each image kept its label": np.array_equal(rows["label"], labels[ids]),
        f"all {expected.size:,} pooled values equal NumPy's": np.array_equal(
            rows["pooled"], expected[ids]
        ),
    }
    for claim, holds in claims.items():
        print(f"{'yes' if holds else 'NO '}  {claim}")
    sys.exit(not all(claims.values()))


if __name__ == "__main__":
    main()
