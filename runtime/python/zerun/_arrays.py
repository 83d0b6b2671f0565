"""One face for the arrays of NumPy, CuPy and PyTorch."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _engine

if TYPE_CHECKING:
    from ._native import Tensor

Shape = tuple[int, ...]

_TYPES = ["bool", "float16", "float32", "float64"]
_TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
# `dtype.name` takes microseconds.
_NAMES = {
    dtype: name for name in _TYPES for dtype in (np.dtype(name), np.dtype(name).newbyteorder())
}
_DLPACK_HOST = (1, 3)


class Array:
    """A NumPy array. Subclasses stand for the other kinds."""

    __slots__ = ("data", "device", "dtype", "shape")

    def __init__(self, data: Any) -> None:
        self.data = data
        self.shape: Shape = data.shape
        self.dtype = _NAMES.get(data.dtype, "")
        self.device = "cpu"

    def like(self, data: Any) -> Array:
        return type(self)(data)

    def for_user(self) -> Any:
        return self.data

    def tensor(self) -> Tensor:
        """The native view, once the work that the caller has started on the array has ended."""
        return _engine.native.Tensor(self.data)

    def to_numpy(self) -> Any:
        return self.data

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.like(np.empty(shape, dtype))

    def copy(self, dtype: str) -> Array:
        """A packed copy."""
        return self.like(self.data.astype(dtype, order="C"))

    def transposed(self) -> Array:
        return self.like(self.data.T)

    def numbers(self) -> Array:
        """The same values, in a type with which its library can compute."""
        return self

    def only(self, keep: Any) -> Array:
        """A copy that is 0 wherever `keep` is false."""
        return self.like(self.data * keep)

    def unique(self) -> tuple[Any, Any]:
        """The sorted values, and each element's place among them."""
        return np.unique(self.data, return_inverse=True)

    def is_writable(self) -> bool:
        return bool(self.data.flags.writeable)

    def is_packed(self) -> bool:
        flags = self.data.flags
        return bool(flags.c_contiguous and flags.aligned and self.data.dtype.isnative)

    def row_step(self) -> int:
        """From one row to the next, in elements, or 0 if that is no whole number."""
        step, rest = divmod(self.data.strides[0], self.data.itemsize)
        return 0 if rest else int(step)

    def has_packed_rows(self) -> bool:
        """Whether it is packed but for gaps between its rows, as a crop of a picture is."""
        return self.is_packed() or (
            self.like(self.data[:1]).is_packed() and self.row_step() >= math.prod(self.shape[1:])
        )

    def packed(self, dtype: str) -> Array:
        return self if self.dtype == dtype and self.is_packed() else self.copy(dtype)

    def in_rows(self, dtype: str) -> Array:
        return self if self.dtype == dtype and self.has_packed_rows() else self.copy(dtype)


class TorchHostArray(Array):
    """A tensor in the host's memory, seen through NumPy."""

    def for_user(self) -> Any:
        return sys.modules["torch"].from_numpy(self.data)


class CupyArray(Array):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.device = f"cuda:{data.device.id}"

    def tensor(self) -> Tensor:
        with self.data.device:
            sys.modules["cupy"].cuda.get_current_stream().synchronize()
            return _engine.native.Tensor.from_dlpack(self.data.__dlpack__(stream=-1))

    def to_numpy(self) -> Any:
        return self.data.get()

    def empty(self, shape: Shape, dtype: str) -> Array:
        with self.data.device:
            return self.like(sys.modules["cupy"].empty(shape, dtype))

    def is_writable(self) -> bool:
        return True

    def is_packed(self) -> bool:
        return bool(self.data.flags.c_contiguous and self.data.data.ptr % self.data.itemsize == 0)


class TorchGpuArray(Array):
    def __init__(self, data: Any) -> None:
        self.data = data
        self.shape = tuple(data.shape)
        name = str(data.dtype).removeprefix("torch.")
        self.dtype = name if name in _TYPES else ""
        self.device = str(data.device)

    def tensor(self) -> Tensor:
        torch = sys.modules["torch"]
        torch.cuda.current_stream(self.data.device).synchronize()
        return _engine.native.Tensor.from_dlpack(torch.to_dlpack(self.data))

    def to_numpy(self) -> Any:
        return self.data.numpy(force=True)

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.like(self.data.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype)))

    def copy(self, dtype: str) -> Array:
        return self.like(self.empty(self.shape, dtype).data.copy_(self.data))

    def transposed(self) -> Array:
        return self.like(self.data.permute(*reversed(range(len(self.shape)))))

    def _signed(self) -> Any:
        """PyTorch cannot compute with unsigned types of more than a byte."""
        return self.data.view(getattr(sys.modules["torch"], self.dtype.removeprefix("u")))

    def numbers(self) -> Array:
        if self.dtype != "uint64":
            return self
        if (self._signed() < 0).any():
            raise ValueError("a tensor of uint64 holds an id of 2**63 or more")
        return self.like(self._signed())

    def only(self, keep: Any) -> Array:
        return self.like((self._signed() * keep).view(self.data.dtype))

    def unique(self) -> tuple[Any, Any]:
        values, places = self.data.unique(return_inverse=True)
        return values, places

    def is_writable(self) -> bool:
        return True

    def is_packed(self) -> bool:
        return bool(self.data.is_contiguous())

    def row_step(self) -> int:
        return int(self.data.stride(0))


def array_of(value: Any, name: str) -> Array:
    """The argument `name`, with no copy if it is an array already."""
    array = Array(value) if type(value) is np.ndarray else _foreign(value, name)
    if not array.dtype:
        found = array.data.dtype if array.shape else f"{value!r:.60}"
        raise TypeError(f"{name} must be an array of booleans, integers or floats, not of {found}")
    return array


def _foreign(value: Any, name: str) -> Array:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if cupy and isinstance(value, cupy.ndarray):
        return CupyArray(value)
    if torch and isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.device.type not in ("cpu", "cuda"):
            raise TypeError(
                f"{name} is a {value.layout} tensor on {value.device}, but must be a dense one on "
                "cpu or cuda"
            )
        if value.is_cuda:
            return TorchGpuArray(value.detach().resolve_neg())
        return TorchHostArray(value.numpy(force=True))
    if hasattr(value, "__dlpack_device__") and not isinstance(value, np.ndarray):
        if value.__dlpack_device__()[0] not in _DLPACK_HOST:
            raise TypeError(
                f"{name} is a {type(value).__name__} on a GPU; pass it through cupy.from_dlpack or "
                "torch.from_dlpack"
            )
        return Array(np.from_dlpack(value))
    return Array(np.asarray(value))


def is_array(value: object) -> bool:
    """Whether `array_of` shares its memory, so that it can be written to."""
    return hasattr(value, "__dlpack_device__")
