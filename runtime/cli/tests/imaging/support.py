"""What the tests of the imaging commands share. The variable ZERUN names the command."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from typing import Any

import nrrd
import numpy as np
import tifffile
from numpy.typing import DTypeLike

SIDE = 16
# The options of a remap that changes no pixel of a picture of that side.
IDENTITY = "--map zero.npy --relative"
LPS = {"space": "left-posterior-superior"}


class Case(unittest.TestCase):
    """Each test runs in an empty folder, but for the map of IDENTITY."""

    def setUp(self) -> None:
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        np.save("zero.npy", np.zeros((SIDE, SIDE, 2), "f4"))


def run(call: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    command = [os.environ["ZERUN"], *shlex.split(call)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, (call, done.returncode, done.stderr)
    return done


def zerun(call: str, status: int = 0) -> str:
    """Returns the notes and errors."""
    return run(call, status).stderr


def report(call: str, status: int = 0) -> dict[str, Any]:
    return json.loads(run(f"{call} --json", status).stdout)


def same(found: object, expected: object) -> None:
    np.testing.assert_array_equal(found, expected)


def close(found: object, expected: object, tolerance: float = 1e-5) -> None:
    np.testing.assert_allclose(found, expected, atol=tolerance, rtol=0)


def noise(*shape: int, dtype: DTypeLike = "u2", below: int = 200) -> np.ndarray:
    return np.random.default_rng(shape).integers(0, below, shape).astype(dtype)


def objects() -> np.ndarray:
    """A stack in which id 3 touches an edge, and 7 and 12 do not."""
    ids = np.zeros((6, SIDE, SIDE), "u2")
    ids[1:3, :3, 2:5], ids[2:4, 5:8, 5:8], ids[1:5, 10:13, 9:14] = 3, 7, 12
    return ids


def save_nrrd(name: str, array: np.ndarray, **header: object) -> None:
    fields = {(key.replace("_", " ") if key.islower() else key): it for key, it in header.items()}
    nrrd.write(name, array, fields, index_order="C")


def load_nrrd(name: str) -> tuple[np.ndarray, dict[str, Any]]:
    return nrrd.read(name, index_order="C")


def save_imagej(name: str, array: np.ndarray, pixels: object = None, **metadata: object) -> None:
    """`pixels` are those per unit along x and y."""
    tifffile.imwrite(name, array, imagej=True, resolution=pixels, metadata=metadata)


def load_tiff(name: str) -> tifffile.TiffFile:
    """A file whose first page and description are read, and which is closed."""
    with tifffile.TiffFile(name) as tiff:
        _ = tiff.series, tiff.imagej_metadata, [tag.value for tag in tiff.pages[0].tags]
        return tiff


def save_map(name: str, x: np.ndarray, y: np.ndarray) -> None:
    np.save(name, np.dstack([x, y]).astype("f4"))
