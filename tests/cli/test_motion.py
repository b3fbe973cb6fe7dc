import json
from pathlib import Path

import numpy as np
import pytest
from chest import FPS, measured, write_plan, write_scan
from scans import Bench, Volume

SCAN = ["--views", 330, "--panel", "256,96", "--pitch", 1.8, "--photons", 1e5]
RECON = ["recon", "scan", "--size", "9,9,61", "--spacing", 1, "-o", "v.mha"]


def edge_width(profile):
    """From 20% to 80% of the tumour's contrast, as the mean of both ends."""
    fine = np.interp(np.arange(0, len(profile) - 1, 0.02), np.arange(len(profile)), profile)
    share = (fine - np.quantile(fine, 0.1)) / (np.quantile(fine, 0.9) - np.quantile(fine, 0.1))
    return np.count_nonzero((share > 0.2) & (share < 0.8)) * 0.02 / 2


@pytest.fixture
def track(conetrack):
    conetrack("simulate", "--breathing", "-o", "scan", *SCAN)
    plan = ["--geometry", "scan/geometry.xml", "--ct", "scan/ct.mha", "--target", "scan/target.mha"]
    conetrack("track", "scan/projections.mha", "--fps", 11, *plan, "-o", "t.csv")
    return Path("t.csv").read_text().splitlines()


def test_the_products_own_track_freezes_the_tumour(conetrack, track):
    def width(*options):
        conetrack(*options)
        return edge_width(Volume.read("v.mha").values.mean(axis=(1, 2)))

    blurred = width(*RECON)
    frozen = width(*RECON, "--motion", "t.csv")
    motion = json.loads(Path("v.mha.json").read_text())["record"]["motion"]
    left, superior, anterior = np.loadtxt("scan/truth.csv", delimiter=",", skiprows=1)[:, 3:].mean(axis=0)
    np.testing.assert_allclose(motion["target-lps-mm"], [left, -anterior, superior], atol=0.5)

    conetrack("simulate", "--breathing", "--fps", 10000, "-o", "scan", *SCAN)
    still = width(*RECON)
    assert frozen < 1.2 * still < 0.5 * blurred


def test_it_does_so_for_a_minute_of_measured_breathing(conetrack):
    bench = Bench(views=660, columns=150, rows=64, pitch=1.5)
    shifts = measured(np.arange(bench.views) / FPS)
    shifts -= shifts.mean(axis=0)

    def width(*options):
        grid = ["--size", "7,7,45", "--spacing", 1, "--center=-42,8,14"]
        conetrack("recon", "projections.mha", *grid, *options, "-o", "v.mha")
        return edge_width(Volume.read("v.mha").values.mean(axis=(1, 2)))

    write_scan(0 * shifts, bench)
    still = width()
    write_scan(shifts, bench)
    write_plan()
    plan = ["--geometry", "geometry.xml", "--ct", "ct.mha", "--target", "target.mha", "--isocenter", "0,0,0"]
    conetrack("track", "projections.mha", "--fps", FPS, *plan, "-o", "t.csv")
    assert width("--motion", "t.csv") < 1.2 * still < 0.6 * width()


def test_gaps_are_reported_and_wrong_tracks_refused(conetrack, track):
    def write(lost, rows=track):
        cells = [row.split(",") for row in rows]
        for frame in lost:
            cells[frame + 1][2:4] = "", ""
        Path("t.csv").write_text("\n".join(",".join(row) for row in cells))

    moved = [*RECON, "--motion", "t.csv"]
    write([*range(40, 45), *range(100, 130)])
    said = conetrack(*moved).stderr
    assert "Bridged short stretches without the target: 5 views" in said
    assert "30 of 330 views are not compensated" in said
    conetrack.refuses(*moved, "--method", "tv", saying=["fdk only"], status=2)
    write(range(60, 260))
    conetrack.refuses(*moved, saying=["t.csv", "lost for long stretches"])
    write([], track[:-1])
    conetrack.refuses(*moved, saying=["t.csv", "329 frames", "330 views"])
    write([], [*track[:-1], track[1]])
    conetrack.refuses(*moved, saying=["t.csv", "once each"])
    conetrack.refuses(*RECON, "--motion", "absent.csv", saying=["absent.csv"])
