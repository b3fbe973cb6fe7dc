"""What is timed."""

from dataclasses import dataclass, replace
from typing import Self

import conetrack as ct
import numpy as np


@dataclass(frozen=True)
class Workload:
    size: tuple[int, int, int]
    spacing_mm: float
    views: int
    panel: tuple[int, int]
    pitch_mm: float
    sad_mm: float = 1000
    sdd_mm: float = 1500
    arc_deg: float = 360
    offset_mm: float = 0
    tilt_deg: float = 0

    def coarsened(self, factor: int) -> Self:
        """The same object, with so many times fewer voxels and pixels a side, and views."""
        (x, y, z), (columns, rows) = self.size, self.panel
        return replace(
            self,
            size=(x // factor, y // factor, z // factor),
            spacing_mm=self.spacing_mm * factor,
            views=self.views // factor,
            panel=(columns // factor, rows // factor),
            pitch_mm=self.pitch_mm * factor,
        )

    def grid(self) -> ct.Grid:
        return ct.Grid.centred(self.size, self.spacing_mm)

    def poses(self) -> dict[str, np.ndarray]:
        """With uneven angles and a panel that sags, as on a real gantry."""
        even = np.arange(self.views) * self.arc_deg / self.views
        sag = np.sin(np.radians(even))
        return {
            "angles": even + 0.3 * even[1] * np.sin(7 * even),
            "panel_offset_x": self.offset_mm + 0.5 + sag,
            "panel_offset_y": sag - 1,
            "out_of_plane": self.tilt_deg / 4 * sag,
            "in_plane": self.tilt_deg * (1 + 0.1 * sag),
        }

    def geometry(self) -> ct.Geometry:
        return ct.Geometry.circle(
            **self.poses(), sad=self.sad_mm, sdd=self.sdd_mm, panel=self.panel, pitch=self.pitch_mm
        )

    def grid_options(self) -> list[object]:
        return ["--size", ",".join(map(str, self.size)), "--spacing", self.spacing_mm]

    def panel_options(self) -> list[object]:
        return ["--views", self.views, "--panel", ",".join(map(str, self.panel)), "--pitch", self.pitch_mm]

    def orbit_options(self) -> list[object]:
        return ["--sad", self.sad_mm, "--sdd", self.sdd_mm, "--arc", self.arc_deg, "--panel-offset", self.offset_mm]


USUAL = Workload((448, 448, 352), 0.56, 656, (960, 736), 0.41)
SCANS = {
    "tiny": Workload((90, 90, 70), 2.7, 110, (170, 130), 2.2),
    "usual": USUAL,
    "large": Workload((880, 880, 600), 0.29, 1000, (1536, 1000), 0.26),
    "odd": Workload((401, 383, 227), 0.63, 533, (877, 519), 0.45),
    "half-fan": Workload((512, 512, 200), 0.9, 900, (1024, 768), 0.388, offset_mm=148),
    "short": replace(USUAL, views=380, arc_deg=200),
    "tilted": replace(USUAL, tilt_deg=2),
    "wide": Workload((400, 400, 400), 0.35, 600, (800, 800), 0.5, sad_mm=200, sdd_mm=400),
    "fine": replace(USUAL, spacing_mm=0.07),
    "coarse": replace(USUAL, size=(128, 128, 96), spacing_mm=2),
}

# Backprojection's kernel was tuned on these two.
CUBES = {
    "512³ from 720 views": Workload((512, 512, 512), 0.5, 720, (1024, 768), 0.388),
    "1024³ from 1,200 views": Workload((1024, 1024, 1024), 0.26, 1200, (1024, 1024), 0.4),
}


@dataclass(frozen=True)
class Fields:
    """Windows overlap by half."""

    size: tuple[int, int]
    frames: int
    window: int
    passes: int


FIELDS = {
    "511x369": Fields((511, 369), 2, 24, 1),
    "1280x1024": Fields((1280, 1024), 2, 32, 1),
    "1280x1024, three passes": Fields((1280, 1024), 2, 32, 3),
    "1280x1024, 11 frames": Fields((1280, 1024), 11, 32, 1),
}


@dataclass(frozen=True)
class Matching:
    """Sizes and shifts are (rows, columns); shifts go to either side."""

    frames: int
    templates: int
    size: tuple[int, int]
    shifts: tuple[int, int]

    def window(self) -> tuple[int, int]:
        return self.size[0] + 2 * self.shifts[0], self.size[1] + 2 * self.shifts[1]

    def options(self) -> list[str]:
        size, shifts = (",".join(map(str, pair)) for pair in (self.size, self.shifts))
        return ["--templates", str(self.templates), "--size", size, "--shifts", shifts]


MATCHING = {
    "tiny": Matching(400, 12, (24, 22), (11, 5)),
    "mid": Matching(400, 12, (54, 54), (18, 9)),
    "large": Matching(300, 12, (156, 116), (9, 4)),
    "wide": Matching(300, 32, (96, 96), (48, 48)),
    "odd": Matching(517, 7, (37, 61), (13, 22)),
}
