"""What is timed. All scans have a source-axis distance of 1000 mm and a source-detector distance of 1500 mm."""

from dataclasses import dataclass

SOURCE_TO_AXIS_MM = 1000
SOURCE_TO_DETECTOR_MM = 1500


@dataclass(frozen=True)
class Workload:
    size: tuple[int, int, int]
    spacing_mm: float
    views: int
    columns: int
    rows: int
    pitch_mm: float

    def grid_options(self) -> list[str]:
        return ["--size", ",".join(map(str, self.size)), "--spacing", str(self.spacing_mm)]

    def scan_options(self) -> list[str]:
        return ["--views", str(self.views), "--panel", f"{self.columns},{self.rows}", "--pitch", str(self.pitch_mm)]


WORKLOADS = {
    "tiny": Workload((128, 128, 128), 2.0, 180, 256, 192, 1.552),
    "small": Workload((256, 256, 256), 1.0, 360, 512, 384, 0.776),
    "odd": Workload((301, 283, 97), 0.85, 401, 611, 203, 0.65),
    "coarse": Workload((192, 192, 96), 1.35, 360, 1024, 512, 0.388),
    "slab": Workload((512, 512, 128), 0.5, 400, 1024, 256, 0.388),
    "clinic": Workload((512, 512, 512), 0.5, 720, 1024, 768, 0.388),
    "micro": Workload((1024, 1024, 1024), 0.26, 1200, 1024, 1024, 0.4),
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
