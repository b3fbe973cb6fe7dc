import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scanners
from scanners import Rig
from scans import Bench, Volume

GRID = ["--size", "40,36,9", "--spacing", "2.5,2.7,3", "--center", "1,2,3"]


def read_slice(path):
    """Explicit little endian, without sequences."""
    data, place, elements = path.read_bytes(), 132, {}
    while place < len(data):
        group, number, kind, length = struct.unpack_from("<HH2sH", data, place)
        place += 8
        if kind in (b"OB", b"OW"):
            (length,), place = struct.unpack_from("<I", data, place), place + 4
        value = data[place : place + length]
        elements[group << 16 | number] = value if kind in (b"OB", b"OW", b"US", b"UL") else value.decode().strip(" \0")
        place += length
    return elements


def numbers(text):
    return np.array(text.split("\\"), float)


def series(folder):
    return [read_slice(path) for path in sorted(Path(folder).iterdir())]


@pytest.mark.parametrize(("water", "slope"), [(0.02, 1), (0.001, 2)])
def test_the_series_has_the_volumes_values_and_places(conetrack, rtk_scan, water, slope):
    for output in (["-o", "v.mha", "--hu"], ["-o", "ct/"]):
        conetrack("recon", "projections.mha", *GRID, "--water", water, *output)
    volume, slices = Volume.read("v.mha"), series("ct")
    for z, (elements, expected) in enumerate(zip(slices, volume.values, strict=True)):
        assert (float(elements[0x00281053]), float(elements[0x00281052])) == (slope, 0)
        assert np.abs(np.frombuffer(elements[0x7FE00010], "<i2") * float(slope) - expected.ravel()).max() <= slope / 2
        np.testing.assert_allclose(numbers(elements[0x00200032]), volume.origin + np.array([0, 0, 3 * z]), atol=1e-5)
        assert (elements[0x00200037], elements[0x00280030]) == ("1\\0\\0\\0\\1\\0", "2.7\\2.5")
    assert len({elements[0x00080018] for elements in slices}) == 9
    assert len({(elements[0x0020000D], elements[0x0020000E], elements[0x00200052]) for elements in slices}) == 1
    assert float(conetrack.facts("compare", "ct", "v.mha")["largest"]) <= slope / 2


def test_the_patient_of_dicom_input_is_kept_unless_anonymized(conetrack):
    scanners.rt_images(Rig(position="FFS"))
    conetrack("recon", "scan", *GRID, "-o", "kept")
    conetrack("recon", "scan", *GRID, "-o", "anonymous.dcm", "--anonymize")
    kept, anonymous = series("kept")[0], series("anonymous.dcm")[0]
    identity = [kept[tag] for tag in (0x00100010, 0x00100020, 0x0020000D, 0x00200052, 0x00185100)]
    assert identity == ["SECRET^NAME", "SECRET7", "2.25.77", "2.25.78", "FFS"]
    np.testing.assert_allclose(numbers(kept[0x00200032]) - numbers(anonymous[0x00200032]), [10, -200, 35])
    assert not {"2.25.77", "2.25.78"} & set(anonymous.values())
    for name in ("v.nii", "v.nrrd", "v.tif"):
        conetrack("recon", "scan", *GRID, "-o", name, "--preview", "v.png")
    for path in [*Path("anonymous.dcm").iterdir(), *Path().glob("*.json"), *Path().glob("v.*")]:
        assert b"SECRET" not in path.read_bytes()


def test_no_other_header_gives_a_patient(conetrack):
    scanners.obi(Rig())
    conetrack("recon", "scan", *GRID, "-o", "ct")
    assert b"SECRET" not in Path("ct/CT00001.dcm").read_bytes()


@pytest.mark.skipif(shutil.which("dciodvfy") is None, reason="dciodvfy, of dicom3tools, is not installed")
@pytest.mark.parametrize("options", [[], ["--anonymize"]])
def test_dciodvfy_finds_no_error(conetrack, options):
    scanners.angiography(Rig())
    conetrack("recon", "scan", *GRID, "-o", "ct", *options)
    for path in Path("ct").iterdir():
        report = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
        assert "CTImage" in report and "Error" not in report


def test_a_series_replaces_only_an_earlier_one(conetrack):
    scanners.rt_images(Rig())
    conetrack("recon", "scan", "--size", 20, "-o", "ct")
    conetrack("recon", "scan", *GRID, "-o", "ct/")
    assert len(series("ct")) == 9
    Path("ct/notes.txt").write_text("mine")
    conetrack.refuses("recon", "scan", *GRID, "-o", "ct", saying=["ct", "in the way"])
    conetrack.refuses("recon", "scan", *GRID, "-o", ".", saying=["in the way"])
    conetrack.refuses("recon", "scan", *GRID, "-o", "scan", saying=["overwrite"], status=2)
    conetrack.refuses("recon", "scan", "-o", "new", "--frame", "iec", saying=["LPS"], status=2)


def test_the_data_file_of_an_input_is_not_overwritten(conetrack):
    Bench().write_rtk_scan()
    header, data = Path("projections.mha").read_bytes().split(b"LOCAL\n", 1)
    Path("scan.mhd").write_bytes(header + b"v.raw\n")
    Path("v.raw").write_bytes(data)
    conetrack.refuses("recon", "scan.mhd", "-o", "v.mhd", saying=["overwrite"], status=2)


def test_the_data_file_of_an_nrrd_header_is_not_overwritten(conetrack):
    Path("v.raw").write_bytes(bytes(4 * 8**3))
    fields = "type: float", "dimension: 3", "sizes: 8 8 8", "endian: little", "encoding: raw", "data file: v.raw"
    Path("in.nhdr").write_text("\n".join(["NRRD0004", *fields, ""]))
    for output in ("v.mhd", "v.nhdr"):
        conetrack.refuses("denoise", "in.nhdr", "-o", output, saying=["overwrite"], status=2)
