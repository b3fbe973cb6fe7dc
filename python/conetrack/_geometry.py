"""Where the rays and the voxels are."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conetrack import _core

type Triple = tuple[float, float, float]


def numbers(value: ArrayLike, count: int, name: str) -> NDArray[np.float64]:
    array = np.asarray(value, np.float64)
    if array.size not in (1, count):
        raise ValueError(f"{name} takes one number or {count}, not {array.size}")
    return np.broadcast_to(array.ravel(), count)


def whole_numbers(value: ArrayLike, count: int, name: str) -> list[int]:
    array = numbers(value, count, name)
    if not np.all((array == np.floor(array)) & (array >= 1) & (array < 2**31)):
        raise ValueError(f"{name} takes whole numbers from 1 up, not {value!r}")
    return [int(number) for number in array]


class Geometry:
    """A point source and a flat panel for each view.

    A row of `vectors` is ASTRA's cone_vec: the source, the panel's centre, and the steps to the next column and row.
    `panel` is (columns, rows).
    """

    def __init__(self, vectors: ArrayLike, panel: ArrayLike) -> None:
        self.vectors: NDArray[np.float64] = np.array(vectors, np.float64, order="C")
        if self.vectors.ndim != 2 or self.vectors.shape[1] != 12:
            raise ValueError(f"vectors must have the shape (views, 12), not {self.vectors.shape}")
        columns, rows = whole_numbers(panel, 2, "panel")
        self.panel = columns, rows

    @classmethod
    def circle(
        cls,
        angles: ArrayLike,
        *,
        sad: ArrayLike,
        sdd: ArrayLike,
        panel: ArrayLike,
        pitch: ArrayLike,
        panel_offset_x: ArrayLike = 0,
        panel_offset_y: ArrayLike = 0,
        out_of_plane: ArrayLike = 0,
        in_plane: ArrayLike = 0,
        source_offset_x: ArrayLike = 0,
        source_offset_y: ArrayLike = 0,
    ) -> Self:
        """From RTK's nine numbers, each one for all views or one for each. Rows rise towards the head."""
        given = {
            "sad": sad,
            "sdd": sdd,
            "angles": angles,
            "out_of_plane": out_of_plane,
            "in_plane": in_plane,
            "source_offset_x": source_offset_x,
            "source_offset_y": source_offset_y,
            "panel_offset_x": panel_offset_x,
            "panel_offset_y": panel_offset_y,
        }
        poses = np.stack([numbers(value, np.size(angles), name) for name, value in given.items()], axis=1)
        columns, rows = whole_numbers(panel, 2, "panel")
        across, down = numbers(pitch, 2, "pitch")
        return cls(*_core.geometry_from_poses(poses, columns, rows, across, down))

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of its projections."""
        return len(self.vectors), self.panel[1], self.panel[0]

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, views: slice | ArrayLike) -> Self:
        """Some of the views, chosen as NumPy would."""
        return type(self)(self.vectors[views if isinstance(views, slice) else np.atleast_1d(views)], self.panel)

    def __repr__(self) -> str:
        return f"<Geometry: {len(self)} views of {self.panel[0]} x {self.panel[1]} pixels>"


@dataclass(frozen=True)
class Grid:
    """All is in the order x, y, z. `origin` is the first voxel's centre, and `axes` are unit vectors."""

    size: tuple[int, int, int]
    spacing: Triple
    origin: Triple
    axes: tuple[Triple, Triple, Triple] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))

    @classmethod
    def centred(cls, size: ArrayLike, spacing: ArrayLike, center: ArrayLike = 0) -> Self:
        x, y, z = whole_numbers(size, 3, "size")
        steps = numbers(spacing, 3, "spacing")
        origin = numbers(center, 3, "center") - steps * (np.array([x, y, z]) - 1) / 2
        return cls((x, y, z), tuple(steps.tolist()), tuple(origin.tolist()))

    @classmethod
    def fit(
        cls,
        geometry: Geometry,
        size: ArrayLike | None = None,
        spacing: ArrayLike | None = None,
        center: ArrayLike | None = None,
    ) -> Self:
        """Chooses what is left open so that the grid holds the field of view, as `conetrack recon` does."""
        return cls(*_core.fitted_grid(geometry, {"size": size, "spacing": spacing, "center": center}))

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of its volumes."""
        return self.size[2], self.size[1], self.size[0]
