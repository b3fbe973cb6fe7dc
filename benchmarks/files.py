"""Jobs from files in the page cache to files: as whole processes, through Python and through the window's models."""

import contextlib
import functools
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import conetrack as ct

from benchmarks import astra_peer, plastimatch_peer, scanner_folder
from benchmarks.arrays import speckles
from benchmarks.bench import Bench
from benchmarks.timing import Mark, median_ms, output_of, print_row, process_ms, results_of
from benchmarks.workloads import Workload

SCREEN_FRAME = Mark("A frame at 60 Hz", 1e3 / 60, is_floor=True)


def files_in(*paths: Path) -> list[Path]:
    return [file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]


class Folder:
    """A place for one group's files, and the ways to time a job on them."""

    def __init__(self, bench: Bench, path: Path) -> None:
        self.bench, self.path = bench, path
        self.conetrack = bench.programs / "conetrack"
        self.device = ["--device", bench.device]
        self.start_ms = process_ms(self.conetrack, "--version")
        smallest = self.simulate("smallest", "--views", 16, "--panel", "16,16", "--pitch", 20)
        self.device_start_ms = process_ms(self.conetrack, "recon", smallest, "-o", smallest / "v.mha", *self.device)

    def simulate(self, name: str, *options: object) -> Path:
        output_of(self.conetrack, "simulate", "-o", self.path / name, *options)
        return self.path / name

    def stack(self, work: Workload) -> Path:
        path = self.path / "floats" / "projections.mha"
        if not path.exists():
            self.simulate(path.parent.name, *work.panel_options(), *work.orbit_options())
        return path

    def floor(self, inputs: list[Path], outputs: list[Path], start_ms: float = 0) -> Mark:
        """A start, and one thread that reads the inputs and writes as many bytes as the outputs have."""
        piece = bytearray(4 << 20)
        sources, pieces = files_in(*inputs), sum(file.stat().st_size for file in files_in(*outputs)) // len(piece)

        def move_bytes() -> None:
            for source in sources:
                with source.open("rb", 0) as file:
                    while file.readinto(piece):
                        pass
            with tempfile.TemporaryFile(dir=self.path) as file:
                file.writelines([piece] * pieces)

        return Mark("Start and bytes" if start_ms else "Bytes", start_ms + median_ms(move_bytes), is_floor=True)

    def time(self, case: str, verb: str, source: Path, output: str, *options: object, peer: Mark | None = None) -> None:
        target = self.path / output
        command = [self.conetrack, verb, source, "-o", target, *options]
        ms = process_ms(*command)
        start_ms = self.device_start_ms if self.bench.device in options else self.start_ms
        print_row(verb, case, "Command", ms, peer or self.floor([source], [target], start_ms))

    def fdk_peer(self, work: Workload) -> Mark | None:
        """One FDK of a stack of floats, from a file to a file."""
        tool, name = (astra_peer, "ASTRA script") if self.bench.is_gpu else (plastimatch_peer, "plastimatch")
        return Mark(name, process_ms(*tool.prepare_fdk(work, self.stack(work)))) if self.bench.has(tool) else None

    def window(self, record: str) -> dict[str, float]:
        """The second of two runs, for the page cache and the kernels."""
        program = self.bench.programs / "conetrack-window-benchmark"
        return [results_of(program, self.path / f"{record}.json") for _ in range(2)][1][0]


@contextlib.contextmanager
def folder_for(bench: Bench) -> Iterator[Folder]:
    with tempfile.TemporaryDirectory() as path:
        yield Folder(bench, Path(path))


def scans(bench: Bench) -> None:
    for case in bench.cases:
        work = bench.scan(case)
        with folder_for(bench) as folder:
            stack, peer = folder.stack(work), folder.fdk_peer(work)
            options = [*work.grid_options(), "--no-mask", "--axis-tilt", work.tilt_deg, *folder.device]
            folder.time(case, "recon", stack, "volume.mha", *options, peer=peer)
            if case == "usual":
                others_on_a_scan(folder, stack, options, peer)


def others_on_a_scan(folder: Folder, stack: Path, options: list[object], peer: Mark | None) -> None:
    bench, work, volume = folder.bench, folder.bench.scan("usual"), folder.path / "volume.mha"
    # The driver has a cache of its own.
    recon = functools.partial(
        output_of, "env", "CUDA_CACHE_DISABLE=1", folder.conetrack, "recon", stack, "-o", volume, *options
    )
    empty_cache = functools.partial(shutil.rmtree, os.environ["CONETRACK_CACHE"], ignore_errors=True)
    print_row("recon", "usual, cold cache", "Command", median_ms(recon, empty_cache), peer)
    folder.time(
        "usual, --memory", "recon", stack, "v.mha", *options, "--memory", "1G" if bench.is_gpu else "60M", peer=peer
    )
    call = functools.partial(ct.recon, stack, folder.path / "v.mha", size=work.size, spacing=work.spacing_mm)
    print_row("recon", "usual", "Python", median_ms(functools.partial(call, no_mask=True, device=bench.device)), peer)

    window = folder.window(volume.name)
    print_row("recon", "usual", "Window", window["result_ms"], peer)
    print_row(
        "preview", "usual, opening", "Window", window["opening_ms"], folder.floor([stack], [], folder.device_start_ms)
    )
    for step in ("drag", "crosshair"):
        print_row("preview", f"usual, {step}", "Window", window[f"{step}_ms"], SCREEN_FRAME)

    folder.time("usual", "denoise", volume, "smooth.mha", *folder.device)
    folder.time("usual", "project", volume, "drr.mha", *work.panel_options(), *folder.device)
    folder.time("usual", "convert", stack, "converted", *folder.device)
    for verb, inputs in (("info", [stack]), ("compare", [volume, folder.path / "smooth.mha"])):
        ms = process_ms(folder.conetrack, verb, *inputs)
        print_row(verb, "usual", "Command", ms, folder.floor(inputs, [], folder.start_ms))
    ms = process_ms(folder.conetrack, "simulate", "-o", stack.parent, *work.panel_options())
    print_row("simulate", "usual", "Command", ms, folder.floor([], [stack], folder.start_ms))


def scanner(bench: Bench) -> None:
    work = bench.scan("half-fan")
    with folder_for(bench) as folder:
        scan = folder.path / "scan"
        scanner_folder.write(scan, work)
        peer = folder.fdk_peer(work)
        for job, (output, options) in scanner_folder.JOBS.items():
            folder.time(
                f"TrueBeam, {job}", "recon", scan, output, *work.grid_options(), *options, *folder.device, peer=peer
            )


def breathing(bench: Bench) -> None:
    work = bench.scan("usual")
    with folder_for(bench) as folder:
        panel = [*work.panel_options()[2:], "--photons", 50000]
        scan = folder.simulate("scan", "--breathing", "--views", 660, *panel)
        stack = scan / "projections.mha"
        plan = ["--geometry", scan / "geometry.xml", "--ct", scan / "ct.mha", "--target", scan / "target.mha"]
        folder.time("660 views", "signal", stack, "signal.csv", "--fps", 11)
        folder.time("plan, 660 views", "track", stack, "track.csv", "--fps", 11, *plan, *folder.device)
        print_row(
            "track", "plan, 660 views", "Window", folder.window("track.csv")["result_ms"], folder.floor([stack], [])
        )
        coarse = work.coarsened(2)
        grid = [*coarse.grid_options(), *folder.device]
        peer = folder.fdk_peer(replace(work, size=coarse.size, spacing_mm=coarse.spacing_mm, views=660))
        folder.time("--motion", "recon", stack, "frozen.mha", "--motion", folder.path / "track.csv", *grid, peer=peer)
        for method in ("fdk", "tv"):
            phases = ["--phases", 10, "--method", method]
            folder.time(f"ten phases, {method}", "recon", stack, "phases.mha", *phases, *grid, peer=peer)


def sequences(bench: Bench) -> None:
    with folder_for(bench) as folder:
        for frames in (33, 330, 3300):
            panel = ["--panel", "512,384", "--pitch", 0.776, "--photons", 50000]
            cine = folder.simulate("cine", "--breathing", "--arc", 0, "--views", frames, *panel) / "projections.mha"
            case, box = f"box, {frames:,} frames", (228, 164, 56, 56)
            folder.time(case, "track", cine, "track.csv", "--fps", 11, "--roi", ",".join(map(str, box)), *folder.device)
            if frames == 330:
                ms = median_ms(functools.partial(ct.track, cine, roi=box, fps=11, device=bench.device))
                print_row("track", case, "Python", ms, folder.floor([cine], []))
                print_row("track", case, "Window", folder.window("track.csv")["result_ms"], folder.floor([cine], []))
        pair = folder.path / "pair.mha"
        ct.write_volume(pair, speckles((1280, 1024), 2), ct.Grid.centred((1280, 1024, 2), 1))
        folder.time("1280x1024", "flow", pair, "field.csv", *folder.device)
