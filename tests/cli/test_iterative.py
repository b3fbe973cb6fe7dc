import json
from pathlib import Path

import numpy as np
import pytest
from scans import WATER, Bench, Volume, counts, write_images, write_mha


def record(name):
    return json.loads(Path(name + ".json").read_text())["record"]


@pytest.mark.parametrize("method", ["cgls", "os-sart", "tv"])
def test_each_method_needs_only_its_name(conetrack, rtk_scan, method):
    conetrack("recon", "projections.mha", "--method", method, "-o", "v.mha")
    volume = Volume.read("v.mha")
    volume.assert_shows_phantom(marker_tolerance=0.1 if method == "cgls" else 0.05)  # CGLS overshoots at edges.
    assert volume.values.min() >= 0
    residuals = record("v.mha")["residuals"]
    assert len(residuals) == record("v.mha")["iterations"] > 1
    assert residuals[-1] < residuals[0]

    conetrack("recon", "--settings", "v.mha.json", "--threads", 1, "-o", "again.mha")
    assert np.array_equal(Volume.read("again.mha").values, volume.values)


def test_counts_with_a_tilted_horizontal_axis(conetrack):
    bench = Bench(views=40, axis_offset=3, axis_tilt=2)
    write_images(np.rot90(counts(bench.photographs()), -1, (1, 2)))
    placing = ["--axis", "right", "--axis-offset", 3, "--axis-tilt", 2]
    conetrack("recon", "images", *bench.options(), *placing, "--method", "tv", "-o", "v.mha")
    Volume.read("v.mha").assert_shows_phantom()


def test_the_options_take_effect(conetrack, rtk_scan):
    def solve(*options):
        conetrack("recon", "projections.mha", "--spacing", 3, "--iterations", 4, *options, "-o", "v.mha")
        return Volume.read("v.mha").values, record("v.mha")

    _, sirt = solve("--method", "os-sart", "--subsets", 1, "--start", "zero")
    assert (sirt["subsets"], sirt["iterations"], sirt["residuals"][0]) == (1, 4, pytest.approx(1))
    assert solve("--method", "cgls", "--allow-negative")[0].min() < 0
    usual, weights = solve("--method", "tv")
    assert solve("--method", "tv", "--tv-strength", 3)[1]["tv-weight"] == pytest.approx(3 * weights["tv-weight"])
    unbinned = solve("--method", "tv", "--no-binning")[0]
    assert 0 < np.abs(unbinned - usual).mean() < 0.01 * WATER
    assert "no effect" in conetrack("recon", "projections.mha", "--iterations", 4, "-o", "v.mha").stderr


def test_impossible_requests_are_refused(conetrack, rtk_scan):
    tv = ["recon", "projections.mha", "--method", "tv", "-o", "v.mha"]
    conetrack.refuses(*tv, "--subsets", 91, saying=["only 90 views"], status=2)
    conetrack.refuses(*tv, "--center", "900,0,0", "--size", 8, "--spacing", 1, saying=["outside"], status=2)
    rtk_scan[7] = np.nan
    Bench().write_stack("projections.mha", rtk_scan)
    conetrack.refuses(*tv, saying=["projections.mha"])


def noisy_step():
    truth = np.where(np.indices((30, 41, 50))[2] < 20, -800, 40).astype(np.int16)
    return truth, truth + np.random.default_rng(0).normal(0, 30, truth.shape).round().astype(np.int16)


def test_denoise_keeps_the_edge_and_the_grid(conetrack):
    truth, noisy = noisy_step()
    write_mha("ct.mha", noisy, ElementSpacing="0.8 0.8 2", Offset="5 -6 7")
    assert "Measured noise of 3" in conetrack("denoise", "ct.mha", "-o", "smooth.mha").stderr
    smooth = Volume.read("smooth.mha")
    assert (smooth.values - truth).std() < 10
    assert np.abs((smooth.values - truth).mean(axis=(0, 1))).max() < 3
    assert (list(smooth.spacing), list(smooth.origin)) == ([0.8, 0.8, 2], [5, -6, 7])
    conetrack("denoise", "--settings", "smooth.mha.json", "--fidelity", 1, "-o", "same.mha")
    assert np.array_equal(Volume.read("same.mha").values, noisy)


def test_denoise_refuses_bad_input(conetrack):
    values = noisy_step()[1].astype(np.float32)
    values[3, 4, 5] = np.inf
    write_mha("bad.mha", values)
    conetrack.refuses("denoise", "bad.mha", "-o", "v.mha", saying=["bad.mha", "infinite"])
    conetrack.refuses("denoise", "bad.mha", "-o", "bad.mha", saying=["overwrite"], status=2)
    conetrack.refuses("denoise", "absent.mha", "-o", "v.mha", saying=["absent.mha"])


def test_recon_can_denoise_as_the_command_does(conetrack):
    conetrack("simulate", "-o", "scan", "--views", 60, "--panel", "96,32", "--pitch", 5, "--photons", 1e4)
    conetrack("recon", "scan", "-o", "plain.mha")
    conetrack("denoise", "plain.mha", "--strength", 1.5, "-o", "after.mha")
    conetrack("recon", "scan", "--denoise", 1.5, "-o", "within.mha")
    plain, after, within = (Volume.read(name).values for name in ("plain.mha", "after.mha", "within.mha"))
    assert np.array_equal(after, within)
    assert np.abs(np.diff(after)).mean() < 0.5 * np.abs(np.diff(plain)).mean()
