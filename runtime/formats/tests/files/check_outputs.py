"""Reads each file in a folder with another library, and compares it with the NPY of its name."""

import sys
from pathlib import Path

import cv2
import nibabel
import nrrd
import numpy as np
import tifffile
from numpy.lib.recfunctions import structured_to_unstructured

for path in Path(sys.argv[1]).iterdir():
    expected = np.load(path.with_name(path.name.split(".")[0] + ".npy"))
    assert expected.dtype.name == path.stem.split("-")[0], path
    assert (expected.ravel() == np.arange(expected.size) % 100).all(), path
    spaced = "spaced" in path.stem
    if path.suffix == ".tif":
        tiff = tifffile.TiffFile(path)
        got = tiff.asarray()
        if spaced and tiff.is_ome:
            assert 'PhysicalSizeZ="3"' in tiff.ome_metadata, path
        elif spaced:
            assert tiff.pages[0].resolution == (2, 1 / 0.75), path
            assert tiff.imagej_metadata["spacing"] == 3, path
    elif path.suffix == ".nrrd":
        got, header = nrrd.read(str(path), index_order="C")
        if spaced:
            assert (header["space directions"] == np.diag([0.5, -0.75, 3])).all(), path
            assert list(header["space origin"]) == [1, 2, 3], path
    elif ".nii" in path.suffixes:
        image = nibabel.load(path)
        got = np.asarray(image.dataobj).T
        if got.dtype.names:
            got = structured_to_unstructured(got)
        elif got.ndim == 5:
            got = np.moveaxis(got, 0, -1).squeeze()
        if spaced:
            in_ras = [[-0.5, 0, 0, -1], [0, 0.75, 0, -2], [0, 0, 3, 3], [0, 0, 0, 1]]
            assert np.allclose([image.get_sform(), image.get_qform()], in_ras, atol=1e-6), path
    elif path.suffix == ".png":
        got = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        if got.ndim == 3:
            got = got[..., {2: [0, 3], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[expected.shape[2]]]
    else:
        continue
    np.testing.assert_array_equal(got, expected, str(path), strict=True)
    print(path.name)
