"""Runs the benchmarks, with ASTRA, plastimatch, OpenCV and PyTorch beside them where those are installed."""

import argparse
import dataclasses
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks import astra_peer, plastimatch_peer, python_module, scanner_folder, tracking
from benchmarks.tables import print_heading, print_row, results_of
from benchmarks.workloads import WORKLOADS, Workload

ORBITS = ("ideal", "offsets", "tilted")


class Benchmarks:
    def __init__(self, programs: Path, repeats: int) -> None:
        self.conetrack = str(programs / "conetrack")
        self.timer = programs / "conetrack-scan-benchmark"
        self.repeats = repeats
        listing = subprocess.run([self.conetrack, "devices"], check=True, capture_output=True, text=True).stdout
        self.devices = [line.split()[0] for line in listing.splitlines() if line.startswith(("cpu", "cuda"))]
        print(listing)

    def arrays(
        self, work: Workload, device: str, cache: str, orbits: Iterable[str], *options: str
    ) -> list[dict[str, Any]]:
        scan = [*work.grid_options(), *work.scan_options(), "--orbits", ",".join(orbits)]
        return results_of(self.timer, cache, *scan, "--device", device, "--repeats", str(self.repeats), *options)

    def gpu(self, names: list[str], tune: bool) -> None:
        columns = (
            "GUPS",
            "Generic",
            "Float32",
            "Tuned",
            "Array to array, ms",
            "ASTRA, ms",
            "Compiling, ms",
            "Cached, ms",
        )
        print_heading("GPU", "Workload", "Orbit", *columns)
        for name in names:
            work = WORKLOADS[name]
            with tempfile.TemporaryDirectory() as cache:
                cold = self.arrays(work, "cuda", cache, ORBITS)
                warm = self.arrays(work, "cuda", cache, ORBITS)
                others = [
                    self.arrays(work, "cuda", cache, ORBITS, option) for option in ("--generic", "--full-precision")
                ]
                tuned = self.arrays(work, "cuda", cache, ORBITS, "--tune") if tune else None
            astra_ms = f"{astra_peer.fdk_ms(work, self.repeats):.1f}" if astra_peer.is_available() else "not installed"
            for row, orbit in enumerate(ORBITS):
                gups = [f"{runs[row]['gups']:.0f}" if runs else "" for runs in (warm, *others, tuned)]
                compiling = f"{cold[row]['compile_ms']:.0f}", f"{warm[row]['compile_ms']:.1f}"
                print_row(name, orbit, *gups, f"{warm[row]['ms']:.1f}", astra_ms if row == 0 else "", *compiling)

    def whole_processes(self, commands: list[list[str]]) -> list[float]:
        """Median seconds. The commands take turns, so that a busy machine slows them alike."""
        seconds: list[list[float]] = [[] for _ in commands]
        for _ in range(self.repeats):
            for command, times in zip(commands, seconds, strict=True):
                os.sync()  # The last command's files would otherwise be written out during this one.
                start = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True)
                times.append(time.perf_counter() - start)
        return [statistics.median(times) for times in seconds]

    def cpu(self, names: list[str]) -> None:
        devices = [device for device in self.devices if device.startswith("cpu")]
        devices = devices[:-1] or devices  # The last is the fallback for processors without AVX2.
        print_heading("CPU, whole process", "Workload", "plastimatch, s", *(f"{device}, s" for device in devices))
        for name in names:
            work = WORKLOADS[name]
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run([self.conetrack, "simulate", "-q", "-o", folder, *work.scan_options()], check=True)
                recon = [self.conetrack, "recon", f"{folder}/projections.mha", *work.grid_options(), "--no-mask"]
                commands = [[*recon, "--device", device, "-o", f"{folder}/volume.mha"] for device in devices]
                if plastimatch_peer.is_available():
                    peer, *ours = self.whole_processes([plastimatch_peer.prepare_fdk(work, Path(folder)), *commands])
                    print_row(name, f"{peer:.2f}", *(f"{seconds:.2f} ({peer / seconds:.1f}x)" for seconds in ours))
                else:
                    print_row(name, "not installed", *(f"{seconds:.2f}" for seconds in self.whole_processes(commands)))

    def folder(self, device: str) -> None:
        print_heading(f"A TrueBeam folder on {device}, whole process", "Job", "Seconds")
        with tempfile.TemporaryDirectory() as folder:
            scanner_folder.write(Path(folder) / "scan")
            recon = [self.conetrack, "recon", f"{folder}/scan", *scanner_folder.GRID, "--device", device]
            for job, (output, options) in scanner_folder.JOBS.items():
                (seconds,) = self.whole_processes([[*recon, *options, "-o", f"{folder}/{output}"]])
                print_row(job, f"{seconds:.2f}")

    def projection(self, names: list[str], tune: bool) -> None:
        columns = "Workload", "Orbit", "Kernels, ms", "Tuned", "Array to array, ms"
        print_heading("Forward projection on the GPU", *columns)
        for name in names:
            orbits = "ideal", "tilted"
            with tempfile.TemporaryDirectory() as cache:
                plain = self.arrays(WORKLOADS[name], "cuda", cache, orbits, "--project")
                tuned = self.arrays(WORKLOADS[name], "cuda", cache, orbits, "--project", "--tune") if tune else None
            for row, orbit in enumerate(orbits):
                kernel_ms = (f"{runs[row]['kernel_ms']:.1f}" if runs else "" for runs in (plain, tuned))
                print_row(name, orbit, *kernel_ms, f"{plain[row]['ms']:.1f}")

    def iterative(self, device: str, names: list[str]) -> None:
        jobs = {
            "Five CGLS iterations, ms": ("--method", "cgls"),
            "Without binning": ("--method", "cgls", "--no-binning"),
            "On random data": ("--method", "cgls", "--random"),
            "OS-SART to its end": ("--method", "os-sart", "--iterations", "0"),
            "TV to its end": ("--method", "tv", "--iterations", "0"),
        }
        print_heading(f"Iterative methods on {device}, array to array", "Workload", *jobs)
        for name in names:
            with tempfile.TemporaryDirectory() as cache:
                runs = [self.arrays(WORKLOADS[name], device, cache, ["ideal"], *job)[0] for job in jobs.values()]
            print_row(name, *(f"{run['ms']:.0f}" for run in runs))

    def phases(self, device: str, name: str) -> None:
        work = dataclasses.replace(WORKLOADS[name], views=900)
        print_heading(f"Ten phases of {name} from 900 views on {device}, array to array", "Method", "Orbit", "ms")
        with tempfile.TemporaryDirectory() as cache:
            for method in ("fdk", "tv"):
                for run in self.arrays(work, device, cache, ("ideal", "half-fan"), "--phases=10", "--method", method):
                    print_row(method, run["orbit"], f"{run['ms']:.0f}")

    def stencils(self, device: str) -> None:
        program = self.timer.with_name("conetrack-stencil-benchmark")
        halos = ("cached", "shuffled", "shared")
        with tempfile.TemporaryDirectory() as cache:
            runs = results_of(program, cache, "--device", device, "--tune")
            if device == "cuda":
                print_heading("Stencils on 512³, as shares of a copy's speed", "Stencil", "ms", "Untuned", *halos)
                for run in runs:
                    times_ms = run["ms"], *(run[halo]["ms"] for halo in halos)
                    print_row(run["stencil"], f"{run['ms']:.3f}", *(f"{run['copy_ms'] / ms:.0%}" for ms in times_ms))
                return
            print_heading("Stencils on 512³ on the CPU", "Stencil", "ms", "Peer, ms")
            for run in runs[:2]:
                print_row(run["stencil"], f"{run['ms']:.1f}", f"OpenMP: {run['openmp_ms']:.1f}")
            (run,) = results_of(program, cache, "--device", device, "--itk", "--side", "256")
            print_row(
                "denoise on 256³, an iteration", f"{run['iteration_ms']:.1f}", f"ITK: {run['itk_iteration_ms']:.0f}"
            )

    def slabs(self) -> None:
        print_heading("Slabs within 8 GB", "Side", "Orbit", "Slabs", "Scans read", "Seconds", "GUPS", "Kernel's GUPS")
        with tempfile.TemporaryDirectory() as cache:
            for side in (1024, 1536, 2048):
                work = Workload((side, side, side), 266.24 / side, side * 2000 // 2048, side, side, 409.6 / side)
                for run in self.arrays(work, "cuda", cache, ORBITS, "--streamed", "--memory", "8G"):
                    rates = (f"{run[name]:.0f}" for name in ("whole_gups", "gups"))
                    print_row(
                        side, run["orbit"], run["slabs"], f"{run['scans_read']:.2f}", f"{run['ms'] / 1e3:.2f}", *rates
                    )

    def preview(self, device: str, name: str) -> None:
        columns = "Orbit", "First picture, ms", "While dragging", "At rest", "New crosshair", "Dragging, corrected"
        print_heading(f"Three-slice preview of {name} on {device}", *columns)
        with tempfile.TemporaryDirectory() as cache:
            for run in self.arrays(WORKLOADS[name], device, cache, ("ideal", "tilted", "half-fan"), "--preview"):
                steps = (f"{run[step]['ms']:.1f}" for step in ("draft", "full", "moved", "corrected"))
                print_row(run["orbit"], f"{run['first_ms']:.0f}", *steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--programs", type=Path, default=Path("build/bin"), help="folder of the built programs")
    parser.add_argument("--gpu", nargs="*", choices=WORKLOADS, default=["small", "clinic", "micro"], help="workloads")
    parser.add_argument(
        "--cpu", nargs="*", choices=WORKLOADS, default=["tiny", "small", "odd", "coarse", "slab"], help="workloads"
    )
    parser.add_argument("--no-folder", action="store_true", help="leave out the scanner's folder, which takes 1.5 GB")
    parser.add_argument("--no-tracking", action="store_true", help="leave out the tracking benchmarks")
    parser.add_argument("--tune", action="store_true", help="also tune the GPU kernels, which takes minutes")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median is taken")
    options = parser.parse_args()
    benchmarks = Benchmarks(options.programs, options.repeats)
    has_gpu = benchmarks.devices[0].startswith("cuda")
    if not has_gpu:
        print("GPU benchmarks skipped: there is no usable GPU.")
    elif options.gpu:
        benchmarks.gpu(options.gpu, options.tune)
        benchmarks.projection(options.gpu, options.tune)
        benchmarks.preview("cuda", "clinic")
        benchmarks.iterative("cuda", [name for name in options.gpu if name != "micro"])
        benchmarks.phases("cuda", "small")
        benchmarks.stencils("cuda")
        benchmarks.slabs()
        python_module.compare(options.programs, "cuda", ["small", "clinic"], 15)
    if options.cpu:
        benchmarks.cpu(options.cpu)
        benchmarks.preview("cpu", "small")
        benchmarks.iterative("cpu", ["tiny"])
        benchmarks.phases("cpu", "tiny")
        benchmarks.stencils("cpu")
        python_module.compare(options.programs, "cpu", ["tiny", "small"], options.repeats)
    if not options.no_folder:
        benchmarks.folder(benchmarks.devices[0])
    if not options.no_tracking:
        if has_gpu:
            tracking.match_on_gpu(options.programs)
        tracking.match_on_cpu(options.programs)
        tracking.flow(options.programs, has_gpu)
        tracking.live(options.programs, ["cuda", "cpu"] if has_gpu else ["cpu"])


if __name__ == "__main__":
    main()
