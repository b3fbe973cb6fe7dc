import json
import os
from pathlib import Path

import numpy as np
import pytest
from chest import FPS, lujan, measured, write_scan
from scans import WATER, Bench, write_images, write_mha

BENCH = Bench(views=660, columns=112, rows=72, pitch=3.2)
GRID = ["--size", "30,30,30", "--spacing", 2, "--center=-42,8,14"]


def read_4d(path):
    text, data = Path(path).read_bytes().split(b"\n\n", 1)
    header = dict(line.split(": ") for line in text.decode().splitlines() if ": " in line)
    return np.frombuffer(data, np.float32).reshape([int(size) for size in header["sizes"].split()][::-1])


def read_signal(path="s.csv"):
    return np.genfromtxt(path, delimiter=",", names=True)


def bins_of(path):
    return json.loads(Path(f"{path}.json").read_text())["record"]["breathing"]["views-of-bins"]


def worst_place(path, shifts):
    points = 2 * (np.moveaxis(np.indices((30, 30, 30))[::-1], 0, -1) - 14.5)
    near = np.linalg.norm(points - shifts.mean(axis=0), axis=-1) < 21
    errors = [
        np.average(points[near], 0, np.clip(phase[near] / WATER - 0.5, 0, 0.3)) - shifts[views].mean(axis=0)
        for phase, views in zip(read_4d(path), bins_of(path), strict=True)
    ]
    return np.linalg.norm(errors, axis=1).max()


@pytest.mark.parametrize("trace", [lujan, measured])
def test_a_minute_of_breathing_gives_its_signal_and_its_phases(conetrack, trace):
    shifts = trace(np.arange(BENCH.views) / FPS)
    write_scan(shifts, BENCH)
    conetrack("signal", "projections.mha", "--fps", FPS, "-o", "s.csv")
    signal = read_signal()
    assert np.corrcoef(signal["si_mm"], shifts[:, 2])[0, 1] > 0.95
    assert signal["si_mm"].std() == pytest.approx(shifts[:, 2].std(), rel=0.25)
    assert signal["time_s"][FPS] == 1

    recon = ["recon", "projections.mha", *GRID, "--phases", 10]
    conetrack(*recon, "-o", "v.nrrd", "--mean", "mean.nrrd", "--mip", "mip.nrrd")
    assert worst_place("v.nrrd", shifts) < 1
    assert np.argmin([shifts[views, 2].mean() for views in bins_of("v.nrrd")]) == 0
    phases = read_4d("v.nrrd")
    np.testing.assert_array_equal(read_4d("mip.nrrd"), phases.max(axis=0))
    np.testing.assert_allclose(
        read_4d("mean.nrrd"), np.average(phases, 0, [len(views) for views in bins_of("v.nrrd")]), atol=1e-7
    )

    conetrack("signal", "s.csv", "-o", "rtk.txt")
    assert 0 <= np.loadtxt("rtk.txt").min() < np.loadtxt("rtk.txt").max() < 1
    conetrack(*recon, "--signal", "rtk.txt", "-o", "again.nrrd")
    np.testing.assert_array_equal(read_4d("again.nrrd"), phases)

    for options in (["--bin-by", "amplitude", "--phases", 5], ["--method", "tv", "--phases", 10]):
        conetrack(*recon[:-2], *options, "-o", "other.nrrd")
        assert worst_place("other.nrrd", shifts) < 1, options


def test_the_signal_follows_the_head_however_the_images_lie(conetrack):
    bench = Bench(views=240, arc=130, columns=112, rows=72, pitch=3.2)
    shifts = lujan(np.arange(bench.views) / FPS)
    stack = write_scan(shifts, bench)
    write_images(np.round(6e4 * np.exp(-stack)).astype(np.uint16).transpose(0, 2, 1))
    for source, column, sign in [
        (["projections.mha"], "si_mm", 1),
        (["projections.mha", "--patient-position", "FFS"], "si_mm", -1),
        (["images", "--axis", "left"], "si_px", 1),
    ]:
        conetrack("signal", *source, "-o", "s.csv")
        assert sign * np.corrcoef(read_signal()[column], shifts[:, 2])[0, 1] > 0.85, source


def test_the_diaphragm_and_not_the_ribs_sets_the_direction(conetrack):
    heights = lujan(np.arange(250) / FPS)[:, 2, None, None]
    row, column = np.indices((120, 100))
    ribs = 0.15 * np.tanh(2 * np.sin((row - 0.2 * heights + 0.2 * column) / 3)) * (row < 70)
    dome = 0.5 * np.tanh((row + heights - 90 - (column - 50) ** 2 / 200) / 2)
    write_images(np.random.default_rng(0).poisson(2e4 * np.exp(-ribs - dome)).astype(np.uint16))
    conetrack("signal", "images", "-o", "s.csv")
    assert np.corrcoef(read_signal()["si_px"], heights.ravel())[0, 1] > 0.9


@pytest.mark.skipif("CONETRACK_TEST_DATA" not in os.environ, reason="CONETRACK_TEST_DATA is not set")
def test_a_real_chests_deep_exhale_is_its_highest_signal(conetrack):
    conetrack("signal", next(Path(os.environ["CONETRACK_TEST_DATA"], "chest-cine").glob("*.mp4")), "-o", "s.csv")
    heights = read_signal()["si_px"]
    assert heights[110:165].min() > max(heights[:70].max(), heights[195:].max())


@pytest.mark.parametrize("photons", [0, 1e4])
def test_a_still_scan_has_a_flat_signal(conetrack, photons):
    conetrack("simulate", "-o", "scan", "--views", 300, "--panel", "128,96", "--pitch", 3, "--photons", photons)
    conetrack.refuses("signal", "scan", "-o", "s.csv", saying=["scan", "flat"])
    conetrack.refuses("recon", "scan", "--phases", 4, "-o", "v.nii", saying=["flat"])


def test_a_track_gives_the_signal_whichever_way_its_rows_run(conetrack):
    heights = lujan(np.arange(300) / FPS)[:, 2]
    for sign in (1, -1):
        rows = [f"{frame};{frame / FPS};{80 + sign * height:.3f}" for frame, height in enumerate(heights)]
        rows[100:130] = [f"{frame};{frame / FPS};" for frame in range(100, 130)]
        Path("t.csv").write_text("\n".join(["frame;time_s;y_px", *rows]).replace(".", ","))
        conetrack("signal", "t.csv", "-o", "s.csv")
        signal = read_signal()
        assert np.corrcoef(signal["si_px"][:100], heights[:100])[0, 1] > 0.999
        assert np.isnan(signal["phase"][100:130]).all()
    conetrack.refuses("signal", "t.csv", "-o", "rtk.txt", saying=["t.csv", "gaps"])
    conetrack.refuses("signal", "t.csv", "-o", "t.csv", saying=["overwrite"], status=2)
    Path("t.csv").write_text("si_mm\n" + "\n".join(map(str, heights[:70])))
    assert "too few whole breaths" in conetrack("signal", "t.csv", "-o", "s.csv").stderr
    Path("t.csv").write_text("si_mm\n1\n(2.5)\n")
    conetrack.refuses("signal", "t.csv", "-o", "n.csv", saying=["t.csv", "si_mm on line 3", "(2.5)"])
    Path("t.csv").write_text("si_mm\n" + "\n".join(map(str, np.random.default_rng(0).normal(0, 1, 300))))
    conetrack.refuses("signal", "t.csv", "-o", "n.csv", saying=["t.csv", "flat"])


def test_wrong_signals_and_outputs_are_refused(conetrack, rtk_scan):
    recon = ["recon", "projections.mha", "--signal", "p.txt", "--phases", 6, "-o", "v.nii"]
    for phases, saying in [
        (np.arange(90) % 3 / 3, "3 of the 6 bins would be empty (1, 3, 5)"),
        (np.full(90, 0.5), "flat"),
        (np.arange(89) % 12 / 12, "89 frames"),
        (np.arange(90) % 12, "from 0 to 1"),
    ]:
        np.savetxt("p.txt", phases)
        conetrack.refuses(*recon, saying=["p.txt", saying])
    np.savetxt("p.txt", np.arange(90) / 90)
    assert "100 degrees" in conetrack(*recon).stderr
    conetrack.refuses(*recon, "--bin-by", "amplitude", saying=["no positions"])
    for options, saying in [
        ([*recon[:-1], "v.tif"], "TIFF"),
        ([*recon[:-1], "series/"], "DICOM"),
        ([*recon, "--mean", "a.nii", "--mip", "./a.nii"], "one file"),
        ([*recon, "--mip", "projections.mha"], "overwrite"),
        ([*recon, "--method", "cgls"], "fdk or tv"),
        (["recon", "projections.mha", "-o", "v.nii", "--mean", "a.nii"], "need --phases"),
    ]:
        conetrack.refuses(*options, saying=[saying], status=2)


@pytest.mark.parametrize("name", ["v.nii", "v.nii.gz", "v.mha", "v.nhdr"])
def test_4d_files_keep_their_values_and_place(conetrack, name):
    values = np.random.default_rng(0).random((3, 5, 6, 7), np.float32)
    write_mha("in.mha", values, ElementSpacing="1 2 3 1", Offset="-4 5 6 0")
    conetrack("denoise", "in.mha", "--strength", 0, "-o", name)
    conetrack("denoise", name, "--strength", 0, "-o", "out.nrrd")
    np.testing.assert_array_equal(read_4d("out.nrrd"), values)
    assert conetrack.facts("info", name) == conetrack.facts("info", "in.mha")
    assert conetrack.facts("info", name)["phases"] == "3"
    conetrack.refuses("project", name, "-o", "views.mha", saying=[name, "4 dimensions"])
