"""What fuzzing found, and a seeded sample of such damage."""

import os
import resource
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scanners
from scanners import Rig

RECON = ["recon", "scan", "--size", 8, "--device", "cpu", "--threads", 1, "-o", "v.mha"]


def small_rig():
    return Rig(views=8, columns=13, rows=10, pitch=14)


def little_memory():
    if "LSAN_OPTIONS" not in os.environ:  # A sanitizer reserves terabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("element", "length"),
    [(b"\xe0\x7f\x10\x00OW", 0xF0000000), (b"\xe0\x7f\x10\x00OW", 2048), (b"\x02\x30\x30\x00SQ", 0xE0000000)],
)
def test_a_dicom_length_is_checked_before_it_is_allocated(conetrack, element, length):
    scanners.rt_images(small_rig(), one_file=True)
    content = bytearray(Path("scan/run.dcm").read_bytes())
    struct.pack_into("<I", content, content.index(element) + 8, length)
    Path("scan/run.dcm").write_bytes(content)
    conetrack.refuses(*RECON, saying=["run.dcm", "damaged", "near byte"], preexec_fn=little_memory)


def test_only_a_dicom_sequence_is_read_as_one(conetrack):
    scanners.rt_images(small_rig(), one_file=True)
    content = Path("scan/run.dcm").read_bytes().replace(b"\x02\x30\x30\x00SQ", b"\x02\x30\x30\x00OB")
    Path("scan/run.dcm").write_bytes(content)
    conetrack.refuses(*RECON, saying=["geometry is not known"], status=2, preexec_fn=little_memory)


def test_a_damaged_nrrd_header_is_told_by_its_cause_alone(conetrack):
    Path("a.nrrd").write_text("NRRD0004\ntype: float\ndimension: 3\nsizes: 4 4\nencoding: raw\n\n")
    conetrack.refuses("info", "a.nrrd", saying=["a.nrrd: has a damaged header (parsed 2 values, but dimension is 3)"])


def test_padding_after_dicom_pixels_is_no_damage(conetrack):
    scanners.rt_images(small_rig(), one_file=True)
    Path("scan/run.dcm").write_bytes(Path("scan/run.dcm").read_bytes() + bytes(64))
    assert "8 views" in conetrack(*RECON).stderr


@pytest.mark.parametrize(
    ("write", "pattern"),
    [
        (scanners.truebeam, "Proj_00003.xim"),
        (scanners.obi, "Proj_00003.hnd"),
        (scanners.nikon, "*.xtekct"),
        (scanners.matrices, "*.csv"),
        (scanners.angiography, "*.dcm"),
    ],
)
def test_random_damage_gives_a_finite_volume_or_names_a_file(conetrack, write, pattern):
    write(small_rig())
    (file,) = Path("scan").rglob(pattern)
    whole, random = np.frombuffer(file.read_bytes(), np.uint8), np.random.default_rng(0)
    for _ in range(25):
        damaged = whole.copy()
        damaged[random.integers(0, min(len(whole), 1200), 3)] = random.choice([0, 57, 127, 255], 3)
        file.write_bytes(damaged.tobytes())
        result = subprocess.run([conetrack.path, *map(str, RECON)], capture_output=True, preexec_fn=little_memory)
        if result.returncode == 0:
            assert np.isfinite(np.frombuffer(Path("v.mha").read_bytes()[-2048:], np.float32)).all()
        else:
            assert result.returncode in (1, 2) and b"conetrack: scan" in result.stderr, result.stderr
