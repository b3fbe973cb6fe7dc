"""Tracks and motion fields. Pixel coordinates are (column, row)."""

import csv
import math
import os
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conetrack import _core
from conetrack._arrays import Array, dense, has_integers, on_host, stacked
from conetrack._devices import Progress, keep_started, split_off_device
from conetrack._geometry import Geometry
from conetrack._settings import StrPath, TrackSettings

COLUMN_TYPES = {"frame": int, "target": int, "status": str, "mm_at": str}


def column(name: str, cells: list[str]) -> NDArray[Any]:
    if name == "beam_on":
        return np.array([cell == "1" for cell in cells])
    if name in COLUMN_TYPES:
        return np.array(cells, COLUMN_TYPES[name])
    return np.array([float(cell) if cell else math.nan for cell in cells])


def track(
    sequence: StrPath | Array,
    output: StrPath | None = None,
    *,
    progress: Progress | None = None,
    **settings: Unpack[TrackSettings],
) -> dict[str, NDArray[Any]]:
    """`conetrack track`, of a file or of frames. Returns its table's columns, with NaN for an empty number."""
    if settings.get("device") not in (None, "auto"):
        keep_started(settings["device"])
    if isinstance(sequence, str | os.PathLike):
        table = _core.track(None, False, dict(settings, sequence=sequence, output=output), progress)
    else:
        frames = dense(sequence, "sequence", keep_counts=True)
        table = _core.track(frames, has_integers(sequence), dict(settings, output=output), progress)
    return {name: column(name, cells) for name, *cells in zip(*csv.reader(table.splitlines()), strict=True)}


@dataclass(frozen=True)
class TrackPoint:
    px: tuple[float, float] | None
    """None while the target is lost."""
    score: float
    confidence: float
    predicted_px: tuple[float, float] | None
    """Where it will be after `latency`."""
    lr_si_ap_mm: tuple[float, float, float] | None
    """From the isocentre. Only from a plan, and once depth can be observed."""


class Tracker:
    """Follows one target frame by frame, from past frames only: a box on the first frame, or a planned target.

    The settings are those of `conetrack track --live`. The first frame takes longer, as all is prepared then.
    """

    def __init__(
        self,
        *,
        fps: float,
        roi: ArrayLike | None = None,
        search: float | None = None,
        geometry: Geometry | None = None,
        ct: StrPath | None = None,
        target: StrPath | None = None,
        structure: str | None = None,
        isocenter: ArrayLike | None = None,
        search_mm: float | None = None,
        latency: float | None = None,
        values: Literal["intensities", "line-integrals"] | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        if {given is None for given in (geometry, ct, target)} != {roi is not None}:
            raise ValueError("give either roi, or geometry, ct and target")
        self._settings: dict[str, object] = dict(fps=fps, roi=roi, search=search, latency=latency, values=values)
        self._settings |= dict(ct=ct, target=target, structure=structure, isocenter=isocenter, search_mm=search_mm)
        self._settings |= dict(device=device, threads=threads)
        self._geometry = geometry
        self._tracker: _core.Tracker | None = None
        self._frames = 0

    def push(self, frame: Array) -> TrackPoint:
        pixels = dense(frame, "frame", 2, keep_counts=True)
        if self._geometry is not None and self._frames >= len(self._geometry):
            raise ValueError(f"the geometry has only {len(self._geometry)} views")
        if self._tracker is None:
            values = self._settings["values"]
            intensities = has_integers(frame) if values is None else values == "intensities"
            columns, rows = tuple(pixels.shape)[::-1] if self._geometry is None else self._geometry.panel
            self._tracker = _core.Tracker(self._settings, self._geometry, columns, rows, intensities)
        point = TrackPoint(*self._tracker.push(pixels[None]))
        self._frames += 1
        return point


@dataclass(frozen=True, eq=False)
class MotionField:
    """Each has a value for each window, indexed [row, column], or for a sequence [pair, row, column]."""

    x_px: NDArray[np.float32]
    y_px: NDArray[np.float32]
    u_px: NDArray[np.float32]
    """NaN where the vector is lost or masked."""
    v_px: NDArray[np.float32]
    score: NDArray[np.float32]
    status: NDArray[np.str_]


def flow(
    first: Array,
    second: Array | None = None,
    *,
    mask: Array | None = None,
    gap: int = 1,
    window: int | None = None,
    step: int | None = None,
    search: int | None = None,
    passes: int | None = None,
    smoothing: float | None = None,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> MotionField:
    """`conetrack flow`, between two images or through a sequence."""
    if second is None:
        frames = dense(first, "a sequence", keep_counts=True)
    else:
        frames = stacked(dense(first, "first", 2), dense(second, "second", 2))
    opened, _ = split_off_device({"device": device, "threads": threads}, frames)
    settings = dict(gap=gap, window=window, step=step, search=search, passes=passes, smoothing=smoothing)
    table: Any = _core.flow(
        opened, frames, None if mask is None else dense(on_host(mask), "mask", 2), settings, progress
    )
    x, y, u, v, score, status = table.swapaxes(0, 1) if second is None else table[0]
    return MotionField(x, y, u, v, score, np.array(_core.vector_statuses)[status.astype(int)])
