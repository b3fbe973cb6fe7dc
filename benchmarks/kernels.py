"""Single operations, through C++."""

from benchmarks import opencv_peer, torch_peer
from benchmarks.bench import Bench
from benchmarks.files import SCREEN_FRAME
from benchmarks.timing import Mark, print_row, results_of
from benchmarks.workloads import CUBES, MATCHING, Workload


def backprojection(bench: Bench) -> None:
    """Each job is set against its own kernel, whose rate is in the case's name."""
    if not bench.is_gpu:
        return
    slabs = Workload((2048, 2048, 2048), 0.13, 2000, (2048, 2048), 0.2)
    cases: list[tuple[str, Workload, str, list[str]]] = [
        (name, work, "ideal,offsets,tilted", []) for name, work in CUBES.items()
    ]
    cases.append(("2048³ from 2,000 views in 8 GB", slabs, "offsets", ["--streamed", "--memory", "8G"]))
    for name, work, orbits, options in cases:
        scan = [*work.grid_options(), *work.panel_options(), "--orbits", orbits, "--repeats", 1 if options else 3]
        for run in results_of(bench.programs / "conetrack-scan-benchmark", *scan, *options, "--device", bench.device):
            kernel = Mark(f"Its kernel, at {run['gups']:,.0f} GUPS", run["kernel_ms"], is_floor=True)
            print_row("fdk", f"{name}, {run['orbit']}", "C++", run["ms"], kernel)


def stencils(bench: Bench) -> None:
    program = bench.programs / "conetrack-stencil-benchmark"
    for run in results_of(program, "--device", bench.device):
        print_row("stencil", f"{run['stencil']}, 512³", "C++", run["ms"], Mark("A copy", run["copy_ms"], is_floor=True))
        if "openmp_ms" in run:
            print_row("stencil", f"{run['stencil']}, 512³", "C++", run["ms"], Mark("OpenMP loop", run["openmp_ms"]))
    if bench.with_peers and not bench.is_gpu:
        (run,) = results_of(program, "--device", bench.device, "--itk", "--side", 256)
        print_row("denoise", "256³, five iterations", "C++", run["ms"], Mark("ITK", run["itk_ms"]))


def matching(bench: Bench) -> None:
    program = bench.programs / "conetrack-matching-benchmark"
    for case, work in MATCHING.items():
        for frames in (1, work.frames) if bench.is_gpu else (1,):
            threads = [] if bench.is_gpu else ["--threads", 1]
            (run,) = results_of(program, *work.options(), "--frames", frames, "--device", bench.device, *threads)
            if bench.is_gpu:
                peer = torch_peer.mark(work, frames) if bench.has(torch_peer) else None
            else:
                peer = opencv_peer.mark(work) if bench.has(opencv_peer) else None
            print_row("matching", f"{case}, {frames} at once", "C++", run["ms"], peer)


def live(bench: Bench) -> None:
    for run in results_of(bench.programs / "conetrack-live-benchmark", "--device", bench.device):
        for figure, name in (("median_ms", "median"), ("p99_ms", "99th percentile")):
            print_row("live step", f"{run['name']}, {name}", "C++", run[figure], SCREEN_FRAME)
