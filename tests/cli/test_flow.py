import os
from pathlib import Path

import numpy as np
import pytest
from cine import Track
from PIL import Image
from scans import write_images


def waves(x, y):
    return np.stack([1 + 4 * np.sin(y / 45), 3 * np.cos(x / 50)], -1)


def particles(frames, shape=(300, 400)):
    random = np.random.default_rng(0)
    places = random.uniform(-30, 430, (6000, 2))
    brightness = random.uniform(60, 160, len(places))
    images = []
    for _ in range(frames):
        across, down = (np.exp(-1.2 * (np.arange(n)[:, None] - places[:, k]) ** 2) for k, n in enumerate(shape[::-1]))
        images.append(np.clip(down * brightness @ across.T + random.normal(12, 3, shape), 0, 255).round())
        places = places + waves(*places.T)
    return np.array(images, np.uint8)


def rms_error(field):
    errors = field.numbers("u_px", "v_px") - waves(*field.numbers("x_px", "y_px").T)
    return np.sqrt(np.nanmean(np.sum(errors**2, axis=1)))


@pytest.fixture
def pair(conetrack):
    for name, image in zip(("a.tif", "b.bmp"), particles(2), strict=True):
        Image.fromarray(image).save(name)
    return ["flow", "a.tif", "b.bmp", "-o", "f.csv"]


def test_a_pair_gives_its_field_as_a_table_for_vtk_and_as_a_picture(conetrack, pair):
    conetrack(*pair, "--vtk", "f.vtk", "--picture", "f.png")
    assert Path("f.csv").read_text().startswith("x_px,y_px,u_px,v_px,score,status\n15.5,21.5,")
    field = Track("f.csv")
    assert field.tracked.mean() > 0.99
    assert rms_error(field) < 0.08

    header, data = Path("f.vtk").read_bytes().split(b"VECTORS displacement_px float\n")
    assert b"DIMENSIONS 24 17 1\nORIGIN 15.5 21.5 0\nSPACING 16 16 1\n" in header
    vectors = np.frombuffer(data, ">f4", 3 * 24 * 17).reshape(-1, 3)
    np.testing.assert_allclose(vectors[:, :2], field.numbers("u_px", "v_px"), atol=1e-3)
    picture = np.array(Image.open("f.png"), int)
    assert picture.shape == (600, 800, 3)
    assert 0.02 < np.mean(np.ptp(picture, axis=-1) > 60) < 0.3

    conetrack("flow", "--settings", "f.csv.json", "-o", "again.csv")
    assert Path("again.csv").read_text() == Path("f.csv").read_text()


def test_a_sequence_gives_a_field_for_each_pair_within_its_mask(conetrack):
    write_images(particles(6))
    Image.fromarray(np.tile(np.arange(400) > 100, (300, 1))).save("mask.png")
    conetrack("flow", "images", "--frames", "1,4,2", "--mask", "mask.png", "-o", "f.csv")
    field = Track("f.csv")
    assert set(field.numbers("frame").ravel()) == {1, 3}
    assert [row["status"] == "masked" for row in field.rows] == list(field.numbers("x_px").ravel() < 100)
    assert rms_error(field) < 0.08


def test_motion_past_the_search_is_lost_and_reported(conetrack, pair):
    Image.fromarray(np.roll(particles(1)[0], 25, axis=1)).save("b.bmp")
    assert "--search" in conetrack(*pair).stderr
    assert not Track("f.csv").tracked.any()
    conetrack(*pair, "--search", 25)
    assert np.nanmedian(Track("f.csv").numbers("u_px")) == pytest.approx(25, abs=0.02)


def test_wrong_input_is_refused(conetrack, pair):
    Image.fromarray(particles(1, (200, 400))[0]).save("small.png")
    conetrack.refuses("flow", "a.tif", "small.png", "-o", "f.csv", saying=["small.png", "400 x 200"])
    conetrack.refuses(*pair, "--mask", "small.png", saying=["small.png"])
    conetrack.refuses("flow", "a.tif", "-o", "f.csv", saying=["a.tif", "second"])
    conetrack.refuses(*pair, "--window", 301, saying=["does not fit"], status=2)
    conetrack.refuses(*pair, "--mask", "b.bmp", "--picture", "f.jpg", saying=[".png"], status=2)
    conetrack.refuses(*pair[:-1], "b.bmp", saying=["overwrite"], status=2)
    Path("b.bmp").write_bytes(Path("b.bmp").read_bytes()[:60000])
    conetrack.refuses(*pair, saying=["b.bmp", "cut short"])


@pytest.mark.skipif("CONETRACK_TEST_DATA" not in os.environ, reason="CONETRACK_TEST_DATA is not set")
def test_the_piv_challenges_vortex_agrees_with_openpiv(conetrack):
    folder = Path(os.environ["CONETRACK_TEST_DATA"], "piv")
    conetrack("flow", folder / "A001_1.tif", folder / "A001_2.tif", "-o", "f.csv")
    ours = Track("f.csv").numbers("u_px", "v_px").reshape(63, 79, 2)
    x, y, u, v, _ = np.loadtxt(folder / "A001_1.tif.txt").T
    # OpenPIV lists its rows' places backwards, so that y runs upwards.
    column, row = (x - 15.5) / 16, (y.min() + y.max() - y - 15.5) / 16
    across, down = (np.maximum(1 - abs(at[:, None] - np.arange(n)), 0) for at, n in ((column, 79), (row, 63)))
    at_theirs = np.einsum("kr,rcd,kc->kd", down, np.nan_to_num(ours), across, optimize=True)
    assert np.median(np.linalg.norm(at_theirs - np.column_stack([u, -v]), axis=1)) < 0.2
