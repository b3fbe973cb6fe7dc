"""What goes wrong round a job ends in the right result or a clear error, and spares earlier outputs."""

import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from cine import BOX, breathing, cine
from scans import Volume, write_mha

SCAN = ["projections.mha", "--size", 120]
JOBS = {
    "recon": ["recon", *SCAN, "-o", "out/v.mhd", "--preview", "out/v.png"],
    "slabs": ["recon", *SCAN, "--memory", "5M", "-o", "out/v.nii.gz"],
    "dicom": ["recon", *SCAN, "-o", "out/series/"],
    "iterative": ["recon", *SCAN, "--method", "tv", "--iterations", 2, "-o", "out/v.nrrd"],
    "denoise": ["denoise", "projections.mha", "-o", "out/v.tif"],
    "project": ["project", "projections.mha", "--views", 20, "-o", "out/p.mha"],
    "convert": ["convert", "projections.mha", "-o", "out/scan/"],
    "simulate": ["simulate", "--views", 20, "-o", "out/scan"],
    "track": ["track", "cine.mha", "--fps", 11, "--roi", BOX, "-o", "out/t.csv", "--report", "out/t.html"],
    "flow": ["flow", "cine.mha", "-o", "out/f.csv"],
}


@pytest.fixture(params=JOBS)
def job(request, conetrack, rtk_scan):
    """One that has run once already."""
    write_mha("cine.mha", cine(breathing()))
    Path("out").mkdir()
    conetrack(*JOBS[request.param])
    return JOBS[request.param]


def outputs():
    """Those in view, each as the very file that it is."""
    files = [file for file in Path("out").rglob("*") if file.is_file() and ".conetrack-" not in str(file)]
    return {file: (file.stat().st_ino, file.read_bytes()) for file in files}


def sizes(files):
    """DICOM's random identifiers vary in length, and a record holds times."""
    return {file: pytest.approx(len(content), abs=64) for file, (_, content) in files.items()}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_a_job_at_random_moments(conetrack, job, ending):
    start = time.perf_counter()
    conetrack(*job)
    seconds = time.perf_counter() - start
    moments = random.Random(0)
    for _ in range(4):
        before = outputs()
        with subprocess.Popen([conetrack.path, *map(str, job)], stderr=subprocess.PIPE, text=True) as process:
            time.sleep(moments.uniform(0.2, 1) * seconds)
            process.send_signal(ending)
            message = process.communicate(timeout=60)[1]
        assert process.returncode in (0, 1, -ending), message
        if process.returncode == 1:
            assert message.endswith("cancelled\n")
            assert outputs() == before
        assert {file: len(content) for file, (_, content) in outputs().items()} == sizes(before)
        assert ending == signal.SIGKILL or not list(Path().rglob(".conetrack-*"))


def test_a_disk_that_fills_up(conetrack, job):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    before = outputs()
    conetrack.refuses(*job, saying=["out/", "cannot be written"], preexec_fn=limit)
    assert outputs() == before


def test_a_folder_that_cannot_be_written(conetrack, job):
    elsewhere = [str(word).replace("out/", "/proc/self/") for word in job]
    conetrack.refuses(*elsewhere, saying=["/proc/self/", "cannot be"])


def test_eight_processes_on_one_cache_that_is_cold_and_then_damaged(conetrack, rtk_scan):
    if not any(name.startswith("cuda") for name in conetrack.facts("devices")):
        (pytest.fail if "CONETRACK_REQUIRE_GPU" in os.environ else pytest.skip)("only a GPU has a cache")
    environment = os.environ | {"CONETRACK_CACHE": "cache"}
    for _ in range(2):
        commands = [[conetrack.path, "recon", "projections.mha", "-q", "-o", f"{index}.mha"] for index in range(8)]
        assert [process.wait() for process in [subprocess.Popen(c, env=environment) for c in commands]] == [0] * 8
        assert len({Path(f"{index}.mha").read_bytes() for index in range(8)}) == 1
        Volume.read("0.mha").assert_shows_phantom()
        entries = list(Path("cache").rglob("*.kernel"))
        assert entries
        for entry in entries:
            entry.write_bytes(entry.read_bytes()[:-99] + bytes(99))
