"""Scans and volumes in files. Settings are those of `conetrack recon`, with _ for -."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from conetrack import _core
from conetrack._arrays import Array, dense
from conetrack._devices import Progress, keep_started, split_off_device
from conetrack._geometry import Geometry, Grid
from conetrack._settings import ReconSettings, ScanSettings, StrPath


@dataclass(frozen=True, eq=False)
class Scan:
    projections: NDArray[np.float32]
    """Line integrals, calibrated and corrected."""
    geometry: Geometry
    description: str


@dataclass(frozen=True, eq=False)
class Volume:
    values: NDArray[np.float32]
    """Indexed [z, y, x], or [phase, z, y, x]."""
    grid: Grid


def volume_of(phases: list[Any]) -> Volume:
    values, grid = phases[0]
    return Volume(values if len(phases) == 1 else np.stack([phase for phase, _ in phases]), Grid(*grid))


def read_scan(scan: StrPath, *, progress: Progress | None = None, **settings: Unpack[ScanSettings]) -> Scan:
    """Reads a scanner's folder, a stack or a folder of images into memory."""
    projections, geometry, description = _core.read_scan(dict(settings, scan=scan), progress)
    return Scan(projections, Geometry(*geometry), description)


def reconstruct(scan: StrPath, *, progress: Progress | None = None, **settings: Unpack[ReconSettings]) -> Volume:
    """As `recon`, but the volume stays in memory."""
    device, others = split_off_device(settings)
    return volume_of(_core.reconstruct_scan(device, dict(others, scan=scan, threads=settings.get("threads")), progress))


def recon(
    scan: StrPath, output: StrPath, *, progress: Progress | None = None, **settings: Unpack[ReconSettings]
) -> None:
    """`conetrack recon`, from files to files. Neither the scan nor the volume has to fit in memory."""
    keep_started(settings.get("device"))
    _core.recon(dict(settings, scan=scan, output=output), progress)


def read_volume(path: StrPath) -> Volume:
    """A volume file, or a folder with a DICOM series."""
    return volume_of(_core.read_volumes(path))


def write_volume(path: StrPath, values: Array, grid: Grid) -> None:
    """In the format of the name's ending: .mha, .mhd, .nrrd, .nhdr, .nii, .nii.gz or .tif."""
    array: Any = values
    phases = array if getattr(array, "ndim", 3) == 4 and len(array) > 0 else [array]
    _core.write_volumes(path, [dense(phase, "values") for phase in phases], grid)
