"""The chapter on pixels, colour and the sample, and the ops that run all the steps."""

import colorsys
import math
import operator
import statistics
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from . import png
from .errors import Refusal
from .pixel_geometry import Geometry, level
from .pixel_options import DEVIATIONS, MEANS, checked
from .png import Picture, Pixel
from .wire import Handler, Json, float32

EIGENVALUES = (55.46, 4.794, 1.148)
EIGENVECTORS = ((-0.5675, 0.7192, 0.4009), (-0.5808, -0.0045, -0.8140), (-0.5836, -0.6948, 0.4203))


def recoloured(picture: Picture, change: Callable[[Pixel], list[float]]) -> Picture:
    """Applies a change to the colours of each pixel, and leaves alpha alone."""
    return [[(*map(level, change(pixel[:3])), *pixel[3:]) for pixel in row] for row in picture]


def grey(pixel: Pixel) -> int:
    return pixel[0] if len(pixel) == 1 else png.grey_of(pixel)


def faded(picture: Picture, name: str, f: float) -> Picture:
    """One row of the table of PIXEL-JITTER."""
    mean = statistics.fmean(grey(pixel) for row in picture for pixel in row)

    def change(pixel: Pixel) -> list[float]:
        g = {"brightness": 0, "contrast": mean, "saturation": grey(pixel)}[name]
        return [f * v + (1 - f) * g for v in pixel]

    return recoloured(picture, change)


def jittered(picture: Picture, options: Json, draw: Random) -> Picture:
    """PIXEL-JITTER."""
    for name in draw.sample(["brightness", "contrast", "saturation"], 3):
        if amount := options[name]:
            picture = faded(picture, name, 1 + draw.uniform(-amount, amount))
    return picture


def shifted(picture: Picture, options: Json, draw: Random) -> Picture:
    """PIXEL-HLS."""
    amounts = [options[f"random_{name}"] for name in "hls"]
    shifts = [int(r * (draw.uniform(-1, 1) + 4 * draw.uniform(-1, 1)) / 5) for r in amounts]

    def change(pixel: Pixel) -> list[float]:
        parts = zip(
            colorsys.rgb_to_hls(*(v / 255 for v in pixel)), shifts, (180, 255, 255), strict=True
        )
        moved = (min(max(round(part * top) + shift, 0), top) / top for part, shift, top in parts)
        return [255 * v for v in colorsys.hls_to_rgb(*moved)]

    return recoloured(picture, change) if any(amounts) else picture


def with_noise(picture: Picture, options: Json, draw: Random) -> Picture:
    """PIXEL-PCA."""
    weights = [value * draw.gauss(0, options["pca_noise"]) for value in EIGENVALUES]
    added = [math.floor(sum(map(operator.mul, weights, row))) for row in EIGENVECTORS]
    return recoloured(picture, lambda pixel: [*map(operator.add, pixel, added)])


def sample_of(picture: Picture, args: Json, o: Json, draw: Random) -> list[float]:
    """PIXEL-NORMALISE, PIXEL-MIRROR and PIXEL-LAYOUT."""
    channels, height, width = args["data_shape"]
    gain = 1 + draw.uniform(-o["max_random_contrast"], o["max_random_contrast"])
    light = draw.uniform(-o["max_random_illumination"], o["max_random_illumination"])

    def element(c: int, y: int, x: int) -> float:
        v, mean = picture[y][x][c], o[MEANS[c]]
        if "mean_image" in args:
            mean = args["mean_image"][(c * height + y) * width + x]
        if o["dtype"] == "int8":
            return min(max(v - int(mean + math.copysign(0.5, mean)), -128), 127)
        if o["dtype"] == "uint8":
            return v
        return float32(((v - mean) * gain + light) * o["scale"] / o[DEVIATIONS[c]])

    mirrored = o["mirror"] or (o["rand_mirror"] and draw.random() < 0.5)
    planes, rows, columns = range(channels), range(height), range(width)[:: -1 if mirrored else 1]
    if o["layout"] == "NHWC":
        return [element(c, y, x) for y in rows for x in columns for c in planes]
    return [element(c, y, x) for c in planes for y in rows for x in columns]


def samples(args: Json) -> Iterator[list[float]]:
    """Samples of one image, each with draws of its own."""
    shape, draw = args["data_shape"], Random(0)
    options = checked(args.get("options", {}), shape)
    if "mean_image" in args and len(args["mean_image"]) != math.prod(shape):
        raise Refusal("invalid_argument", "the mean image has not the shape of a sample")
    decoded = png.decode(bytes.fromhex(args["bytes"]), shape[0])
    geometry = Geometry(options, shape, draw)
    while True:
        picture = geometry(decoded)
        for step in (jittered, shifted, with_noise):
            picture = step(picture, options, draw)
        yield sample_of(picture, args, options, draw)


def _transform(args: Json, result: Json) -> None:
    result["sample"] = next(samples(args))


def _draws(args: Json, result: Json) -> None:
    elements = list(zip(*islice(samples(args), args["count"]), strict=True))
    result["mean"] = [*map(statistics.fmean, elements)]
    result["deviation"] = [*map(statistics.pstdev, elements)]
    result["least"], result["greatest"] = [*map(min, elements)], [*map(max, elements)]


OPS: dict[str, Handler] = {"image.transform": _transform, "image.draws": _draws}
