"""The devices, and the choice of one for a call."""

from collections.abc import Iterable
from typing import NamedTuple

from . import _engine
from ._arrays import Array


class Device(NamedTuple):
    """A CPU or a GPU. A `device` argument takes it, or its `id`."""

    id: str
    name: str
    description: str
    compute_units: int
    memory_bytes: int

    def __str__(self) -> str:
        return self.id


def devices() -> list[Device]:
    """Every device of this machine, GPUs first.

    >>> zerun.devices()[-1].id
    'cpu'
    """
    return [Device(*facts) for facts in _engine.native.devices()]


def device_for(wanted: Device | str | None, arrays: Iterable[Array]) -> str:
    """The device that is wanted, else the GPU that holds one of the arrays, else the CPU."""
    chosen = None if wanted is None else _engine.native.device_id(str(wanted))
    for array in arrays:
        if array.device != "cpu":
            chosen = chosen or array.device
            if array.device != chosen:
                raise ValueError(f"an array is on {array.device}, but the call runs on {chosen}")
    return chosen or "cpu"
