from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scans import Bench, Volume, counts, write_images

BENCH = Bench()
COUNTS = counts(BENCH.photographs())
RECON = ["recon", "images", *BENCH.options(), "-o", "v.mha"]


@pytest.mark.parametrize(
    ("axis", "quarter_turns", "offset_sign"), [("up", 0, 1), ("left", 1, -1), ("down", 2, -1), ("right", 3, 1)]
)
def test_the_volume_is_never_mirrored(conetrack, axis, quarter_turns, offset_sign):
    bench = Bench(arc=-360, start=30, axis_offset=1.75, axis_tilt=3)
    write_images(np.rot90(counts(bench.photographs()), quarter_turns, axes=(1, 2)))
    placing = ["--axis", axis, "--axis-offset", offset_sign * 1.75, "--axis-tilt", 3, "--start-angle", 30]
    conetrack("recon", "images", *bench.options(), *placing, "-o", "v.mha")
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize(
    ("bench", "weighting"), [(Bench(arc=210), "short scan of 210.0"), (Bench(views=180, axis_offset=-30), "half-fan")]
)
def test_the_weighting_follows_the_coverage_and_is_reported(conetrack, bench, weighting):
    write_images(counts(bench.photographs()))
    result = conetrack("recon", "images", *bench.options(), "--axis-offset", bench.axis_offset, "-o", "v.mha")
    assert weighting in result.stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_images_seen_from_behind_take_an_option(conetrack):
    write_images(counts(Bench(axis_offset=1.75, axis_tilt=3).photographs())[:, :, ::-1])
    conetrack(*RECON, "--mirror", "--axis-offset", -1.75, "--axis-tilt", -3)
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize("pattern", ["{}.png", "scan2_{:04}.TIF", "Größe 1.5 ({}).tiff"])
def test_names_and_stray_files_change_nothing(conetrack, pattern):
    write_images(COUNTS, "images/" + pattern)
    write_images(COUNTS[:3, :10], "images/flat_{}.png")
    Path("images/Thumbs.db").write_text("stray")
    Path("images/._" + pattern.format(3)).write_text("from a Mac")
    assert "flat_0.png and 2 more" in conetrack(*RECON).stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_grey_saved_as_colour_is_read(conetrack):
    grey = counts(BENCH.photographs(), air=250).astype(np.uint8)
    write_images(np.stack([grey] * 3, axis=-1))
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()


def test_a_tiff_of_many_pages_is_a_stack(conetrack):
    first, *others = map(Image.fromarray, COUNTS)
    first.save("stack.tif", save_all=True, append_images=others)
    conetrack("recon", "stack.tif", *BENCH.options(), "-o", "v.mha")
    Volume.read("v.mha").assert_shows_phantom()


def test_flats_and_darks_are_averaged_and_applied(conetrack):
    random = np.random.default_rng(0)
    dark, gain = random.integers(900, 1100, COUNTS.shape[1:]), random.uniform(0.6, 1, COUNTS.shape[1:])
    write_images((dark + gain * COUNTS).astype(np.uint16))
    write_images([(dark + gain * level).astype(np.uint16) for level in (45000, 55000)], "flats/{}.tif")
    write_images([dark.astype(np.uint16)], "dark{}.png")
    conetrack(*RECON, "--flat", "flats", "--dark", "dark0.png")
    Volume.read("v.mha").assert_shows_phantom()
    conetrack.refuses(*RECON, "--flat", "dark0.png", "--dark", "dark0.png", saying=["dark0.png", "no brighter"])


def test_a_few_dead_pixels_are_filled_in(conetrack):
    stack = COUNTS.copy()
    stack[:, 40, 30], stack[:, 33, 60], stack[:, :, 57] = 0, 65535, 0
    write_images(stack)
    assert "82 a view" in conetrack(*RECON).stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_float_intensities_are_not_taken_for_line_integrals(conetrack):
    write_images((COUNTS / 50000).astype(np.float32), "images/{}.tif")
    conetrack.refuses(*RECON, saying=["images", "--values intensities"])
    conetrack(*RECON, "--values", "intensities")
    Volume.read("v.mha").assert_shows_phantom()


def test_a_repeated_last_view_takes_a_step(conetrack):
    write_images([*COUNTS, COUNTS[0]])
    conetrack("recon", "images", *BENCH.options()[:-2], "--step", 4, "-o", "v.mha")
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda file: file.unlink(), ["missing between view40.png and view42.png"]),
        (lambda file: file.write_bytes(b""), ["view41.png", "empty"]),
        (lambda file: file.write_bytes(file.read_bytes()[:700]), ["view41.png", "cut short"]),
        (lambda file: file.with_name("view041.png").write_bytes(file.read_bytes()), ["view041.png", "same number"]),
        (lambda file: Image.new("I;16", (10, 10)).save(file), ["view41.png", "10 x 10"]),
        (lambda file: Image.new("L", (96, 80), 9).save(file), ["view41.png", "8-bit"]),
        (lambda file: Image.new("I;16", (96, 80)).save(file), ["view41.png", "dark level"]),
        (lambda file: write_images(COUNTS, "images/other{}.png"), ["two series"]),
    ],
)
def test_a_spoilt_series_is_named(conetrack, spoil, words):
    write_images(COUNTS)
    spoil(Path("images/view41.png"))
    conetrack.refuses(*RECON, saying=words)


def test_missing_geometry_is_asked_for(conetrack):
    write_images(COUNTS)
    conetrack.refuses("recon", "images", "-o", "v.mha", saying=["--sad"], status=2)
    conetrack.refuses("recon", "images", "--sad", 400, "--sdd", 600, "-o", "v.mha", saying=["--pitch"], status=2)
    conetrack.refuses("recon", "images", *Bench(arc=90).options(), "-o", "v.mha", saying=["only 90.0 degrees"])
