"""Undoing a lens's distortion."""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._arrays import array_of
from ._devices import Device
from ._numbers import finite_numbers, width_and_height
from ._remap import Remapper, image_size
from ._sampling import Border, BorderValue, Interpolation, Precision

Model = Literal["pinhole", "fisheye"]
Matrix = tuple[tuple[float, ...], ...]

_COUNTS = {"pinhole": (0, 4, 5, 8, 12, 14), "fisheye": (0, 4)}
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class _Camera(NamedTuple):
    matrices: tuple[Matrix, Matrix, Matrix]
    coefficients: tuple[float, ...]
    is_fisheye: bool

    def map(self, width: int, height: int) -> NDArray[np.float32]:
        positions = np.empty((height, width, 2), np.float32)
        _engine.native.fill_lens_map(_engine.native.Tensor(positions), *self)
        return positions


def undistort(
    image: Any,
    camera_matrix: Any,
    coefficients: Any,
    new_camera_matrix: Any = None,
    *,
    model: Model = "pinhole",
    rectification: Any = None,
    interpolation: Interpolation = "linear",
    border: Border = "constant",
    border_value: BorderValue = 0,
    precision: Precision = None,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """Undoes a lens's distortion, as `cv2.undistort` does.

    The camera is given as for `lens_map`, and the rest as for `remap`. The maps of the last two
    cameras are kept, so only the first frame of a video pays for one.

    >>> image = np.full((48, 64), 200, np.uint8)
    >>> straight = zerun.undistort(image, [[50, 0, 32], [0, 50, 24], [0, 0, 1]], [0.3, 0, 0, 0])
    >>> int(straight[24, 32]), int(straight[0, 0])
    (200, 0)
    """
    size = image_size(array_of(image, "image"))
    camera = _camera(camera_matrix, coefficients, new_camera_matrix, rectification, model)
    value = tuple(array_of(border_value, "border_value").to_numpy().ravel().tolist())
    return _remapper(camera, size, interpolation, border, value, precision, device)(image, out)


def lens_map(
    camera_matrix: Any,
    coefficients: Any,
    size: tuple[int, int],
    new_camera_matrix: Any = None,
    *,
    model: Model = "pinhole",
    rectification: Any = None,
) -> NDArray[np.float32]:
    """The map of pairs that undoes a lens's distortion, as from `cv2.initUndistortRectifyMap`.

    Parameters
    ----------
    camera_matrix : 3 x 3
    coefficients : 4, 5, 8, 12 or 14 numbers in OpenCV's order, or 4 for a `"fisheye"`
    size : (width, height) of the map
    new_camera_matrix : 3 x 3 or 3 x 4, that of the result. The default is `camera_matrix`.
    rectification : 3 x 3, as from `cv2.stereoRectify`

    >>> zerun.lens_map(np.eye(3), [0.5, 0, 0, 0], (2, 1)).tolist()
    [[[0.0, 0.0], [1.5, 0.0]]]
    """
    camera = _camera(camera_matrix, coefficients, new_camera_matrix, rectification, model)
    return camera.map(*width_and_height(size))


@functools.lru_cache(maxsize=2)
def _remapper(
    camera: _Camera,
    size: tuple[int, int],
    interpolation: Interpolation,
    border: Border,
    border_value: BorderValue,
    precision: Precision,
    device: Device | str | None,
) -> Remapper:
    return Remapper(
        camera.map(*size),
        interpolation=interpolation,
        border=border,
        border_value=border_value,
        precision=precision,
        device=device,
    )


def _camera(matrix: Any, bending: Any, projection: Any, rectification: Any, model: str) -> _Camera:
    if model not in ("pinhole", "fisheye"):
        raise ValueError(f"model is {model!r}, but must be 'pinhole' or 'fisheye'")
    numbers = () if bending is None else tuple(finite_numbers(bending, "coefficients").flat)
    if len(numbers) not in _COUNTS[model]:
        counts = ", ".join(map(str, _COUNTS[model][1:]))
        raise ValueError(f"coefficients has {len(numbers)} numbers, but a {model} has {counts}")
    own = _camera_matrix(matrix, "camera_matrix")
    new = own if projection is None else _camera_matrix(projection, "new_camera_matrix")
    turn = _IDENTITY if rectification is None else _matrix(rectification, "rectification")
    return _Camera((own, turn, new), numbers, model == "fisheye")


def _matrix(value: Any, name: str) -> Matrix:
    numbers = finite_numbers(value, name)
    if numbers.shape not in ((3, 3), (3, 4)):
        raise ValueError(f"{name} has the shape {numbers.shape}, but must be 3 x 3")
    return tuple(map(tuple, numbers[:, :3].tolist()))


def _camera_matrix(value: Any, name: str) -> Matrix:
    (fx, _, _), (zero, fy, _), (x, y, one) = matrix = _matrix(value, name)
    if min(fx, fy) <= 0 or max(map(abs, (zero, x, y, one - 1))) > 1e-9:
        raise ValueError(
            f"{name} is {matrix}, but must have the rows (fx, skew, cx), (0, fy, cy) and "
            "(0, 0, 1), with fx and fy above 0"
        )
    return matrix
