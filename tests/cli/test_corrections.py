import json
from pathlib import Path

import numpy as np
import pytest
from scans import Bench, Volume, counts, write_images

BENCH = Bench(views=180, columns=160, rows=120, pitch=1.1)
PATHS = BENCH.photographs()
RECON = ["recon", "images", *BENCH.options(), "--size", 64, "--spacing", 1.5, "-o", "v.mha"]


def used():
    return json.loads(Path("v.mha.json").read_text())["record"]["used"]


@pytest.mark.parametrize(("axis", "quarter_turns", "sign"), [("up", 0, 1), ("left", 1, -1), ("right", 3, 1)])
@pytest.mark.parametrize(("arc", "offset"), [(360, 3.3), (-220, -2.6), (360, -50.4)])
def test_the_axis_of_bare_images_is_found_and_reported(conetrack, axis, quarter_turns, sign, arc, offset):
    bench = Bench(views=180, arc=arc, columns=160, rows=120, pitch=1.1, axis_offset=offset, axis_tilt=1.5)
    write_images(np.rot90(counts(bench.photographs()), quarter_turns, axes=(1, 2)))
    result = conetrack("recon", "images", *bench.options(), "--axis", axis, "--spacing", 1.5, "-o", "v.mha")
    found = used()
    assert found["axis-offset"] == pytest.approx(sign * offset, abs=0.1)
    # A ball looks the same at any tilt, and a short scan sees the one marker twice in few views.
    assert found["axis-tilt"] == pytest.approx(1.5, abs=0.1 if arc == 360 else 0.3)
    assert f"--axis-offset {found['axis-offset']:g} --axis-tilt {found['axis-tilt']:g};" in result.stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_a_given_axis_is_kept_unless_it_is_to_be_found(conetrack):
    Bench(axis_offset=2.5).write_rtk_scan()
    assert "Found the axis" not in conetrack("recon", "projections.mha", "-o", "v.mha").stderr
    conetrack("recon", "projections.mha", "-o", "v.mha", "--find-axis")
    assert used()["axis-offset"] == pytest.approx(2.5, abs=0.1)
    write_images(counts(PATHS))
    assert "Found the axis" not in conetrack(*RECON, "--axis-offset", 0).stderr
    conetrack(*RECON, "--axis-tilt", 0.25)
    assert used()["axis-tilt"] == 0.25


def test_a_wrong_direction_is_turned_with_a_warning(conetrack):
    write_images(counts(Bench(arc=-360).photographs()))
    assert "other way" in conetrack("recon", "images", *Bench().options(), "-o", "v.mha").stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_blank_images_show_no_axis(conetrack):
    write_images(counts(0 * PATHS))
    assert "axis was not found" in conetrack(*RECON).stderr
    conetrack.refuses(*RECON, "--find-axis", saying=["images", "--axis-offset"])
    conetrack.refuses(*RECON, "--find-water", saying=["images", "--water-at"])


def test_a_repeated_last_view_changes_nothing(conetrack):
    write_images(counts(PATHS))
    assert "repeats" not in conetrack(*RECON, "--precision", "full").stderr
    clean = Volume.read("v.mha").values
    write_images(counts(np.concatenate([PATHS, PATHS[:1]])))
    assert "repeats the first" in conetrack(*RECON, "--precision", "full").stderr
    np.testing.assert_allclose(Volume.read("v.mha").values, clean, atol=2e-6)


def test_flats_among_the_projections_are_named_by_a_pattern(conetrack):
    gain = np.random.default_rng(0).uniform(0.7, 1, PATHS.shape[1:])
    write_images((gain * counts(PATHS)).astype(np.uint16))
    write_images([(gain * 50000).astype(np.uint16)] * 100, "images/Flat_{}.png")
    conetrack(*RECON, "--flat", "images/flat_*")
    Volume.read("v.mha").assert_shows_phantom()
    conetrack.refuses(*RECON, "--flat", "images/white*", saying=["white*", "matches no file"])


def test_all_corrections_together_give_even_water(conetrack):
    hardened = -np.log(0.5 * np.exp(-1.7 * PATHS) + 0.5 * np.exp(-0.7 * PATHS))
    write_images(counts(hardened + np.random.default_rng(0).normal(0, 0.01, PATHS.shape[1:])))
    offsets = np.indices((64, 64)) * 1.5 - 47.25
    water = (np.hypot(*offsets) < 41) & (np.hypot(offsets[0] + 12, offsets[1] - 20) > 14)

    def water_hu(*options):
        conetrack(*RECON, "--hu", *options)
        return Volume.read("v.mha").values[31][water]

    before, after = water_hu(), water_hu("--rings", "--find-hardening", "--find-water")
    assert after.std() < 0.25 * before.std()
    assert abs(after.mean()) < 3
    found = used()
    given = [item for name in ("hardening", "water", "air-attenuation") for item in (f"--{name}", found[name])]
    assert np.array_equal(water_hu("--rings", *given), after)


def test_water_and_air_are_measured_at_points(conetrack):
    write_images(counts(1.2 * PATHS))
    conetrack(*RECON, "--hu", "--water-at=-15,10,0", "--air-at", "0,52,0")
    values = Volume.read("v.mha").values[31]
    assert abs(values[30:44, 15:29].mean()) < 2
    assert used()["water"] == pytest.approx(0.024, rel=0.002)
    conetrack.refuses(*RECON, "--water-at", "0,99,0", saying=["--water-at 0,99,0", "outside"], status=2)
    conetrack.refuses(*RECON, "--water-at", "0,52,0", saying=["water must attenuate"], status=2)


def test_a_truncated_object_is_not_taken_for_cupping(conetrack):
    write_images(counts(PATHS[:, :, 35:-35]))
    result = conetrack(*RECON, "--air", 50000, "--find-hardening", "--find-scatter")
    assert "past the field of view" in result.stderr
    assert (used()["hardening"], used()["scatter"]) == (0, 0)
