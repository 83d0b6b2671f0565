"""Times whole calls of the Python package, beside OpenCV and scikit-image.

benches/README.md has the method.
"""

import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.segmentation import clear_border

import zerun

TRIALS = 7
PIXELS = [("uint8", 1), ("uint8", 3), ("uint8", 4), ("uint16", 1), ("float32", 1)]
FILTERS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
IMPORT = "import numpy, time; t = time.perf_counter(); import zerun; print(time.perf_counter() - t)"


def best(call: Callable[[], object], runs: int = 1) -> float:
    call()
    return min(timeit.repeat(call, number=runs, repeat=TRIALS)) / runs


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], Any], runs: int = 1) -> float:
    if not np.allclose(ours(), theirs(), rtol=0, atol=1 if "remap" in name else 0):
        sys.exit(f"{name}: the results differ")
    own, peer = best(ours, runs), best(theirs, runs)
    print(f"{name:40} {own * 1e3:8.3f} ms {peer / own:7.2f} x")
    return peer / own


def lens(width: int, height: int) -> list[NDArray[np.float32]]:
    """The map of `zerun bench`."""
    v, u = (np.mgrid[:height, :width] - np.reshape([height / 2, width / 2], (2, 1, 1))) / (
        width / 2
    )
    r2 = u**2 + v**2
    scale = (1 - 0.2 * r2 + 0.05 * r2**2) * width / 2
    return [(u * scale + width / 2).astype(np.float32), (v * scale + height / 2).astype(np.float32)]


def remaps(width: int, height: int, runs: int) -> None:
    (map_x, map_y), ratios = lens(width, height), []
    for name, interpolation in FILTERS.items():
        for dtype, channels in PIXELS:
            noise = np.random.default_rng(1).integers(0, 256, (height, width, channels), np.uint8)
            image = noise.astype(dtype).squeeze()
            ours = partial(zerun.remap, image, map_x, map_y, interpolation)
            theirs = partial(cv2.remap, image, map_x, map_y, interpolation)
            ratios.append(compare(f"remap {width} {name} {dtype} x {channels}", ours, theirs, runs))
    print(f"remap {width} x {height}: {statistics.geometric_mean(ratios):.2f} x in the mean")


def exclusions() -> None:
    ids = np.kron(np.arange(1, 16**3 + 1).reshape(16, 16, 16), np.ones((16, 16, 16), int))
    for dtype in ("uint16", "int32", "int64"):
        labels = ids.astype(dtype)
        ours = partial(zerun.exclude_edges, labels, keep_ids=True)
        compare(f"exclude_edges {dtype}", ours, partial(clear_border, labels))


def overheads() -> None:
    image, pairs = np.arange(16, dtype=np.uint8).reshape(4, 4), np.zeros((4, 4, 2), np.float32)
    calls: dict[str, Callable[[], object]] = {
        "remap": lambda: zerun.remap(image, pairs),
        "label": lambda: zerun.label(image),
        "exclude_edges": lambda: zerun.exclude_edges(image),
    }
    for name, call in calls.items():
        print(f"{name} of 4 x 4: {best(call, 2000) * 1e6:.1f} us")
    command = [sys.executable, "-c", IMPORT]
    seconds = min(float(subprocess.check_output(command)) for _ in range(TRIALS))
    print(f"import zerun, after NumPy: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    cv2.setNumThreads(zerun.devices()[-1].compute_units)
    remaps(3840, 2160, 1)
    remaps(640, 480, 20)
    exclusions()
    overheads()
