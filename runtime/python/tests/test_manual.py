"""The examples of the docstrings and of the manual."""

import doctest
import importlib
import pkgutil
import re

import cv2
import numpy as np
import pytest
import tifffile

import zerun


def test_docstrings():
    names = [f"zerun.{module.name}" for module in pkgutil.iter_modules(zerun.__path__)]
    modules = map(importlib.import_module, ["zerun", *names])
    results = [doctest.testmod(it, extraglobs={"np": np, "zerun": zerun}) for it in modules]
    assert sum(it.failed for it in results) == 0
    assert sum(it.attempted for it in results) > 15


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_manual(root, page, tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    tifffile.imwrite("mask.tif", np.kron(rng.random((6, 12, 12)) < 0.08, np.ones((4, 4, 4), "B")))
    cv2.imwrite("photo.jpg", rng.integers(0, 256, (48, 64, 3), np.uint8))
    (tmp_path / "axpy.spv").symlink_to(root / "tests/kernels/axpy.spv")
    examples = re.findall(r"^```python\n(.*?)^```", (root / page).read_text(), re.M | re.S)
    assert examples
    names = {}
    for example in examples:
        exec(example, names)
