"""Times the Python module beside the same work in C++. Each has a process of its own, and they take turns."""

import argparse
import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.tables import print_heading, print_row, results_of
from benchmarks.workloads import SOURCE_TO_AXIS_MM, SOURCE_TO_DETECTOR_MM, WORKLOADS, Workload


def median_ms(call: Callable[[], object], repeats: int) -> float:
    call()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds)


def time_calls(work: Workload, device: str, repeats: int, operations: list[str]) -> dict[str, float]:
    import conetrack as ct  # The other benchmarks run without the module.

    angles = np.arange(work.views) * 360 / work.views
    panel = work.columns, work.rows
    geometry = ct.Geometry.circle(
        angles, sad=SOURCE_TO_AXIS_MM, sdd=SOURCE_TO_DETECTOR_MM, panel=panel, pitch=work.pitch_mm
    )
    grid = ct.Grid.centred(work.size, work.spacing_mm)
    views = np.empty(geometry.shape, np.float32)
    views[:] = 2 + 0.03 * np.random.default_rng(0).random(geometry.shape[1:], np.float32)
    volume = np.empty(grid.shape, np.float32)
    calls = {
        "fdk": functools.partial(ct.fdk, views, geometry, grid, out=volume, no_mask=True, device=device),
        "project": functools.partial(ct.project, volume, geometry, grid, out=views, device=device),
        "backproject": functools.partial(ct.backproject, views, geometry, grid, out=volume, device=device),
    }
    return {name: median_ms(calls[name], repeats if name == "fdk" else 1) for name in operations}


def compare(programs: Path, device: str, names: list[str], repeats: int, turns: int = 5) -> None:
    print_heading(f"Python on {device}, ms", "Workload", "FDK in C++", "In Python", "project", "backproject")
    for name in names:
        work = WORKLOADS[name]
        common = ["--device", device, "--repeats", str(repeats)]
        in_cpp, in_python = [], []
        with tempfile.TemporaryDirectory() as cache:
            for turn in range(turns):
                options = [*work.grid_options(), *work.scan_options(), *common]
                in_cpp.append(results_of(programs / "conetrack-scan-benchmark", cache, *options)[0]["ms"])
                operations = ["fdk", "project", "backproject"] if turn == turns - 1 else ["fdk"]
                command = [sys.executable, "-m", __spec__.name, name, *operations, *common]
                times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
                in_python.append(times["fdk"])
        cells = statistics.median(in_cpp), statistics.median(in_python), times["project"], times["backproject"]
        print_row(name, *(f"{cell:.1f}" for cell in cells))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="One turn of the Python side.")
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("operations", nargs="+", choices=["fdk", "project", "backproject"])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    print(json.dumps(time_calls(WORKLOADS[given.workload], given.device, given.repeats, given.operations)))
