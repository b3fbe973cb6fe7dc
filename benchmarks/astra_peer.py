"""Times ASTRA's FDK from an array to an array."""

import importlib
import importlib.util
import statistics
import time

import numpy as np

from benchmarks.workloads import SOURCE_TO_AXIS_MM, SOURCE_TO_DETECTOR_MM, Workload


def is_available() -> bool:
    return importlib.util.find_spec("astra") is not None and bool(importlib.import_module("astra").use_cuda())


def fdk_ms(work: Workload, repeats: int) -> float:
    """The median after one warm-up. Both arrays are linked, so that ASTRA copies neither on the host."""
    astra = importlib.import_module("astra")
    size_x, size_y, size_z = work.size
    limits_mm = [side * count * work.spacing_mm / 2 for count in work.size for side in (-1, 1)]
    grid = astra.create_vol_geom(size_y, size_x, size_z, *limits_mm)
    angles_rad = np.linspace(0, 2 * np.pi, work.views, endpoint=False)
    distances_mm = SOURCE_TO_AXIS_MM, SOURCE_TO_DETECTOR_MM - SOURCE_TO_AXIS_MM
    scan = astra.create_proj_geom(
        "cone", work.pitch_mm, work.pitch_mm, work.rows, work.columns, angles_rad, *distances_mm
    )
    projections = np.random.default_rng(0).random((work.rows, work.views, work.columns), np.float32)
    volume = np.zeros((size_z, size_y, size_x), np.float32)

    config = astra.astra_dict("FDK_CUDA")
    config["ProjectionDataId"] = astra.data3d.link("-sino", scan, projections)
    config["ReconstructionDataId"] = astra.data3d.link("-vol", grid, volume)
    algorithm = astra.algorithm.create(config)
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        astra.algorithm.run(algorithm)
        seconds.append(time.perf_counter() - start)
    astra.algorithm.delete(algorithm)
    astra.data3d.delete([config["ProjectionDataId"], config["ReconstructionDataId"]])
    return 1e3 * statistics.median(seconds[1:])
