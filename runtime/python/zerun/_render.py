"""Drawing volumes."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _engine
from ._arrays import Array, array_of
from ._devices import Device, device_for
from ._numbers import finite_numbers, width_and_height
from ._results import Result

if TYPE_CHECKING:
    from ._native import FileVolume, Tensor

Scene = dict[str, Any]

_VOXEL_TYPES = {name: name for name in ("uint8", "uint16", "int16", "uint32", "int32")}
_VOXEL_TYPES |= {"bool": "uint8", "int8": "int16"}
_STYLE_KEYS = ("chain", "weight", "range", "transfer")
_FILE_KEYS = ("file", "axes", "time", "channels")
_DEFAULT_CAMERA = {"eye": (0, 0, 4.5), "target": (0, 0, 0), "up": (0, 1, 0)}


def render(
    volume: Any,
    size: tuple[int, int] | None = None,
    spacing: Sequence[float] | None = None,
    *,
    mip: bool = False,
    out: Any = None,
    device: Device | str | None = None,
    **settings: Any,
) -> Any:
    """Draws a volume or a scene, and returns RGBA of uint8, with the shape (height, width, 4).

    Parameters
    ----------
    volume : array of the shape (z, y, x) or (z, y, x, channels), or a scene
        A view is chosen for an array. A scene is the path of a scene file, or a dict with the same
        keys, in which a source may have an array as its `"volume"` instead of a `"file"`.
    size : (width, height), by default the scene's, or 768 along the longer side
    spacing : the size of a voxel along each axis of the array, (z, y, x)
    mip : whether to draw a maximum-intensity projection
    **settings : as for `Renderer.render`

    >>> z, y, x = np.mgrid[-1:1:32j, -1:1:32j, -1:1:32j]
    >>> zerun.render(x**2 + y**2 + z**2 < 0.5, size=(80, 60)).shape
    (60, 80, 4)
    """
    return Renderer(volume, size, spacing, mip=mip, device=device).render(out=out, **settings)


class Renderer:
    """Holds a scene and its volumes on the device, for one picture after another.

    It takes the arguments of `render`. An array that the kernel can read is not copied.

    >>> renderer = zerun.Renderer(np.ones((8, 16, 16)), size=(32, 32))
    >>> turn = [renderer.render(azimuth=angle) for angle in range(0, 360, 90)]
    """

    def __init__(
        self,
        volume: Any,
        size: tuple[int, int] | None = None,
        spacing: Sequence[float] | None = None,
        *,
        mip: bool = False,
        device: Device | str | None = None,
        **settings: Any,
    ) -> None:
        sides = None if size is None else width_and_height(size)
        steps = None if spacing is None else _xyz_spacing(spacing)
        if isinstance(volume, str | os.PathLike):
            scene = _parse(_engine.native.read_scene(volume))
        elif isinstance(volume, Mapping):
            scene = dict(volume)
        else:
            scene = _chosen_scene(_voxels_of(volume, "volume"), steps, sides, bool(mip))
        given = {"size": sides, "spacing": steps, "mode": "mip" if mip else None}
        scene |= {key: value for key, value in given.items() if value is not None}
        sources = _sources_of(scene)
        self._volumes = _volumes_of(sources)
        scene["source"] = [{key: it[key] for key in it if key != "volume"} for it in sources]
        self._scene = _changed(scene, settings)
        _engine.native.picture_size(self._scene)

        arrays = [it.array for it in self._volumes if it.array is not None]
        self._device = device_for(device, arrays)
        on_gpu = (array for array in arrays if array.device != "cpu")
        self._like = next(on_gpu, arrays[0] if arrays else Array(np.empty(0)))

    @property
    def scene(self) -> Scene:
        """A copy of the scene, which `render` takes, to start your own from."""
        import copy

        scene = copy.deepcopy(self._scene)
        for source, volume in zip(scene["source"], self._volumes, strict=True):
            if volume.array is not None:
                source["volume"] = volume.array.for_user()
        return scene

    def render(
        self, *, azimuth: float = 0, elevation: float = 0, out: Any = None, **settings: Any
    ) -> Any:
        """Draws one picture.

        Parameters
        ----------
        azimuth, elevation : degrees by which the camera circles its target, to the right and up
        **settings : keys of a scene file, for this picture alone
            `camera` changes only the keys that it has. `chain`, `weight`, `range` and `transfer` go
            to every source.
        """
        scene = _changed(self._scene, settings)
        if azimuth or elevation:
            scene["camera"] = _circled(scene.get("camera", {}), azimuth, elevation)
        width, height = _engine.native.picture_size(scene)
        result = Result(self._like, (height, width, 4), "uint8", out)
        volumes = [volume.on(self._device) for volume in self._volumes]
        pixels, remarks = result.compute(
            self._device,
            "uint8",
            [it for it in volumes if isinstance(it, _engine.native.Tensor)],
            lambda target: _engine.native.draw(target, scene, volumes),
        )
        for remark in remarks:
            warnings.warn(f"the scene {remark}", stacklevel=2)
        return result.finish(pixels)


class _Volume:
    """The voxels of a source: an array, or else the part of a file that `origin` names."""

    def __init__(self, array: Array | None, origin: Scene) -> None:
        self.array, self._origin = array, origin
        self._resident: _engine.Resident[Tensor | FileVolume] = _engine.Resident()

    def on(self, device: str) -> Tensor | FileVolume:
        if self.array is not None and self.array.device == device:
            return self.array.tensor()
        return self._resident.on(device, self._load)

    def _load(self, device: str) -> Tensor | FileVolume:
        if self.array is None:
            return _engine.native.FileVolume(self._origin, device)
        return self.array.tensor().to(device)


def _parse(text: str) -> Scene:
    import tomllib

    return tomllib.loads(text)


def _voxels_of(value: Any, name: str) -> Array:
    array = value if isinstance(value, Array) else array_of(value, name)
    shape = array.shape
    if len(shape) not in (2, 3, 4) or 0 in shape or math.prod(shape[3:]) > 4:
        raise ValueError(
            f"{name} has the shape {shape}, but must be (y, x), (z, y, x) or (z, y, x, channels) "
            "with up to 4 channels, and not empty"
        )
    return array.packed(_VOXEL_TYPES.get(array.dtype, "float32"))


def _xyz_spacing(spacing: Any) -> list[float]:
    steps = finite_numbers(spacing, "spacing")
    if steps.shape not in ((), (2,), (3,)) or steps.min() <= 0:
        raise ValueError(f"spacing is {spacing!r}, but must be (z, y, x), each above 0")
    return [*map(float, steps.ravel()[::-1]), *[float(steps.min())] * 2][:3]


def _chosen_scene(
    voxels: Array, spacing: list[float] | None, size: list[int] | None, mip: bool
) -> Scene:
    on_host = _engine.native.Tensor(voxels.to_numpy())
    scene = _parse(_engine.native.choose_scene(on_host, spacing or [1.0] * 3, size, mip))
    for source in scene["source"]:
        del source["file"]
        source["volume"] = voxels
    return scene


def _sources_of(scene: Scene) -> list[Mapping[str, Any]]:
    sources = scene.get("source")
    if not isinstance(sources, list | tuple) or not all(isinstance(it, Mapping) for it in sources):
        raise TypeError(f"a scene's source must be a list of dicts, not {sources!r:.60}")
    return list(sources)


def _volumes_of(sources: list[Mapping[str, Any]]) -> list[_Volume]:
    """One for each source. Sources of the same voxels share one."""
    known: dict[object, _Volume] = {}
    volumes = []
    for number, source in enumerate(sources, 1):
        origin = {key: source[key] for key in _FILE_KEYS if key in source}
        if ("volume" in source) == bool(origin) or (origin and "file" not in origin):
            raise ValueError(
                f"source {number} has the keys {list(source)}, but must have either a volume, or a "
                "file with its axes, time and channels"
            )
        key = repr(origin) if origin else id(source["volume"])
        if key not in known:
            array = None if origin else _voxels_of(source["volume"], f"source {number}")
            known[key] = _Volume(array, origin)
        volumes.append(known[key])
    return volumes


def _changed(scene: Scene, settings: Mapping[str, Any]) -> Scene:
    if "source" in settings:
        raise TypeError("source is no setting: give it in a scene")
    style = {key: value for key, value in settings.items() if key in _STYLE_KEYS}
    changed = scene | {key: value for key, value in settings.items() if key not in style}
    changed["source"] = [source | style for source in scene["source"]]
    if "camera" in settings:
        changed["camera"] = {**scene.get("camera", {}), **settings["camera"]}
    if settings.get("spacing") is not None:
        changed["spacing"] = _xyz_spacing(settings["spacing"])
    return changed


def _circled(camera: Mapping[str, Any], azimuth: float, elevation: float) -> Scene:
    full = {**_DEFAULT_CAMERA, **camera}
    eye, target, up = (finite_numbers(full[key], key) for key in _DEFAULT_CAMERA)
    back = _turned(eye - target, up, azimuth)
    left = np.cross(back, up)
    back, up = _turned(back, left, elevation), _turned(up, left, elevation)
    return full | {"eye": target + back, "up": up}


def _turned(vector: Any, axis: Any, degrees: float) -> Any:
    axis, angle = axis / (np.linalg.norm(axis) or 1), math.radians(degrees)
    along = axis * (axis @ vector)
    return along + (vector - along) * math.cos(angle) + np.cross(axis, vector) * math.sin(angle)
