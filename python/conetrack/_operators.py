"""From arrays to arrays. Each result is of its input's library and on its device, or else goes into `out`."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack, cast

import numpy as np

from conetrack import _core
from conetrack._arrays import Array, dense, has_integers, on_host, result_array
from conetrack._devices import Progress, split_off_device
from conetrack._geometry import Geometry, Grid
from conetrack._settings import DeviceSettings, IterationSettings, MethodSettings


class FdkSettings(MethodSettings, DeviceSettings, total=False):
    flat: Array | None
    """Intensities without the object: an image, or a stack to average."""
    dark: Array | None
    """The same without X-rays."""
    air: float | None
    """The intensity of air, where there is no flat."""


class IterativeSettings(FdkSettings, IterationSettings, total=False):
    pass


def mean_image(images: Array | None, name: str) -> Any:
    if images is None:
        return None
    array = on_host(images)
    return dense(array.mean(axis=0, dtype=np.float64) if array.ndim == 3 else array, name, 2)


def solve(
    projections: Array,
    geometry: Geometry,
    grid: Grid | None,
    out: Array | None,
    progress: Progress | None,
    settings: Mapping[str, Any],
) -> Any:
    device, others = split_off_device(settings, projections)
    flat, dark = (mean_image(others.pop(name, None), name) for name in ("flat", "dark"))
    air = others.pop("air", None)
    if air is not None and (flat is not None or not air > 0):
        raise ValueError("air must be above 0, and does not go with flat")
    intensities = has_integers(projections) or any(given is not None for given in (flat, dark, air))
    stack = dense(projections, "projections", keep_counts=True)
    grid = grid or Grid.fit(geometry)
    out = result_array(out, stack, grid.shape)
    _core.reconstruct_array(device, stack, geometry, grid, out, intensities, flat, dark, air, others, progress)
    return out


def fdk[A: Array](
    projections: A,
    geometry: Geometry,
    grid: Grid | None = None,
    *,
    out: A | None = None,
    progress: Progress | None = None,
    **settings: Unpack[FdkSettings],
) -> A:
    """Filtered backprojection, in 1/mm. By default the grid is `Grid.fit(geometry)`.

    Floats are line integrals. Integers are intensities, and so are floats with `flat`, `dark` or `air`.
    """
    return cast(A, solve(projections, geometry, grid, out, progress, dict(method="fdk", **settings)))


def iterative[A: Array](
    projections: A,
    geometry: Geometry,
    grid: Grid | None = None,
    *,
    method: Literal["cgls", "os-sart", "tv"] = "tv",
    out: A | None = None,
    progress: Progress | None = None,
    **settings: Unpack[IterativeSettings],
) -> A:
    """As `fdk`, by an iterative method."""
    return cast(A, solve(projections, geometry, grid, out, progress, dict(method=method, **settings)))


def only_device(settings: Mapping[str, Any], array: object) -> _core.Device:
    device, others = split_off_device(settings, array)
    if others:
        raise ValueError(f"there is an unknown setting, {next(iter(others))!r}")
    return device


def project[A: Array](
    volume: A,
    geometry: Geometry,
    grid: Grid,
    *,
    out: A | None = None,
    progress: Progress | None = None,
    **settings: Unpack[DeviceSettings],
) -> A:
    """Line integrals by Joseph's method, for any geometry."""
    voxels = dense(volume, "volume")
    result = result_array(out, voxels, geometry.shape)
    _core.project_array(only_device(settings, volume), voxels, geometry, grid, result, progress)
    return cast(A, result)


def backproject[A: Array](
    projections: A,
    geometry: Geometry,
    grid: Grid,
    *,
    out: A | None = None,
    progress: Progress | None = None,
    **settings: Unpack[DeviceSettings],
) -> A:
    """The exact adjoint of `project` on the same device."""
    stack = dense(projections, "projections")
    result = result_array(out, stack, grid.shape)
    _core.backproject_array(only_device(settings, projections), stack, geometry, grid, result, progress)
    return cast(A, result)
