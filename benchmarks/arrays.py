"""Jobs from arrays to arrays in ordinary host memory, through Python."""

import functools
from typing import Any

import conetrack as ct
import numpy as np

from benchmarks import astra_peer, openpiv_peer, rtk_peer
from benchmarks.bench import Bench
from benchmarks.timing import median_ms, print_row
from benchmarks.workloads import FIELDS, Workload


def water_ball(work: Workload) -> Any:
    z, y, x = (np.linspace(-1, 1, count, dtype=np.float32) ** 2 for count in work.size[::-1])
    return np.float32(0.02) * (z[:, None, None] + (y[:, None] + x) < 0.8)


def time_jobs(bench: Bench, case: str, jobs: list[str]) -> None:
    work = bench.scan(case)
    geometry, grid, ball = work.geometry(), work.grid(), water_ball(work)
    views, volume = np.empty(geometry.shape, np.float32), np.empty_like(ball)
    project = functools.partial(ct.project, ball, geometry, grid, out=views, device=bench.device)
    arguments = views, geometry, grid
    # The mask would skip the corners, which peers compute.
    calls: dict[str, Any] = {
        "project": project,
        "fdk": functools.partial(ct.fdk, *arguments, no_mask=True),
        "backproject": functools.partial(ct.backproject, *arguments),
    }
    project()
    times_ms = {}
    for job in jobs:
        call = calls.get(job) or functools.partial(ct.iterative, *arguments, method=job, iterations=5)  # type: ignore[arg-type]
        times_ms[job] = median_ms(
            call if job == "project" else functools.partial(call, out=volume, device=bench.device)
        )
    peer = astra_peer if bench.is_gpu else rtk_peer
    for job, ms in times_ms.items():
        print_row(job, case, "Python", ms, peer.mark(job, work, views, volume) if bench.has(peer) else None)


def operators(bench: Bench) -> None:
    for case in bench.cases:
        time_jobs(bench, case, ["fdk", "project", "backproject"])


def iterative(bench: Bench) -> None:
    for case in bench.cases:
        time_jobs(bench, case, ["cgls", "os-sart", "tv"] if case == "usual" else ["cgls"])


def speckles(size: tuple[int, int], count: int) -> Any:
    """Frames that drift."""
    image = np.random.default_rng(0).random(size[::-1], np.float32)
    for axis in (0, 1):
        image += np.roll(image, 1, axis)
    return np.stack([np.roll(image, (2 * index, -3 * index), (0, 1)) for index in range(count)])


def fields(bench: Bench) -> None:
    for case, work in FIELDS.items():
        frames = speckles(work.size, work.frames)
        ms = median_ms(functools.partial(ct.flow, frames, window=work.window, passes=work.passes, device=bench.device))
        print_row("flow", case, "Python", ms, openpiv_peer.mark(work, frames) if bench.has(openpiv_peer) else None)
