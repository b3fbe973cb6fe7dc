"""Times ASTRA on a GPU. As a program, it is the script that a user would write from a file to a file."""

import importlib
import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Mark, median_ms

# ASTRA has no subsets or TV for cone beams; a pass of SIRT projects as often.
ALGORITHMS = {"fdk": "FDK", "project": "FP3D", "backproject": "BP3D", "cgls": "CGLS3D", "os-sart": "SIRT3D"}


def is_available() -> bool:
    return importlib.util.find_spec("astra") is not None and bool(importlib.import_module("astra").use_cuda())


def run(job: str, vectors: Any, spacing_mm: float, sinogram: Any, volume: Any) -> None:
    """Both arrays are linked, so that ASTRA copies neither on the host."""
    astra = importlib.import_module("astra")
    size_z, size_y, size_x = volume.shape
    limits_mm = [side * count * spacing_mm / 2 for count in (size_x, size_y, size_z) for side in (-1, 1)]
    grid = astra.create_vol_geom(size_y, size_x, size_z, *limits_mm)
    scan = astra.create_proj_geom("cone_vec", sinogram.shape[0], sinogram.shape[2], np.asarray(vectors))
    linked = astra.data3d.link("-sino", scan, sinogram), astra.data3d.link("-vol", grid, volume)
    config = astra.astra_dict(ALGORITHMS.get(job, "SIRT3D") + "_CUDA")
    config["ProjectionDataId"], config["VolumeDataId" if job == "project" else "ReconstructionDataId"] = linked
    algorithm = astra.algorithm.create(config)
    astra.algorithm.run(algorithm, 1 if job in ("fdk", "project", "backproject") else 5)
    astra.algorithm.delete(algorithm)
    astra.data3d.delete(list(linked))


def mark(job: str, work: Any, views: Any, volume: Any) -> Mark:
    """ASTRA's time does not depend on the values, so they are left in our order."""
    sinogram = views.reshape(work.panel[1], work.views, work.panel[0])
    vectors = work.geometry().vectors
    return Mark("ASTRA", median_ms(lambda: run(job, vectors, work.spacing_mm, sinogram, volume)))


def prepare_fdk(work: Any, stack: Path) -> list[object]:
    """The command that reconstructs a MetaImage stack of floats."""
    scan = stack.with_name("astra.json")
    scan.write_text(json.dumps([work.geometry().vectors.tolist(), work.panel, work.size, work.spacing_mm]))
    return [sys.executable, "-m", __name__, stack, scan, stack.with_name("astra.npy")]


def fdk_of_file(stack: Path, scan: Path, output: Path) -> None:
    vectors, (columns, rows), size, spacing_mm = json.loads(scan.read_text())
    header_bytes = stack.stat().st_size - 4 * len(vectors) * rows * columns
    views = np.memmap(stack, np.float32, "r", header_bytes, (len(vectors), rows, columns))
    volume = np.zeros(size[::-1], np.float32)
    run("fdk", vectors, spacing_mm, np.ascontiguousarray(views.transpose(1, 0, 2)), volume)
    np.save(output, volume)


if __name__ == "__main__":
    fdk_of_file(*map(Path, sys.argv[1:]))
