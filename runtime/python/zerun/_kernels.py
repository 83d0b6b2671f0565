"""Your own SPIR-V."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _engine
from ._arrays import Array, array_of, is_array
from ._devices import Device, device_for
from ._numbers import whole_numbers

if TYPE_CHECKING:
    from . import _native

Spirv = bytes | bytearray | memoryview | str | os.PathLike[str]
Extent = int | Sequence[int]


class Local(NamedTuple):
    """An argument that points to this many bytes of local memory for each group."""

    bytes: int


class Module:
    """SPIR-V in the OpenCL flavour. `module[name]` is a `Kernel`.

    Parameters
    ----------
    *spirv : the bytes or the paths of one module, or of several that are linked
    constants : specialization constants by id, as NumPy scalars, booleans or integers
    """

    def __init__(self, *spirv: Spirv, constants: Mapping[int, Any] | None = None) -> None:
        if not spirv:
            raise TypeError("Module needs the bytes or the path of SPIR-V")
        self._parts = [_bytes_of(part) for part in spirv]
        ids = whole_numbers(list(constants or {}), "an id of constants", 0)
        self._constants = dict(zip(ids, map(_bits_of, (constants or {}).values()), strict=True))
        self._resident: _engine.Resident[_native.Module] = _engine.Resident()
        self.kernel_names: list[str] = self._on("cpu").kernel_names()

    def __getitem__(self, name: str) -> Kernel:
        if name not in self.kernel_names:
            raise ValueError(f"the module has no kernel {name!r}, only {self.kernel_names}")
        return Kernel(self, name)

    def _on(self, device: str) -> _native.Module:
        return self._resident.on(
            device, lambda device: _engine.native.Module(self._parts, self._constants, device)
        )


class Kernel(NamedTuple):
    """An entry point of a `Module`."""

    module: Module
    name: str

    def __call__(
        self,
        *arguments: Any,
        global_size: Extent,
        group_size: Extent | None = None,
        global_offset: Extent = 0,
        device: Device | str | None = None,
    ) -> None:
        """Runs the kernel, and waits for it. zerun cannot check that it stays within its arrays.

        Parameters
        ----------
        *arguments : a contiguous array for a pointer, a NumPy scalar or `bytes` for a value, or
            `Local`
        global_size, group_size, global_offset : up to three numbers each, x first
        """
        given = [_argument(value, f"argument {index}") for index, value in enumerate(arguments)]
        device = device_for(device, (it for it in given if isinstance(it, Array)))
        sizes = (
            _xyz(global_size, "global_size", 1, 64),
            None if group_size is None else _xyz(group_size, "group_size", 1, 32),
            _xyz(global_offset, "global_offset", 0, 64),
        )
        # An array that is given twice is one memory on the device too.
        arrays = {id(it.data): it for it in given if isinstance(it, Array)}
        tensors = {key: array.tensor() for key, array in arrays.items()}
        staged = {key: tensor.to(device) for key, tensor in tensors.items()}
        values = [staged[id(it.data)] if isinstance(it, Array) else it for it in given]
        self.module._on(device).launch(self.name, values, *sizes)
        for key, array in arrays.items():
            if staged[key] is not tensors[key] and array.is_writable():
                tensors[key].read_from(staged[key])


def _bytes_of(spirv: Spirv) -> bytes:
    if isinstance(spirv, str | os.PathLike):
        with open(spirv, "rb") as file:
            return file.read()
    return bytes(memoryview(spirv))


def _bits_of(value: Any) -> int:
    if isinstance(value, np.generic) and value.itemsize <= 8:
        return int.from_bytes(value.tobytes(), "little")
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return value % 2**64
    raise TypeError(f"a constant is {value!r}, but must have a size, as numpy.float32(0.5) has")


def _argument(value: Any, name: str) -> Array | bytes | int:
    if isinstance(value, Local):
        return whole_numbers(value, name, 0)[0]
    if isinstance(value, np.generic | bytes):
        return value if isinstance(value, bytes) else value.tobytes()
    if not is_array(value):
        raise TypeError(
            f"{name} is {value!r:.60}, but must be an array, or a value with a size, as "
            "numpy.float32(0.5) is"
        )
    if isinstance(value, np.ndarray) and value.dtype.kind in "cV" and not value.dtype.hasobject:
        # Complex numbers and records are bytes to a kernel.
        value = value.reshape(-1).view(np.uint8) if value.flags.c_contiguous else value
    array = array_of(value, name)
    if not array.is_packed() or not array.shape:
        raise ValueError(
            f"{name} must have an axis, and be contiguous, aligned and in native order"
        )
    return array


def _xyz(value: Any, name: str, rest: int, bits: int) -> list[int]:
    numbers = whole_numbers(value if np.ndim(value) else [value], name, 0, bits)
    if not 1 <= len(numbers) <= 3:
        raise ValueError(f"{name} is {value!r}, but must be 1 to 3 numbers")
    return (numbers + [rest] * 2)[:3]
