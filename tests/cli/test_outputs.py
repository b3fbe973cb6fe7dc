import gzip
import json
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scans import MARKER_LPS, WATER, Volume

RECON = ["recon", "projections.mha", "--size", "70,64,50", "--spacing", "1.5,1.6,1.8", "--center=2,-3,1"]


@pytest.fixture
def volume(conetrack, rtk_scan):
    conetrack(*RECON, "-o", "v.mha")
    return Volume.read("v.mha")


def test_the_grid_is_the_one_asked_for(volume):
    volume.assert_shows_phantom()
    assert volume.values.shape == (50, 64, 70)
    np.testing.assert_allclose(volume.origin + volume.spacing * [34.5, 31.5, 24.5], [2, -3, 1])


@pytest.mark.parametrize("name", ["v.mhd", "v.nrrd", "v.nhdr", "v.nii", "v.nii.gz"])
def test_each_format_holds_the_same_volume(conetrack, volume, name):
    conetrack(*RECON, "-o", name)
    assert conetrack.facts("compare", name, "v.mha")["largest"] == "0"


def test_nifti_is_in_ras(conetrack, volume):
    conetrack(*RECON, "-o", "v.nii.gz")
    data = gzip.decompress(Path("v.nii.gz").read_bytes())
    ras_from_index = np.reshape(struct.unpack_from("<12f", data, 280), (3, 4))
    lps_from_index = np.column_stack([np.diag(volume.spacing), volume.origin])
    np.testing.assert_allclose(ras_from_index, np.diag([-1, -1, 1]) @ lps_from_index, atol=1e-4)
    assert data[352:] == volume.values.tobytes()


def test_tiff_has_a_page_for_each_slice(conetrack, volume):
    conetrack(*RECON, "-o", "v.tif")
    with Image.open("v.tif") as pages:
        pages.seek(30)
        assert pages.n_frames == 50
        np.testing.assert_array_equal(pages, volume.values[30])


def test_the_iec_frame_has_the_axis_second(conetrack, rtk_scan):
    conetrack(*RECON, "--frame", "iec", "-o", "v.mha")
    volume = Volume.read("v.mha")
    volume.assert_shows_phantom(marker=MARKER_LPS[[0, 2, 1]] * [1, 1, -1])
    np.testing.assert_allclose(volume.origin + volume.spacing * [34.5, 31.5, 24.5], [2, -3, 1])


def test_hounsfield_units(conetrack, volume):
    conetrack(*RECON, "--hu", "-o", "hu.mha")
    np.testing.assert_allclose(Volume.read("hu.mha").values, 1000 * (volume.values / WATER - 1), atol=1e-2)


def test_the_preview_is_shown_as_radiologists_view_it(conetrack, rtk_scan):
    conetrack("recon", ".", "--size", 101, "--spacing", 1, "--center=14,-6,3", "-o", "v.mha", "--preview", "v.png")
    picture = np.array(Image.open("v.png"))
    # The marker is 6 mm to the left of the centre, 6 mm in front of it and 6 mm above it.
    for left, (row, column) in {0: (44, 56), 109: (44, 56), 218: (44, 44)}.items():
        bright = np.argwhere(picture[:, left : left + 101] > 200)
        np.testing.assert_allclose(bright.mean(axis=0), (row, column), atol=0.6)


def test_the_record_makes_the_volume_again_from_anywhere(conetrack, rtk_scan):
    conetrack(*RECON, "--filter", "hann", "--cutoff", 0.8, "--hu", "-o", "v.mha")
    record = json.loads(Path("v.mha.json").read_text())["record"]
    assert [Path(file["path"]).name for file in record["inputs"]] == ["projections.mha", "geometry.xml"]
    assert record["conetrack"] in conetrack("--version").stdout
    Path("elsewhere").mkdir()
    conetrack("recon", "--settings", "../v.mha.json", "-o", "again.mha", cwd="elsewhere")
    assert Path("elsewhere/again.mha").read_bytes() == Path("v.mha").read_bytes()
    conetrack("recon", "--size", 9, "--settings", "v.mha.json", "-o", "small.mha")
    assert Volume.read("small.mha").values.shape == (9, 9, 9)


def test_a_version_1_settings_file_runs(conetrack, rtk_scan):
    settings = {"scan": "projections.mha", "output": "v.mha", "spacing": 1.5, "filter": "shepp-logan", "hu": False}
    file = {"format": "conetrack-settings", "version": 1, "command": "recon", "settings": settings}
    Path("job.json").write_text(json.dumps(file), encoding="utf-8-sig")
    conetrack("recon", "--settings", "job.json")
    Volume.read("v.mha").assert_shows_phantom()
    for change, words in [
        ({"version": 2}, "version 2"),
        ({"settings": {"spcing": 1}}, "spcing"),
        ({"settings": {"size": "big"}}, "size"),
    ]:
        Path("job.json").write_text(json.dumps(file | change))
        conetrack.refuses("recon", "--settings", "job.json", saying=["job.json", words])


def test_an_input_is_never_overwritten(conetrack, rtk_scan):
    conetrack.refuses(*RECON, "-o", "./projections.mha", saying=["overwrite"], status=2)


@pytest.mark.parametrize("name", ["v.mha", "v.mhd", "v.nrrd", "v.nii", "v.nii.gz", "v.tif"])
def test_a_full_disk_leaves_the_earlier_volume(conetrack, rtk_scan, name):
    conetrack(*RECON, "-o", name)
    earlier = {file: file.read_bytes() for file in Path().glob("v.*")}
    largest = max(map(len, earlier.values()))
    for room in (largest // 2, largest - 40):
        conetrack.refuses(
            *RECON,
            "-o",
            name,
            saying=[name],
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert {file: file.read_bytes() for file in earlier} == earlier


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(conetrack, rtk_scan, interrupt):
    before = sorted(Path().iterdir())
    slow = ["recon", ".", "--size", "600", "--device", "cpu:baseline", "--threads", "1", "-o", "v.mha"]
    with subprocess.Popen([conetrack.path, *slow], stderr=subprocess.PIPE, text=True) as process:
        while sorted(Path().iterdir()) == before and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(interrupt)
        assert "cancelled" in process.communicate()[1]
    assert process.returncode == 1
    assert sorted(Path().iterdir()) == before
