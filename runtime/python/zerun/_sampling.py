"""How remap samples: the names and OpenCV's numbers of its settings."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ._arrays import array_of

Interpolation = Literal["nearest", "linear", "cubic", "lanczos4"] | int
Border = Literal["constant", "replicate", "reflect", "wrap", "reflect101", "transparent"] | int
Precision = Literal["exact", "grid32"] | None
BorderValue = float | Sequence[float]

_INTERPOLATIONS = {"nearest": 0, "linear": 1, "cubic": 2, "lanczos4": 4}
_BORDERS = {
    "constant": 0,
    "replicate": 1,
    "reflect": 2,
    "wrap": 3,
    "reflect101": 4,
    "transparent": 5,
}
_INTER_AREA, _WARP_RELATIVE_MAP = 3, 32
_IS_EXACT = {None: None, "exact": True, "grid32": False}
_BLENDED = ("uint8", "uint16", "int16", "float32")
_ZEROS = (0.0,) * 4


class Sampling:
    __slots__ = ("_border", "_border_value", "_filter", "_is_exact", "_is_relative")

    def __init__(
        self,
        interpolation: Interpolation,
        border: Border,
        border_value: BorderValue,
        relative: bool,
        precision: Precision,
    ) -> None:
        if isinstance(interpolation, int):
            relative = relative or bool(interpolation & _WARP_RELATIVE_MAP)
            interpolation &= ~_WARP_RELATIVE_MAP
            # As in OpenCV's remap.
            interpolation = "linear" if interpolation == _INTER_AREA else interpolation
        self._filter = _number_of(interpolation, "interpolation", _INTERPOLATIONS)
        self._border = _number_of(border, "border", _BORDERS)
        self._border_value = border_value
        self._is_relative = bool(relative)
        if precision not in (None, "exact", "grid32"):
            raise ValueError(f"precision is {precision!r}, but must be 'exact', 'grid32' or None")
        self._is_exact = _IS_EXACT[precision]

    def is_transparent(self) -> bool:
        return self._border == _BORDERS["transparent"]

    def take_whole_pixels(self) -> None:
        self._filter = _INTERPOLATIONS["nearest"]

    def working_type(self, dtype: str) -> str:
        """The type in which the kernel takes pixels. It moves whole ones of any type."""
        if dtype in _BLENDED or self._filter == _INTERPOLATIONS["nearest"]:
            return dtype
        if dtype.startswith("float"):
            return "float32"
        raise TypeError(
            f"image holds {dtype}, but only uint8, uint16, int16 and floats are blended; convert "
            "it, or pass interpolation='nearest'"
        )

    def settings(
        self, dtype: str, channels: int
    ) -> tuple[int, int, Sequence[float], bool, bool | None]:
        given = self._border_value
        value = (
            _ZEROS if type(given) is int and not given else _border_words(given, dtype, channels)
        )
        return self._filter, self._border, value, self._is_relative, self._is_exact


def _number_of(value: Any, name: str, numbers: Mapping[str, int]) -> int:
    if isinstance(value, str):
        number = numbers.get(value)
    else:
        number = operator.index(value) if hasattr(value, "__index__") else None
    if number is None or number not in numbers.values():
        choices = ", ".join(map(repr, numbers))
        raise ValueError(
            f"{name} is {value!r}, but must be {choices}, or OpenCV's constant for one"
        )
    return number


def _border_words(value: BorderValue, dtype: str, channels: int) -> list[float]:
    """Four numbers for the kernel, to which a type that it lacks is unsigned words."""
    numbers = array_of(value, "border_value").to_numpy().ravel().tolist()
    # OpenCV takes four numbers whatever the picture.
    if len(numbers) != 1 and not channels <= len(numbers) <= 4:
        raise ValueError(
            f"border_value is {value!r}, but must be one number, or one for each of the "
            f"{channels} channels if they are at most 4"
        )
    numbers = numbers[:channels]
    if len(set(numbers)) == 1:
        numbers = numbers[:1]
    if dtype not in (*_BLENDED, "uint32", "int32"):
        if "int" in dtype:
            if not np.isfinite(np.array(numbers, float)).all():
                raise ValueError(f"border_value is {value!r}, which {dtype} cannot hold")
            limits = np.iinfo(dtype)
            numbers = [min(max(round(number), limits.min), limits.max) for number in numbers]
        pixel = np.array(numbers, dtype)
        numbers = pixel.view(f"u{min(pixel.itemsize, 4)}").tolist()
        if len(numbers) > 4:
            raise ValueError(f"border_value is {value!r}, but {dtype} takes at most two numbers")
    return [float(number) for number in (numbers * 4)[:4]]
