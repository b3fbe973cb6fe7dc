"""Budgets of memory, and ranks."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scans import WATER, Bench, Volume, counts, write_mha

HALF_HU = 0.5 * WATER / 1000
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--allow-run-as-root", "--mca", "btl", "self,sm"]
MPIRUN += ["-x", "ASAN_OPTIONS=detect_leaks=0"]  # Open MPI does not free all that it takes.
SCAN = ["projections.mha", "--device", "cpu"]


def peak_megabytes(*command):
    """A small process starts it, since a child's peak begins at its parent's size."""
    script = "import resource as r, subprocess, sys; subprocess.check_call(sys.argv[1:]); print(r.getrusage(-1)[2])"
    result = subprocess.run(["python", "-c", script, *map(str, command)], capture_output=True, text=True, check=True)
    return int(result.stdout) * 1024 / 1e6, result.stderr


def mpirun(*arguments):
    return subprocess.run([*MPIRUN, *map(str, arguments)], capture_output=True, text=True, timeout=200)


def largest_difference(conetrack, a, b):
    return float(conetrack.facts("compare", a, b)["largest"])


def test_a_gigabyte_within_300_megabytes_alone_and_on_three_ranks(conetrack):
    Bench(views=24, columns=192, rows=200, pitch=1).write_rtk_scan()
    job = ["recon", *SCAN, "--size", 650]
    conetrack(*job, "-o", "whole.mha")
    assert Path("whole.mha").stat().st_size > 1.09e9
    for launcher in ([], [*MPIRUN, "-n", 3]):
        peak, log = peak_megabytes(*launcher, conetrack.path, *job, "--memory", "300M", "-o", "parts.mha")
        assert 100 < peak < 450
        assert log.count("3 ranks") == (1 if launcher else 0)
        assert largest_difference(conetrack, "parts.mha", "whole.mha") < HALF_HU
        Path("parts.mha").unlink()
    Path("whole.mha").unlink()


@pytest.mark.parametrize("output", ["v.nii", "v.nhdr", "v.nii.gz", "v.tif", "iec.mha"])
def test_every_format_streams(conetrack, rtk_scan, output):
    job = ["recon", *SCAN, "--size", "150,140,130", "--hu", "--frame", "iec" if "iec" in output else "lps"]
    conetrack(*job, "-o", f"whole_{output}", "--preview", "whole.png")
    conetrack(*job, "-o", output, "--preview", "parts.png", "--memory", "8M")
    assert json.loads(Path(f"{output}.json").read_text())["record"]["slabs"] > 2
    assert largest_difference(conetrack, output, f"whole_{output}") < 0.5
    np.testing.assert_allclose(np.array(Image.open("parts.png"), int), Image.open("whole.png"), atol=1)
    assert not list(Path().glob(".conetrack*"))


def test_ranks_write_one_dicom_series_with_the_axis_that_the_first_found(conetrack):
    bench = Bench(axis_offset=2.3)
    write_mha("bare.mha", counts(bench.photographs()))
    job = ["recon", "bare.mha", *bench.options(), "--axis", "up", "--rings", "--device", "cpu"]
    conetrack(*job, "--hu", "-o", "alone.mha")
    result = mpirun("-n", 2, conetrack.path, *job, "-o", "series/")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Found the axis") == 1
    conetrack("denoise", "series", "--noise", 1e-6, "-o", "series.mha")
    np.testing.assert_allclose(Volume.read("series.mha").values, Volume.read("alone.mha").values, atol=0.6)


def write_nrrd(path, stack):
    kind = {"f": "float", "u": "ushort", "i": "short"}[stack.dtype.kind]
    endian = "big" if stack.dtype.byteorder == ">" else "little"
    sizes = " ".join(map(str, stack.shape[::-1]))
    header = f"NRRD0004\ntype: {kind}\ndimension: 3\nsizes: {sizes}\nendian: {endian}\nencoding: raw\n\n"
    Path(path).write_bytes(header.encode() + stack.tobytes())


def write_tiff(path, stack, **options):
    first, *others = map(Image.fromarray, stack)
    first.save(path, save_all=True, append_images=others, **options)


@pytest.mark.parametrize(
    ("name", "kind"), [("s.nrrd", "<u2"), ("s.nrrd", ">i2"), ("s.nrrd", ">f4"), ("s.tif", "<u2"), ("s.tif", ">u2")]
)
def test_an_uncompressed_stack_need_not_fit(conetrack, name, kind):
    bench = Bench(views=200, rows=400, pitch=1.8)
    stack = counts(bench.photographs(), 30000)
    (write_nrrd if name == "s.nrrd" else write_tiff)(name, stack.astype(kind))
    options = [*bench.options(), "--axis", "up", "--axis-offset", 0, "--air", 30000, "--size", 64, "--spacing", 1.6]
    conetrack("recon", name, *options, "--device", "cpu", "--memory", "8M", "-o", "v.mha")
    assert stack.nbytes > 8e6
    Volume.read("v.mha").assert_shows_phantom()


def test_what_cannot_fit_says_how_much_it_needs(conetrack, rtk_scan):
    job = ["recon", *SCAN, "--size", 100, "-o", "v.mha"]
    for method in (["--method", "tv"], ["--denoise", 1], []):
        limit = "12M" if method else "1M"
        message = conetrack(*job, *method, "--memory", limit, status=1).stderr
        need = message.split("needs ")[1].removeprefix("at least ").split(" of memory")[0]
        assert not Path("v.mha").exists()
        conetrack(*job, *method, *(["--iterations", 1] if "tv" in method else []), "--memory", need)
        Path("v.mha").unlink()
    conetrack.refuses(*job, "--memory", 300, saying=["--memory", "unit"], status=2)
    write_tiff("packed.tif", counts(rtk_scan), compression="tiff_adobe_deflate")
    conetrack.refuses(
        "recon",
        "packed.tif",
        *Bench().options(),
        "--memory",
        "1M",
        "-o",
        "v.mha",
        saying=["packed.tif", "uncompressed"],
    )


def test_a_disk_without_room_is_found_before_the_work(conetrack, rtk_scan):
    for output in ("v.mha", "v.nii.gz"):
        conetrack.refuses("recon", *SCAN, "--size", 16384, "-o", output, saying=[output, "17592.2 GB on the disk"])


@pytest.mark.parametrize("failing", [0, 2])
def test_a_rank_that_fails_ends_the_job_and_keeps_the_earlier_output(conetrack, rtk_scan, failing):
    Path("v.mha").write_text("earlier")
    ranks = [["-n", 1, conetrack.path, "recon", *SCAN, "--size", 200, "-o", "v.mha", ":"] for _ in range(3)]
    ranks[failing][-1:-1] = ["--memory", "1M"]
    result = mpirun(*[word for rank in ranks for word in rank][:-1])
    assert result.returncode != 0
    assert "needs at least" in result.stderr
    assert Path("v.mha").read_text() == "earlier"
    assert not Path("v.mha.json").exists()
    for left in Path().glob(".conetrack*/*"):
        conetrack("compare", left, left, status=1)


def test_ranks_with_other_outputs_or_methods_do_not_share(conetrack, rtk_scan):
    job = [conetrack.path, "recon", *SCAN]
    result = mpirun("-n", 2, *job, "--method", "cgls", "-o", "a.mha", ":", "-n", 1, *job, "-o", "b.mha")
    assert result.returncode == 0, result.stderr
    assert "only plain FDK is shared" in result.stderr
    Volume.read("a.mha").assert_shows_phantom(marker_tolerance=0.15)
    Volume.read("b.mha").assert_shows_phantom()


def test_mpi_is_not_loaded_without_mpirun(conetrack, rtk_scan):
    loaded = conetrack("recon", *SCAN, "-o", "v.mha", env=os.environ | {"LD_DEBUG": "files", "PMIX_RANK": "0"}).stderr
    assert "libtbb" in loaded
    assert "libmpi" not in loaded
