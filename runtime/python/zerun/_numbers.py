"""Arguments that are a few numbers."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import array_of


def finite_numbers(value: Any, name: str) -> NDArray[np.float64]:
    numbers = np.array(array_of(value, name).to_numpy(), np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} is {numbers.tolist()}, but must be finite")
    return numbers


def whole_numbers(value: Any, name: str, least: int, bits: int = 32) -> list[int]:
    try:
        numbers = [operator.index(number) for number in value]
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be whole numbers") from None
    if not all(least <= number < 2**bits for number in numbers):
        raise ValueError(f"{name} is {value!r}, but each must be {least} to {2**bits - 1}")
    return numbers


def width_and_height(size: Any) -> list[int]:
    sides = whole_numbers(size, "size", 1)
    if len(sides) != 2:
        raise ValueError(f"size is {size!r}, but must be (width, height)")
    return sides
