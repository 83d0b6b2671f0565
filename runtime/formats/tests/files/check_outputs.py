"""Reads each file in a folder with another library, and compares it with the NPY of its name."""

import sys
from pathlib import Path

import cv2
import nrrd
import numpy as np
import tifffile

for path in Path(sys.argv[1]).iterdir():
    expected = np.load(path.with_suffix(".npy"))
    assert expected.dtype.name == path.stem.split("-")[0], path
    assert (expected.ravel() == np.arange(expected.size) % 100).all(), path
    spaced = "spaced" in path.stem
    if path.suffix == ".tif":
        tiff = tifffile.TiffFile(path)
        got = tiff.asarray()
        if spaced:
            assert tiff.pages[0].resolution == (2, 1 / 0.75), path
            assert tiff.imagej_metadata["spacing"] == 3, path
    elif path.suffix == ".nrrd":
        got, header = nrrd.read(str(path), index_order="C")
        if spaced:
            assert (header["space directions"] == np.diag([0.5, -0.75, 3])).all(), path
            assert list(header["space origin"]) == [1, 2, 3], path
    elif path.suffix == ".png":
        got = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        if got.ndim == 3:
            got = got[..., {2: [0, 3], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[expected.shape[2]]]
    else:
        continue
    np.testing.assert_array_equal(got, expected, str(path), strict=True)
    print(path.name)
