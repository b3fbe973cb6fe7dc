"""The tables for template matching, the live step and motion fields."""

import tempfile
from pathlib import Path

from benchmarks import opencv_peer, openpiv_peer, torch_peer
from benchmarks.tables import print_heading, print_row, results_of
from benchmarks.workloads import MATCHING

FORMS = ("direct", "tensor", "fft")
FLOWS = ((1280, 1024, 32, 1), (1280, 1024, 32, 3), (1280, 1024, 64, 1), (511, 369, 24, 1))


def beside(ours_ms: float, peer_ms: float | None) -> tuple[str, str]:
    if peer_ms is None:
        return "not installed", f"{ours_ms:.3f}"
    return f"{peer_ms:.3f}", f"{ours_ms:.3f} ({peer_ms / ours_ms:.1f}x)"


def match_on_cpu(programs: Path) -> None:
    print_heading("Matching on one CPU thread, one frame", "Workload", "OpenCV, ms", "Ours, ms", "Direct", "FFT")
    for name, work in MATCHING.items():
        options = [*work.options(), "--frames", "1", "--device", "cpu", "--threads", "1"]
        ours = results_of(programs / "conetrack-matching-benchmark", "", *options)[0]["one"]
        peer_ms = opencv_peer.match_ms(work) if opencv_peer.is_available() else None
        print_row(name, *beside(ours["fastest"]["ms"], peer_ms), *(f"{ours[form]['ms']:.3f}" for form in FORMS[::2]))


def match_on_gpu(programs: Path) -> None:
    print_heading(
        "Matching on the GPU", "Workload", "Frames", "PyTorch, ms", "Ours, ms", *FORMS, "Chosen", "Opening, ms"
    )
    for name, work in MATCHING.items():
        with tempfile.TemporaryDirectory() as cache:
            options = [*work.options(), "--frames", str(work.frames), "--device", "cuda"]
            result = results_of(programs / "conetrack-matching-benchmark", cache, *options)[0]
        for label, part, key in (
            ("all, on the card", "all", "kernel_ms"),
            ("all, host to host", "all", "ms"),
            ("one, host to host", "one", "ms"),
        ):
            frames = work.frames if part == "all" else 1
            peer_ms = torch_peer.match_ms(work, frames, key == "ms") if torch_peer.is_available() else None
            fastest = result[part]["fastest"]
            forms = (f"{result[part][form][key]:.3f}" for form in FORMS)
            print_row(
                name, label, *beside(fastest[key], peer_ms), *forms, fastest["variant"], int(fastest["opening_ms"])
            )


def live(programs: Path, devices: list[str]) -> None:
    columns = "Device", "Tracker", "Median, ms", "99th percentile", "Longest", "Tracked"
    print_heading("Live step on 1024 x 768 frames", *columns)
    for device in devices:
        with tempfile.TemporaryDirectory() as cache:
            for case in results_of(programs / "conetrack-live-benchmark", cache, "--device", device):
                figures = (f"{case[key]:.2f}" for key in ("median_ms", "p99_ms", "longest_ms", "tracked"))
                print_row(device, case["name"], *figures)


def flow(programs: Path, has_gpu: bool) -> None:
    columns = "Images", "Window", "Passes", "OpenPIV, ms", "One pair on the CPU, ms", "Pairs a second on the GPU"
    print_heading("Motion fields", *columns)
    program = programs / "conetrack-flow-benchmark"
    for width, height, window, passes in FLOWS:
        options = [f"--size={width},{height}", f"--window={window}", f"--passes={passes}"]
        options += [f"--step={window // 2}", f"--search={max(min(window // 2, 13), window // 4 + 1)}"]
        peer_ms = openpiv_peer.field_ms(width, height, window, passes) if openpiv_peer.is_available() else None
        with tempfile.TemporaryDirectory() as cache:
            cpu = results_of(program, cache, *options, "--device", "cpu")[0]
            gpu = results_of(program, cache, *options, "--device", "cuda", "--pairs", "512")[0] if has_gpu else None
        rate = f"{1e3 / gpu['ms']:.0f}" if gpu else ""
        print_row(f"{width} x {height}", window, passes, *beside(cpu["ms"], peer_ms), rate)
