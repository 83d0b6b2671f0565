"""The native module, which is loaded on first use, and afresh in the child of a fork.

A child lacks its parent's threads, and may inherit locks that they held. So it leaves the parent's
engine alone and loads a second copy of the library, whose state is all new.
"""

import os
import shutil
import threading
from collections.abc import Callable
from importlib import import_module, machinery, util
from types import ModuleType
from typing import TYPE_CHECKING, Generic, TypeVar

T = TypeVar("T")

_loading = threading.Lock()
_generation = 0

if TYPE_CHECKING:
    from . import _native

    native = _native
else:

    def __getattr__(name: str) -> ModuleType:
        if name != "native":
            raise AttributeError(name)
        with _loading:
            if name not in globals():
                globals()[name] = _load()
        return globals()[name]


def _load() -> ModuleType:
    original = import_module("zerun._native")
    path = str(original.__file__)
    module = _copy_of(original.__name__, path) if _generation else original
    module.start(path)
    return module


def _copy_of(name: str, path: str) -> ModuleType:
    # The linker knows a library by its path, so the file stays open and its number taken.
    descriptor = os.memfd_create("zerun")
    with open(path, "rb") as source, open(descriptor, "wb", closefd=False) as copy:
        shutil.copyfileobj(source, copy)
    path = f"/proc/self/fd/{descriptor}"
    loader = machinery.ExtensionFileLoader(name, path)
    module = util.module_from_spec(machinery.ModuleSpec(name, loader, origin=path))
    loader.exec_module(module)
    return module


def _before_fork() -> None:
    _loading.acquire()
    if "native" in globals():
        native.hold_compiles()


def _in_parent() -> None:
    if "native" in globals():
        native.resume_compiles()
    _loading.release()


def _in_child() -> None:
    global _generation
    if globals().pop("native", None) is not None:
        _generation += 1
    _loading.release()


os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)


class Resident(Generic[T]):
    """What an object keeps on each device. A child process and an unpickled copy make their own."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, str], T] = {}

    def on(self, device: str, make: Callable[[str], T]) -> T:
        key = (_generation, device)
        if key not in self._kept:
            self._kept[key] = make(device)
        return self._kept[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Resident, ()
