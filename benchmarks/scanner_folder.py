"""A simulated TrueBeam folder of clinical size, and the jobs that are timed on it."""

import importlib
import sys
from pathlib import Path

import numpy as np

VIEWS, COLUMNS, ROWS, PITCH_MM, LATERAL_MM = 900, 1024, 768, 0.388, -160
GRID = ["--size", "512,512,200", "--spacing", "0.9,0.9,1"]
JOBS = {
    "To .nii": ("v.nii", []),
    "To .nii.gz": ("v.nii.gz", []),
    "To DICOM": ("series", []),
    "With given hardening and scatter": ("v.nii", ["--hardening", "0.02", "--scatter", "0.1"]),
    "With `--rings`": ("v.nii", ["--rings"]),
    "With `--find-axis`": ("v.nii", ["--find-axis"]),
    "With `--find-hardening --find-scatter --find-water`": (
        "v.nii",
        ["--find-hardening", "--find-scatter", "--find-water"],
    ),
}


def write(folder: Path) -> None:
    """A half-fan scan of a round body behind a bowtie, with Poisson noise and ten air frames."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "cli"))
    scanners = importlib.import_module("scanners")
    rig = scanners.Rig(VIEWS, COLUMNS, ROWS, PITCH_MM, shapes=[(np.zeros(3), (150, 150, 900), 0.02)])
    u, v = rig.centred()
    air = 4e5 * np.exp(-2 * ((u + LATERAL_MM) / 360) ** 2)
    random = np.random.default_rng(0)
    body = air * np.exp(-rig.see(0, u + LATERAL_MM, v))
    # Encoding takes far longer than decoding, so a few images serve for all views. The angle ends each file.
    images = [
        scanners.xim_bytes(random.poisson(mean), KVNormChamber=9, KVSourceRtn=0.0) for mean in [air, *[body] * 30]
    ]

    def at(image: bytes, angle: float) -> bytes:
        return image[:-8] + np.float64(angle).tobytes()

    for view in range(VIEWS):
        scanners.write(folder / f"Acquisitions/1/Proj_{view:05}.xim", at(images[1 + view % 30], view * 360 / VIEWS))
    for index in range(10):
        scanners.write(folder / f"Calibrations/AIR-1/FilterBowtie_CC_{index}.xim", at(images[0], 36 * index))
    fields = scanners.tags(SAD=1000, SID=1500, ImagerResX=PITCH_MM, ImagerResY=PITCH_MM, ImagerLat=LATERAL_MM)
    fields += scanners.tags(StartAngle=0, StopAngle=360, Bowtie="Half")
    scanners.write(folder / "Scan.xml", scanners.tags(Scan=scanners.tags(Acquisitions=fields)))
