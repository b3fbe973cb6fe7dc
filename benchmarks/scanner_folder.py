"""A simulated TrueBeam folder, and the jobs that are timed on it."""

import importlib
import sys
from pathlib import Path

import numpy as np

from benchmarks.workloads import Workload

JOBS = {
    "to .nii": ("v.nii", []),
    "to .nii.gz": ("v.nii.gz", []),
    "to DICOM": ("series", []),
    "given hardening and scatter": ("v.nii", ["--hardening", "0.02", "--scatter", "0.1"]),
    "--rings": ("v.nii", ["--rings"]),
    "--find-axis": ("v.nii", ["--find-axis"]),
    "finding hardening, scatter and water": ("v.nii", ["--find-hardening", "--find-scatter", "--find-water"]),
}


def write(folder: Path, work: Workload) -> None:
    """A half-fan scan of a round body behind a bowtie, with Poisson noise and ten air frames."""
    views, pitch_mm, lateral_mm = work.views, work.pitch_mm, -work.offset_mm
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "cli"))
    scanners = importlib.import_module("scanners")
    rig = scanners.Rig(views, *work.panel, pitch_mm, shapes=[(np.zeros(3), (150, 150, 900), 0.02)])
    u, v = rig.centred()
    air = 4e5 * np.exp(-2 * ((u + lateral_mm) / 360) ** 2)
    random = np.random.default_rng(0)
    body = air * np.exp(-rig.see(0, u + lateral_mm, v))
    # Encoding takes far longer than decoding, so a few images serve for all views. The angle ends each file.
    images = [
        scanners.xim_bytes(random.poisson(mean), KVNormChamber=9, KVSourceRtn=0.0) for mean in [air, *[body] * 30]
    ]

    def at(image: bytes, angle: float) -> bytes:
        return image[:-8] + np.float64(angle).tobytes()

    for view in range(views):
        scanners.write(folder / f"Acquisitions/1/Proj_{view:05}.xim", at(images[1 + view % 30], view * 360 / views))
    for index in range(10):
        scanners.write(folder / f"Calibrations/AIR-1/FilterBowtie_CC_{index}.xim", at(images[0], 36 * index))
    fields = scanners.tags(SAD=1000, SID=1500, ImagerResX=pitch_mm, ImagerResY=pitch_mm, ImagerLat=lateral_mm)
    fields += scanners.tags(StartAngle=0, StopAngle=360, Bowtie="Half")
    scanners.write(folder / "Scan.xml", scanners.tags(Scan=scanners.tags(Acquisitions=fields)))
