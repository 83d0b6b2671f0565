"""Fast remap, labelling and volume rendering on NumPy, CuPy and PyTorch arrays.

Arrays are used in place, on the device where they live, and a result is of the input's kind.

>>> import numpy as np, zerun
>>> zerun.label(np.array([1, 1, 0, 1], bool))
array([1, 1, 0, 2], dtype=int32)
"""

from ._devices import Device, devices
from ._kernels import Kernel, Local, Module
from ._labels import exclude_edges, label
from ._lens import lens_map, undistort
from ._remap import Remapper, remap
from ._render import Renderer, render
from ._tracing import Trace, trace

__all__ = [
    "Device",
    "Kernel",
    "Local",
    "Module",
    "Remapper",
    "Renderer",
    "Trace",
    "devices",
    "exclude_edges",
    "label",
    "lens_map",
    "remap",
    "render",
    "trace",
    "undistort",
]


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'zerun' has no attribute {name!r}")
    from . import _engine

    return _engine.native.VERSION
