"""Labelling connected pieces, and excluding the objects on an edge."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from . import _engine
from ._arrays import Array, array_of
from ._devices import Device, device_for
from ._results import Result

_ID_TYPES = ("bool", "uint8", "uint16", "uint32", "int32")
# By the bytes that the largest id needs.
_NARROWEST = ("uint8", "uint8", "uint16", "uint32", "uint32")
# For each number of axes: the steps to a neighbour, by the number of neighbours.
_STEPS: dict[int, dict[int, int]] = {1: {}, 2: {4: 1, 8: 2}, 3: {6: 1, 18: 2, 26: 3}}


def label(
    mask: Any,
    connectivity: int | None = None,
    *,
    binary: bool = False,
    return_num: bool = False,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """Gives each connected piece its own number, as `skimage.measure.label` does.

    0 is background, and neighbours of equal value are one piece. The result is int32, or uint32 for
    2**31 voxels and more.

    Parameters
    ----------
    mask : array of 1 to 3 axes, of booleans or whole numbers
    connectivity : along how many axes a neighbour may be off, by default all. The number of
        neighbours does too, as in OpenCV: 4 or 8, and 6, 18 or 26.
    binary : whether neighbours that are not 0 join whatever their values, as in SciPy
    return_num : whether to return the number of pieces too

    >>> zerun.label([[1, 0], [0, 1]], connectivity=1).tolist()
    [[1, 0], [0, 2]]
    """
    array = _volume_of(mask, "mask")
    steps, device = _steps(connectivity, array), device_for(device, (array,))
    dtype = "int32" if math.prod(array.shape) < 2**31 else "uint32"
    result = Result(array, array.shape, dtype, out)
    if 0 in array.shape:
        return (result.empty(), 0) if return_num else result.empty()
    ids = _ids_of(array, "mask")[0].tensor().to(device)
    joins_all = bool(binary) or array.dtype == "bool"
    written, count = result.compute(
        device,
        dtype,
        (ids,),
        lambda to: _engine.native.label(to, ids, steps, joins_all, bool(return_num)),
    )
    pieces = result.finish(written)
    return (pieces, count) if return_num else pieces


def exclude_edges(
    labels: Any,
    axes: str | int | Sequence[int] = "xyz",
    keep_ids: bool = False,
    *,
    one_object: bool = False,
    connectivity: int | None = None,
    return_counts: bool = False,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """Removes the objects that touch an edge, and returns the labels in their own type.

    An id goes wherever it occurs, and ids of 0 and below come out as 0. An array with a single id
    is a mask, whose objects are its connected pieces. Those that stay keep the mask's value.

    Parameters
    ----------
    labels : array of 1 to 3 axes, (z, y, x), of booleans or whole numbers
    axes : the axes whose first and last layers are edges, as letters or as NumPy's numbers. An axis
        of one layer has none.
    keep_ids : whether the survivors keep their ids, instead of becoming 1, 2, 3... in their order
    one_object : whether to take a mask as one object
    connectivity : of a mask's pieces, as for `label`
    return_counts : whether to return the numbers of objects kept and removed too

    >>> zerun.exclude_edges([3, 500, 0, 9, 3, 0])
    array([0, 2, 0, 1, 0, 0])
    """
    array = _volume_of(labels, "labels")
    edges, steps = _edges(axes, len(array.shape)), _steps(connectivity, array)
    device = device_for(device, (array,))
    # The order of the axes changes nothing here, so an array in Fortran's order needs no copy.
    is_turned = out is None and not array.is_packed() and array.transposed().is_packed()
    if is_turned:
        array, edges = array.transposed(), edges[::-1]
    result = Result(array, array.shape, array.dtype, out)
    if 0 in array.shape:
        return (result.empty(), 0, 0) if return_counts else result.empty()

    ids, are_ranks = _ids_of(array, "labels")
    is_mask = array.dtype == "bool"
    if is_mask and one_object:
        ids = array.like(array.data != 0).packed("bool")
    if one_object or not is_mask:
        survivors, counts = _exclude(result, ids, edges, bool(keep_ids), device)
        is_mask = sum(counts) == 1 and not one_object
    if is_mask:
        objects = ids.like(ids.data > 0) if ids.dtype == "int32" else ids
        pieces = array_of(label(objects.for_user(), steps, binary=True, device=device), "pieces")
        scratch = Result(pieces, pieces.shape, pieces.dtype, None)
        survivors, counts = _exclude(scratch, pieces, edges, True, device)
    if is_mask or (are_ranks and keep_ids):
        survivors = array.only(survivors.data != 0)

    if is_turned:
        survivors = survivors.packed(array.dtype).transposed()
    cleared = result.finish(survivors)
    return (cleared, *counts) if return_counts else cleared


def _exclude(
    result: Result, ids: Array, edges: list[bool], keep_ids: bool, device: str
) -> tuple[Array, tuple[int, int]]:
    source, xyz = ids.tensor().to(device), (edges[::-1] + [False] * 2)[:3]
    return result.compute(
        device,
        ids.dtype,
        (source,),
        lambda target: _engine.native.exclude_edges(target, source, xyz, keep_ids),
    )


def _volume_of(value: Any, name: str) -> Array:
    array = array_of(value, name)
    if len(array.shape) not in (1, 2, 3):
        raise ValueError(f"{name} has the shape {array.shape}, but must have 1 to 3 axes")
    return array


def _ids_of(array: Array, name: str) -> tuple[Array, bool]:
    """Ids in a type that the kernels take, and whether they are only the ranks of the values."""
    if array.dtype in _ID_TYPES:
        return array.packed(array.dtype), False
    array = array.numbers()
    data = array.data
    if array.dtype.startswith("float"):
        misfits = data[(data != data.round()) | (abs(data) == math.inf)]
        if len(misfits):
            raise ValueError(f"{name} holds {float(misfits[0])}, but must hold whole numbers")
    elif array.device == "cpu":
        # The copy takes most of the time, so it is as narrow as can be. One pass tells, since a
        # negative id has its top bit set.
        most = int(data.view(data.dtype.str.replace("i", "u")).max())
        if most < 2 ** min(8 * data.itemsize - 1, 32):
            return array.copy(_NARROWEST[(most.bit_length() + 7) // 8]), False
    if array.dtype in ("int8", "int16") or -(2**31) <= int(data.min()) <= int(data.max()) < 2**31:
        return array.copy("int32"), False
    values, places = array.unique()
    # The ranks keep the order, the sign and the zero of the values.
    ranks = places.reshape(array.shape) - int((values < 0).sum())
    if not (values == 0).any():
        ranks = ranks + (data > 0)
    return array.like(ranks).copy("int32"), True


def _steps(connectivity: int | None, array: Array) -> int:
    most = len(array.shape)
    if connectivity is None:
        return most
    choices = [*range(1, most + 1), *_STEPS[most]]
    if connectivity not in choices:
        raise ValueError(
            f"connectivity is {connectivity!r}, but with {most} axes must be one of {choices}"
        )
    return _STEPS[most].get(connectivity, int(connectivity))


def _edges(axes: str | int | Sequence[int], count: int) -> list[bool]:
    """Whether each axis of the array has edges."""
    if not isinstance(axes, str):
        chosen = list(axes) if isinstance(axes, Iterable) else [axes]
        if not all(isinstance(it, int | np.integer) and type(it) is not bool for it in chosen):
            raise TypeError(
                f"axes is {axes!r}, but must be letters, as in 'xy', or numbers of axes"
            )
        if not all(-count <= axis < count for axis in chosen):
            raise ValueError(f"axes is {axes!r}, but the labels have {count} axes")
        return [axis in chosen or axis - count in chosen for axis in range(count)]
    letters = "" if axes.lower() == "none" else axes.lower()
    if letters.strip("xyz, "):
        raise ValueError(f"axes is {axes!r}, but must be any of the letters x, y and z")
    return [letter in letters for letter in "zyx"[-count:]]
