"""Compares `zerun remap` with OpenCV 5.

usage: compare_remap.py ZERUN sweep COUNT
       compare_remap.py ZERUN undistort PHOTO CAMERA.json
"""

import itertools
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FILTERS = {
    "nearest": cv2.INTER_NEAREST,
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "lanczos4": cv2.INTER_LANCZOS4,
}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
    "transparent": cv2.BORDER_TRANSPARENT,
}
TYPES = ["uint8", "uint16", "int16", "float32"]
MAP_OPTIONS = {
    "pairs": ["--map"],
    "planes": ["--map-x", "--map-y"],
    "whole": ["--map"],
    "fixed": ["--map", "--map-fraction"],
}
COEFFICIENTS = ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]
SOURCE_SHAPE = (29, 47)
SHAPE = (41, 70)


@dataclass(frozen=True)
class Case:
    filter: str
    border: str
    dtype: str
    channels: int
    form: str
    relative: bool


def cases(count: int) -> list[Case]:
    """A seeded sample, in which each filter meets each border in turn."""
    random = np.random.default_rng(1)
    groups = []
    for name, border in itertools.product(FILTERS, BORDERS):
        # OpenCV is inconsistent on whole pixels under any other filter.
        forms = [form for form in MAP_OPTIONS if form != "whole" or name == "nearest"]
        rest = list(itertools.product(TYPES, range(1, 5), forms, [False, True]))
        groups.append([Case(name, border, *rest[at]) for at in random.permutation(len(rest))])
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*groups))
    return [case for case in in_turn if case][:count]


def noise(random: np.random.Generator, shape: tuple[int, ...], dtype: str) -> Array:
    if dtype == "float32":
        return random.uniform(-1000, 1000, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)


def make_maps(random: np.random.Generator, case: Case) -> list[Array]:
    """The top rows sample the inside, the middle ones the edges, and the rest mostly the border."""
    size = np.array(SOURCE_SHAPE[::-1])
    positions = random.uniform(5 - size, 2 * size - 5, (*SHAPE, 2))
    positions[:28] = random.uniform(-6, size + 5, (28, SHAPE[1], 2))
    positions[:10] = random.uniform(4, size - 9, (10, SHAPE[1], 2))
    if case.relative:
        positions -= np.indices(SHAPE)[::-1].transpose(1, 2, 0)
        if case.filter == "nearest":
            # Whether OpenCV rounds a half before or after the addition depends on the type.
            positions[np.abs(positions % 1 - 0.5) < 1e-3] += 0.01
    if case.form == "pairs":
        return [positions.astype(np.float32)]
    if case.form == "planes":
        return [positions[..., axis].astype(np.float32) for axis in range(2)]
    whole = np.floor(positions).astype(np.int16)
    fraction = random.integers(0, 1024, SHAPE).astype(np.uint16)
    return [whole] if case.form == "whole" else [whole, fraction]


class Zerun:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def saved(self, name: str, array: Array) -> str:
        path = self.folder / f"{name}.npy"
        np.save(path, array)
        return str(path)

    def remap(self, source: str, *options: str) -> Array:
        output = self.folder / "output.npy"
        subprocess.run([self.program, "remap", source, output, *options], check=True, timeout=120)
        result: Array = np.load(output)
        return result


def difference(got: Array, expected: Array) -> float:
    assert got.dtype == expected.dtype and got.shape == expected.shape, (got.dtype, got.shape)
    return float(np.abs(got.astype(float) - expected).max())


def agrees(zerun: Zerun, random: np.random.Generator, case: Case) -> bool:
    channels = (case.channels,) if case.channels > 1 else ()
    source = noise(random, SOURCE_SHAPE + channels, case.dtype)
    old = noise(random, SHAPE + channels, case.dtype)
    if (case.filter, case.border) == ("cubic", "transparent"):
        old[:] = old[0, 0]  # OpenCV blends with some other pixel's old value.
    values = [float(value) for value in random.integers(-200, 1200, case.channels) / 4]
    maps = make_maps(random, case)

    options = ["--interpolation", case.filter, "--border", case.border]
    for index, option in enumerate(MAP_OPTIONS[case.form]):
        options += [option, zerun.saved(f"map{index}", maps[index])]
    if case.border == "transparent":
        options += ["--onto", zerun.saved("old", old)]
    else:
        options += ["--border-value", ",".join(map(str, values))]
    got = zerun.remap(zerun.saved("source", source), *options, *["--relative"] * case.relative)

    flags = FILTERS[case.filter] | cv2.WARP_RELATIVE_MAP * case.relative
    second: Any = maps[1] if len(maps) > 1 else None
    expected = cv2.remap(source, maps[0], second, flags, old, BORDERS[case.border], values)
    tolerance = 0 if case.filter == "nearest" else 1e-5 * 1000 if case.dtype == "float32" else 1
    off = difference(got, expected)
    if not off <= tolerance:
        print(f"off by {off}: {case}")
    return off <= tolerance


def sweep(zerun: Zerun, count: int) -> None:
    random = np.random.default_rng(2)
    results = [agrees(zerun, random, case) for case in cases(count)]
    print(f"{sum(results)} of {len(results)} cases agree")
    assert all(results)


def undistort(zerun: Zerun, photo: str, camera_file: str) -> None:
    camera = json.loads(Path(camera_file).read_text())
    matrix = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])
    lens = np.array([camera.get(key, 0) for key in COEFFICIENTS])
    # Decoders of JPEG differ a little, so OpenCV gets the pixels that zerun reads.
    height, width = int(camera["height"]), int(camera["width"])
    still = zerun.saved("still", np.zeros((height, width, 2), np.int16))
    pixels = zerun.remap(photo, "--map", still, "--relative")
    x, y = cv2.initUndistortRectifyMap(
        matrix, lens, np.eye(3), matrix, (width, height), cv2.CV_32FC1
    )
    got = zerun.remap(photo, "--undistort", camera_file)
    off = difference(got, cv2.remap(pixels, x, y, cv2.INTER_LINEAR))
    assert off <= 1, f"off by {off}"
    assert difference(got, pixels) > 50, "the lens bent nothing"


def main() -> None:
    assert int(cv2.__version__.split(".")[0]) >= 5, "the oracle is OpenCV 5"
    program, task, *arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        zerun = Zerun(program, Path(folder))
        if task == "sweep":
            sweep(zerun, int(arguments[0]))
        else:
            undistort(zerun, *arguments)


if __name__ == "__main__":
    main()
