import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scans import WATER, Volume, write_mha

SMALL_SCAN = ["--views", 120, "--panel", "160,64", "--pitch", 2.5]


@pytest.mark.parametrize("phantom", ["thorax", "shepp-logan"])
def test_a_simulated_scan_reconstructs_to_its_truth(conetrack, phantom):
    grid = ["--size", "128,128,20", "--spacing", 2]
    conetrack("simulate", "-o", "scan", "--phantom", phantom, "--truth", "--panel", "256,64", "--pitch", 1.55, *grid)
    conetrack("recon", "scan", "-o", "v.mha", *grid)
    facts = conetrack.facts("compare", "v.mha", "scan/truth.mha", "--hu")
    assert abs(float(facts["bias"])) < 2
    volume, truth = Volume.read("v.mha").values, Volume.read("scan/truth.mha").values
    assert np.median(abs(volume - truth)[truth > 0]) < 0.01 * WATER


def test_noise_is_poisson_and_seeded(conetrack):
    for name, options in {"clean": [], "a": ["--photons", 2000], "b": ["--photons", 2000, "--seed", 1]}.items():
        conetrack("simulate", "-o", name, *SMALL_SCAN, *options)
    conetrack("simulate", "--settings", "a/simulation.json", "-o", "again", "--threads", 1)
    clean, a, b, again = (
        2000 * np.exp(-Volume.read(f"{name}/projections.mha").values) for name in ("clean", "a", "b", "again")
    )
    for part in (clean < 200, clean > 200):
        deviations = ((a - clean) / np.sqrt(clean))[part]
        assert abs(deviations.mean()) < 0.01
        assert abs(deviations.std() - 1) < 0.01
    assert np.array_equal(a, again)
    assert not np.array_equal(a, b)


def test_simulate_spares_a_real_scan(conetrack, rtk_scan):
    conetrack.refuses("simulate", "-o", ".", *SMALL_SCAN, saying=["did not write"])


def test_compare_gives_exact_statistics(conetrack):
    write_mha("a.mha", np.float32([[[4, 1], [1, -3]]]))
    write_mha("b.mha", np.ones((1, 2, 2), np.int16))
    assert conetrack.facts("compare", "a.mha", "b.mha") == {
        "bias": "-0.25",
        "rmse": "2.5",
        "largest": "4",
        "relative-rmse": "2.5",
    }
    write_mha("moved.mha", np.ones((1, 2, 2), np.float32), Offset="1 0 0")
    conetrack.refuses("compare", "a.mha", "moved.mha", saying=["moved.mha", "grids"])
    write_mha("nan.mha", np.full((1, 2, 2), np.nan, np.float32))
    conetrack.refuses("compare", "a.mha", "nan.mha", saying=["nan.mha", "NaN"])


def test_info_describes_scans_geometries_and_volumes(conetrack, rtk_scan):
    scan = conetrack.facts("info", "projections.mha")
    assert scan["images"] == "90 of 96 x 80 pixels, 32-bit float"
    assert scan["coverage"] == "full circle"
    assert conetrack.facts("info", "geometry.xml")["source to detector"] == "600 mm"
    assert scan["default volume"] in conetrack("recon", ".", "-o", "v.mha").stderr
    assert conetrack.facts("info", "v.mha")["spacing"] == "1.33333 x 1.33333 x 1.33333 mm"


def test_an_old_driver_means_the_cpu_and_one_line(conetrack, rtk_scan):
    environment = os.environ | {"LD_LIBRARY_PATH": f"{conetrack.old_driver}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    lines = conetrack("recon", ".", "-o", "v.mha", env=environment).stderr.splitlines()
    assert [line for line in lines if "driver" in line] == [lines[0]]
    assert "Using the CPU" in lines[0]
    assert "too old" in lines[0]
    Volume.read("v.mha").assert_shows_phantom()
    conetrack.refuses("recon", ".", "-o", "w.mha", "--device", "cuda", saying=["CUDA 12.4", "580"], env=environment)
    assert "too old" in conetrack("devices", env=environment).stdout


def test_every_listed_device_works(conetrack, rtk_scan):
    names = [name for name in conetrack.facts("devices") if name.startswith(("cpu", "cuda"))]
    assert "cpu:baseline" in names
    for name in names:
        assert name in conetrack("recon", ".", "-o", "v.mha", "--device", name).stderr
        Volume.read("v.mha").assert_shows_phantom()


def test_tune_says_that_the_cpu_needs_none(conetrack):
    assert "Nothing to tune" in conetrack("tune", "--device", "cpu").stderr


def test_a_terminal_gets_a_progress_bar_and_a_pipe_none(conetrack, rtk_scan):
    screen, terminal = pty.openpty()
    subprocess.run([conetrack.path, "recon", ".", "-o", "v.mha"], stderr=terminal, check=True)
    assert "Reconstructing [" in os.read(screen, 4096).decode()
    assert "\r" not in conetrack("recon", ".", "-o", "v.mha").stderr
    assert conetrack("recon", ".", "-o", "v.mha", "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--size", "10,10"], "--size"),
        (["--size", 0], "--size"),
        (["--spacing", "nan"], "--spacing"),
        (["--spacing", "-1"], "--spacing"),
        (["--filter", "sharp"], "ram-lak"),
        (["--cutoff", 2], "--cutoff"),
        (["--device", "gpu"], "not a device"),
        (["--center", "500,0,0", "--size", 8, "--spacing", 1], "outside the field of view"),
        (["--center", "0,0,500", "--size", 8, "--spacing", 1], "outside the field of view"),
        (["--geometry", "geometry.xml", "--sad", 5], "leave out"),
        (["--sad", 400, "--sdd", 200], "--sdd"),
        (["--preview", "v.jpg"], ".png"),
        (["--no-such-option"], "--no-such-option"),
    ],
    ids=str,
)
def test_wrong_usage_exits_with_2(conetrack, rtk_scan, options, words):
    conetrack.refuses("recon", ".", "-o", "v.mha", *options, saying=[words], status=2)


def test_impossible_jobs_fail_before_they_start(conetrack, rtk_scan):
    conetrack.refuses("recon", ".", "-o", "v.xyz", saying=["v.xyz", ".nrrd"], status=2)
    conetrack.refuses("recon", ".", "-o", "absent/v.mha", saying=["absent/v.mha"])
    conetrack.refuses("recon", "absent.mha", "-o", "v.mha", saying=["absent.mha", "No such file"])
    conetrack.refuses("recon", ".", "-o", "v.mha", "--size", 16000, "--denoise", 1, saying=["GB of memory"])
    assert not Path("v.mha").exists()
