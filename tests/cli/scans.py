"""Scans and files made with NumPy alone, from the documented conventions: they share no mistake with the product."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

WATER = 0.02
MARKER_LPS = np.array([20.0, -12.0, 9.0])  # Left, anterior and superior.
BALLS = [(np.zeros(3), 45, WATER), (MARKER_LPS, 7, 2 * WATER)]
MET_TYPES = {"float32": "MET_FLOAT", "float64": "MET_DOUBLE", "uint16": "MET_USHORT", "int16": "MET_SHORT"}


@dataclass
class Bench:
    views: int = 90
    arc: float = 360
    start: float = 0
    columns: int = 96
    rows: int = 80
    pitch: float = 2
    axis_offset: float = 0
    axis_tilt: float = 0

    def angles(self):
        return self.start + np.arange(self.views) * self.arc / self.views

    def options(self):
        return ["--sad", 400, "--sdd", 600, "--pitch", self.pitch, "--arc", self.arc]

    def photographs(self, objects=None):
        """Line integrals as seen from the source, with the patient's head at the top. Each view may have its object."""
        right = (np.arange(self.columns) - (self.columns - 1) / 2 - self.axis_offset) * self.pitch
        up = ((self.rows - 1) / 2 - np.arange(self.rows))[:, None] * self.pitch
        tilt = np.radians(self.axis_tilt)
        across, along = right * np.cos(tilt) + up * np.sin(tilt), up * np.cos(tilt) - right * np.sin(tilt)
        stack = np.zeros((self.views, self.rows, self.columns), np.float32)
        head = np.array([0, 0, 1])
        for image, angle, shapes in zip(stack, np.radians(self.angles()), objects or [BALLS] * self.views, strict=True):
            source = 400 * np.array([np.sin(angle), -np.cos(angle), 0])  # In front at 0, and to the left at 90.
            forward = -source / 400
            rays = 600 * forward + across[..., None] * np.cross(forward, head) + along[..., None] * head
            rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
            for centre, half_axes, added in shapes:
                start, steps = (source - centre) / half_axes, rays / half_axes
                squares = np.einsum("...k,...k", steps, steps)
                reach = (steps @ start) ** 2 - squares * (start @ start - 1)
                image += 2 * added * np.sqrt(np.maximum(reach, 0)) / squares
        return stack

    def geometry_xml(self):
        views = "".join(f"<Projection><GantryAngle>{angle}</GantryAngle></Projection>\n" for angle in self.angles())
        return (
            '<?xml version="1.0"?>\n<!DOCTYPE RTKGEOMETRY>\n<RTKThreeDCircularGeometry version="3">\n'
            "<SourceToIsocenterDistance>400</SourceToIsocenterDistance>\n"
            f"<SourceToDetectorDistance>600</SourceToDetectorDistance>\n{views}</RTKThreeDCircularGeometry>\n"
        )

    def write_stack(self, path, stack, **fields):
        origin = f"{-(self.columns - 1) / 2 * self.pitch} {-(self.rows - 1) / 2 * self.pitch} 0"
        write_mha(path, stack, **{"Offset": origin, "ElementSpacing": f"{self.pitch} {self.pitch} 1"} | fields)

    def write_rtk_scan(self):
        stack = self.photographs()[:, ::-1].copy()  # RTK's rows rise towards the head.
        self.write_stack("projections.mha", stack)
        Path("geometry.xml").write_text(self.geometry_xml())
        return stack


def counts(line_integrals, air=50000):
    return np.round(air * np.exp(-line_integrals)).astype(np.uint16)


def write_images(stack, pattern="images/view{}.png"):
    Path(pattern).parent.mkdir(exist_ok=True)
    for number, image in enumerate(stack):
        Image.fromarray(np.ascontiguousarray(image)).save(pattern.format(number))


def write_mha(path, array, data=None, **fields):
    header = {"ObjectType": "Image", "NDims": array.ndim, "DimSize": " ".join(map(str, array.shape[::-1]))}
    header |= {"BinaryData": True, "ElementType": MET_TYPES[array.dtype.name], **fields, "ElementDataFile": "LOCAL"}
    text = "".join(f"{name} = {value}\n" for name, value in header.items())
    Path(path).write_bytes(text.encode() + (array.tobytes() if data is None else data))


@dataclass
class Volume:
    values: np.ndarray
    origin: np.ndarray
    spacing: np.ndarray

    @classmethod
    def read(cls, path):
        text, data = Path(path).read_bytes().split(b"ElementDataFile = LOCAL\n", 1)
        header = dict(line.split(" = ") for line in text.decode().splitlines())
        size, origin, spacing, axes = (
            np.array(header[name].split(), float) for name in ("DimSize", "Offset", "ElementSpacing", "TransformMatrix")
        )
        assert np.array_equal(axes, np.eye(3).ravel())
        return cls(np.frombuffer(data, np.float32).reshape(size[::-1].astype(int)), origin, spacing)

    def assert_shows_phantom(self, marker=MARKER_LPS, water_tolerance=0.01, marker_tolerance=0.05):
        points = np.moveaxis(np.indices(self.values.shape)[::-1], 0, -1) * self.spacing + self.origin
        from_marker = np.linalg.norm(points - marker, axis=-1)
        water = self.values[(np.linalg.norm(points, axis=-1) < 38) & (from_marker > 12)]
        assert abs(water.mean() / WATER - 1) < water_tolerance
        assert water.std() < 0.03 * WATER
        bright = np.maximum(self.values - 1.5 * WATER, 0)
        np.testing.assert_allclose(np.average(points.reshape(-1, 3), 0, bright.ravel()), marker, atol=0.1)
        assert abs(self.values[from_marker < 4].mean() / WATER - 3) < marker_tolerance
