"""Remap, with a map for one call or one that is kept."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _engine
from ._arrays import Array, array_of
from ._devices import Device, device_for
from ._results import Result
from ._sampling import Border, BorderValue, Interpolation, Precision, Sampling

if TYPE_CHECKING:
    from ._native import Tensor


def remap(
    image: Any,
    map_x: Any,
    map_y: Any = None,
    interpolation: Interpolation = "linear",
    border: Border = "constant",
    out: Any = None,
    *,
    border_value: BorderValue = 0,
    relative: bool = False,
    precision: Precision = None,
    device: Device | str | None = None,
) -> Any:
    """Samples `image` where a map says, as `cv2.remap` does.

    Parameters
    ----------
    image : array of shape (rows, columns) or (rows, columns, channels)
        uint8, uint16, int16 or floats, which are blended as float32. `"nearest"` takes any type.
    map_x, map_y : arrays of the result's rows and columns
        The column and the row of each pixel in `image`. `map_x` alone has a last axis of (x, y).
        int16 pairs are whole pixels, to which `map_y` adds the fractions of `cv2.convertMaps`.
    interpolation : "nearest", "linear", "cubic", "lanczos4", or a `cv2.INTER_` constant
    border : "constant", "replicate", "reflect", "reflect101", "wrap", "transparent", or a
        `cv2.BORDER_` constant. Through a transparent border shows what `out` holds, or 0.
    out : array, optional
        Takes the result. It may be `image` itself.
    border_value : number, or one for each channel
    relative : whether the map holds displacements
    precision : "exact", or "grid32" to round positions to 1/32 of a pixel. The default is OpenCV's.
    device : where to run, if not where the arrays live

    >>> image = np.array([[10, 20], [30, 40]], np.uint8)
    >>> zerun.remap(image, [[1, 0.5, 9]], [[0, 0.5, 9]], border_value=255)
    array([[ 20,  25, 255]], dtype=uint8)
    """
    sampling = Sampling(interpolation, border, border_value, relative, precision)
    source, maps = array_of(image, "image"), _maps_of(map_x, map_y, sampling)
    device = device_for(device, (source, *maps))
    return _apply(source, maps, [it.tensor().to(device) for it in maps], sampling, out, device)


class Remapper:
    """Holds a copy of a map on the device, for one frame after another. It takes `remap`'s options.

    >>> mirror = zerun.Remapper([[1, 0]], [[0, 0]])
    >>> mirror(np.array([[3, 7]], np.uint8))
    array([[7, 3]], dtype=uint8)
    """

    def __init__(
        self,
        map_x: Any,
        map_y: Any = None,
        interpolation: Interpolation = "linear",
        border: Border = "constant",
        *,
        border_value: BorderValue = 0,
        relative: bool = False,
        precision: Precision = None,
        device: Device | str | None = None,
    ) -> None:
        self._sampling = Sampling(interpolation, border, border_value, relative, precision)
        self._maps = [it.copy(it.dtype) for it in _maps_of(map_x, map_y, self._sampling)]
        self._device = device and device_for(device, self._maps)
        self._resident: _engine.Resident[list[Tensor]] = _engine.Resident()

    def __call__(self, image: Any, out: Any = None) -> Any:
        """Remaps one image."""
        source = array_of(image, "image")
        device = device_for(self._device, (source, *self._maps))
        tensors = self._resident.on(device, self._maps_on)
        return _apply(source, self._maps, tensors, self._sampling, out, device)

    def _maps_on(self, device: str) -> list[Tensor]:
        return [it.tensor().to(device) for it in self._maps]


def _maps_of(map_x: Any, map_y: Any, sampling: Sampling) -> list[Array]:
    """One or two planes in a form that the kernel takes."""
    first = array_of(map_x, "map_x")
    second = None if map_y is None else array_of(map_y, "map_y")
    if len(first.shape) == 3 and first.shape[2] == 2:
        if second is None or second.shape in ((0,), (0, 0)):
            if first.dtype != "int16":
                return [first.in_rows("float32")]
            sampling.take_whole_pixels()
            return [first.in_rows("int16")]
        if first.dtype != "int16" or second.dtype not in ("uint16", "int16"):
            raise TypeError(
                f"map_x holds pairs of {first.dtype} and map_y {second.dtype}, but only pairs of "
                "int16 go with a map_y, which is their fractions in uint16"
            )
        types = "int16", "uint16"
    elif len(first.shape) == 2 and second is not None:
        types = "float32", "float32"
    else:
        raise ValueError(
            f"map_x has the shape {first.shape}, but must be (rows, columns, 2), or "
            "(rows, columns) with a map_y"
        )
    if second.shape != first.shape[:2]:
        raise ValueError(f"map_y has the shape {second.shape}, but map_x has {first.shape}")
    return [first.in_rows(types[0]), second.in_rows(types[1])]


def image_size(image: Array) -> tuple[int, int]:
    """The width and the height."""
    if len(image.shape) not in (2, 3) or 0 in image.shape:
        raise ValueError(
            f"image has the shape {image.shape}, but must be (rows, columns) or "
            "(rows, columns, channels), and not empty"
        )
    return image.shape[1], image.shape[0]


def _apply(
    image: Array,
    maps: Sequence[Array],
    tensors: Sequence[Tensor],
    sampling: Sampling,
    out: Any,
    device: str,
) -> Any:
    image_size(image)
    dtype, shape = sampling.working_type(image.dtype), maps[0].shape[:2] + image.shape[2:]
    settings = sampling.settings(dtype, shape[2] if len(shape) == 3 else 1)
    result = Result(image, shape, image.dtype, out)
    if 0 in shape:
        return result.empty()
    source = image.in_rows(dtype).tensor().to(device)
    pixels, _ = result.compute(
        device,
        dtype,
        (source, *tensors),
        lambda target: _engine.native.remap(target, source, tensors, settings),
        takes_gaps=True,
        shows_through=sampling.is_transparent(),
    )
    return result.finish(pixels)
