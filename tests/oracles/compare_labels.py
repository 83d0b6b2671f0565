"""Compares `zerun exclude-edges` with scikit-image.

usage: compare_labels.py ZERUN [LABELS.tif...]

Without files it draws seeded labels. Each id must be one connected region, since scikit-image
clears only the piece that touches an edge.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from skimage.measure import label
from skimage.segmentation import clear_border, relabel_sequential

Array = NDArray[Any]


def drawn() -> Iterator[Array]:
    random = np.random.default_rng(1)
    for shape, dtype, most in [
        ((31, 45), "uint8", 255),
        ((1, 64, 50), "uint16", 65535),
        ((17, 23, 29), "int32", 5000),
        ((17, 23, 29), "uint32", 3_000_000),
        ((12, 20, 20), "int64", 100_000),
    ]:
        regions = label(random.random(shape) < (0.08 if shape[0] < 20 else 0.25))
        ids = 1 + random.choice(most, regions.max(), replace=False)
        yield np.append(0, ids)[regions].astype(dtype)


def check(program: str, path: Path, labels: Array, output: Path) -> None:
    cleared = clear_border(labels.squeeze()).reshape(labels.shape)
    kept = np.count_nonzero(np.unique(cleared))
    removed = np.count_nonzero(np.unique(labels)) - kept
    assert kept > 0 and removed > 0
    for options, expected in [(["--keep-ids"], cleared), ([], relabel_sequential(cleared)[0])]:
        command = [program, "exclude-edges", str(path), str(output), "--json", *options]
        report = json.loads(subprocess.check_output(command, timeout=120))
        assert (report["kept"], report["removed"]) == (kept, removed), (command, report)
        got = np.load(output)
        assert got.dtype == labels.dtype and np.array_equal(got, expected), command


def main() -> None:
    program, *files = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        saved, output = Path(folder, "labels.npy"), Path(folder, "output.npy")
        for file in files:
            check(program, Path(file), tifffile.imread(file), output)
        for labels in () if files else drawn():
            np.save(saved, labels)
            check(program, saved, labels, output)


if __name__ == "__main__":
    main()
