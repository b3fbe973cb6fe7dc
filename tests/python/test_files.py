import logging
from pathlib import Path

import conetrack as ct
import numpy as np
import pytest
from scans import Bench, Volume, counts, write_images


def test_a_folder_is_read_as_the_command_line_reads_it(conetrack, caplog):
    bench = Bench(axis_offset=1.7)
    write_images(counts(bench.photographs()), "bilder \udcfc/view{}.png")
    folder = Path("bilder \udcfc")
    settings = {"sad": 400, "sdd": np.float32(600), "pitch": 2, "arc": 360, "hardening": 0.001}
    with caplog.at_level(logging.INFO, "conetrack"):
        scan = ct.read_scan(folder, **settings)
    assert "Found the axis: axis_offset 1.7" in caplog.text
    assert scan.description.startswith("90 views of 96 x 80")
    conetrack("recon", folder, *bench.options(), "--hardening", 0.001, "-o", "v.mha")
    expected = Volume.read("v.mha")
    expected.assert_shows_phantom()
    np.testing.assert_allclose(ct.fdk(scan.projections, scan.geometry), expected.values, atol=1e-5)
    ct.recon(folder, "same.mha", memory="20M", **settings)
    np.testing.assert_allclose(Volume.read("same.mha").values, expected.values, atol=1e-5)


def test_a_circle_takes_rtks_nine_numbers(conetrack, rtk_scan):
    tags = [
        "ProjectionOffsetX",
        "ProjectionOffsetY",
        "OutOfPlaneAngle",
        "InPlaneAngle",
        "SourceOffsetX",
        "SourceOffsetY",
    ]
    names = ["panel_offset_x", "panel_offset_y", "out_of_plane", "in_plane", "source_offset_x", "source_offset_y"]
    values = [3, -4, 0.5, 1.5, 2, -1]
    common = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags, values, strict=True))
    Path("geometry.xml").write_text(Bench().geometry_xml().replace("<Projection>", common + "<Projection>", 1))
    flex = dict(zip(names, values, strict=True))
    circle = ct.Geometry.circle(Bench().angles(), sad=400, sdd=600, panel=(96, 80), pitch=2, **flex)
    np.testing.assert_allclose(circle.vectors, ct.read_scan(".").geometry.vectors, atol=1e-9)


@pytest.mark.parametrize("frame", ["lps", "iec"])
def test_a_volume_in_memory_is_the_one_in_the_file(conetrack, rtk_scan, frame):
    volume = ct.reconstruct(".", size=(50, 60, 70), spacing=1.5, hu=True, frame=frame)
    conetrack("recon", ".", "--size", "50,60,70", "--spacing", 1.5, "--hu", "--frame", frame, "-o", "v.mha")
    expected = Volume.read("v.mha")
    np.testing.assert_allclose(volume.values, expected.values, atol=0.01)
    np.testing.assert_allclose(volume.grid.origin, expected.origin)


@pytest.mark.parametrize("name", ["v.nii.gz", "v.nrrd", "v.mhd"])
@pytest.mark.parametrize("shape", [(3, 4, 5), (2, 3, 4, 5)])
def test_volumes_come_back_as_written(tmp_path, name, shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    grid = ct.Grid((5, 4, 3), (1, 2, 0.5), (-3, 4, 5), ((0, 1, 0), (0, 0, 1), (1, 0, 0)))
    ct.write_volume(tmp_path / name, values, grid)
    volume = ct.read_volume(tmp_path / name)
    np.testing.assert_array_equal(volume.values, values)
    np.testing.assert_allclose(volume.grid.axes, grid.axes, atol=1e-6)
    assert (volume.grid.spacing, volume.grid.origin) == (grid.spacing, grid.origin)
