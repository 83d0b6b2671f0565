"""Where a kernel writes: in the caller's `out` if it can, or else in a new array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ._arrays import Array, Shape, array_of, is_array

if TYPE_CHECKING:
    from ._native import Tensor

T = TypeVar("T")


class Result:
    """An array of `shape` and `dtype`, which is `out` or else of the kind of `like`."""

    __slots__ = ("_dtype", "_given", "_like", "_out", "_shape")

    def __init__(self, like: Array, shape: Shape, dtype: str, out: Any) -> None:
        self._like, self._shape, self._dtype, self._given = like, shape, dtype, out
        self._out = None if out is None else self._checked(out)

    def _checked(self, value: Any) -> Array:
        if not is_array(value):
            raise TypeError(f"out must be an array, not {type(value).__name__}")
        out = array_of(value, "out")
        if out.dtype != self._dtype:
            raise TypeError(f"out holds {out.dtype}, but the result is {self._dtype}")
        if out.shape != self._shape:
            raise ValueError(f"out has the shape {out.shape}, but the result has {self._shape}")
        if out.device != self._like.device:
            raise ValueError(f"out is on {out.device}, but the input is on {self._like.device}")
        if out.device != "cpu" and type(out) is not type(self._like):
            raise TypeError(f"out is a {type(value).__name__}, but must be of the input's kind")
        if not out.is_writable():
            raise ValueError("out is read-only")
        return out

    def compute(
        self,
        device: str,
        dtype: str,
        inputs: Sequence[Tensor],
        kernel: Callable[[Tensor], T],
        *,
        takes_gaps: bool = False,
        shows_through: bool = False,
    ) -> tuple[Array, T]:
        """Runs a kernel that writes `dtype`. Returns what it wrote, and what it returned.

        `takes_gaps` is for gaps between rows. `shows_through` is for a kernel that skips elements.
        """
        out = self._out
        if out is not None and out.dtype == dtype:
            takes_gaps = takes_gaps and out.device == device
            if out.has_packed_rows() if takes_gaps else out.is_packed():
                tensor = out.tensor()
                if not any(map(tensor.overlaps, inputs)):
                    return out, write_on(device, tensor, kernel, shows_through)
        array = self._like.empty(self._shape, dtype)
        if shows_through:
            array.data[...] = 0 if out is None else out.data
        return array, write_on(device, array.tensor(), kernel, shows_through)

    def finish(self, array: Array) -> Any:
        """Hands `array` over, in `out` if there is one."""
        if self._out is None:
            return (array if array.dtype == self._dtype else array.copy(self._dtype)).for_user()
        if array is not self._out:
            self._out.data[...] = array.data
        return self._given

    def empty(self) -> Any:
        """The result if it has no elements."""
        return self.finish(self._like.empty(self._shape, self._dtype))


def write_on(device: str, tensor: Tensor, kernel: Callable[[Tensor], T], reads: bool = False) -> T:
    """Lets `kernel` write `tensor`, through a copy on `device` if it is not there."""
    staged = tensor.to(device, reads)
    returned = kernel(staged)
    if staged is not tensor:
        tensor.read_from(staged)
    return returned
