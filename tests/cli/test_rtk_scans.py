import gzip
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scans import Bench, Volume, counts

BENCH = Bench()
RECON = ["recon", "projections.mha", "-o", "v.mha"]


def test_the_axis_options_correct_a_geometry_file(conetrack):
    Bench(axis_offset=2.5, axis_tilt=3).write_rtk_scan()
    conetrack(*RECON, "--axis-offset", 2.5, "--axis-tilt", -3)  # RTK's rows are stored from the feet up.
    Volume.read("v.mha").assert_shows_phantom()


def nrrd_bytes(stack, encoding="raw", sizes="96 80 90"):
    header = f"NRRD0004\ntype: float\ndimension: 3\nspace: left-posterior-superior\nsizes: {sizes}\nendian: little\n"
    header += f"space directions: (2,0,0) (0,2,0) (0,0,1)\nspace origin: (-95,-79,0)\nencoding: {encoding}\n\n"
    return header.encode() + (gzip.compress(stack.tobytes()) if encoding == "gzip" else stack.tobytes())


def nifti_bytes(stack):
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 3, *stack.shape[::-1], 1, 1, 1, 1)
    struct.pack_into("<2h", header, 70, 16, 32)
    struct.pack_into("<9f", header, 76, 1, 2, 2, 1, 0, 0, 0, 0, 352)
    struct.pack_into("<h", header, 254, 1)
    struct.pack_into("<12f", header, 280, -2, 0, 0, 95, 0, -2, 0, 79, 0, 0, 1, 0)  # RAS.
    header[344:348] = b"n+1\0"
    return bytes(header) + stack.tobytes()


def vtk_bytes(stack):
    header = "# vtk DataFile Version 3.0\nscan\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS 96 80 90\nSPACING 2 2 1\n"
    header += f"ORIGIN -95 -79 0\nPOINT_DATA {stack.size}\nSCALARS scalars float 1\nLOOKUP_TABLE default\n"
    return header.encode() + stack.astype(">f4").tobytes()


def write_compressed_mha(path, stack):
    data = zlib.compress(stack.tobytes())
    BENCH.write_stack(path, stack, data=data, CompressedData=True, CompressedDataSize=len(data))


def write_tiff(path, stack):
    first, *others = map(Image.fromarray, stack)
    first.save(path, save_all=True, append_images=others)


WRITERS = {
    "plain.mha": BENCH.write_stack,
    "CAPITALS.MHA": BENCH.write_stack,
    "double.mha": lambda path, stack: BENCH.write_stack(path, stack.astype(float)),
    "counts.mha": lambda path, stack: BENCH.write_stack(path, counts(stack)),
    "signed.mha": lambda path, stack: BENCH.write_stack(path, counts(stack, 30000).astype(np.int16)),
    "big-endian.mha": lambda path, stack: BENCH.write_stack(path, stack.astype(">f4"), BinaryDataByteOrderMSB=True),
    "flipped.mha": lambda path, stack: BENCH.write_stack(
        path, stack[:, ::-1], Offset="-95 79 0", TransformMatrix="1 0 0 0 -1 0 0 0 1"
    ),
    "compressed.mha": write_compressed_mha,
    "plain.nrrd": lambda path, stack: path.write_bytes(nrrd_bytes(stack)),
    "compressed.nrrd": lambda path, stack: path.write_bytes(nrrd_bytes(stack, "gzip")),
    "plain.nii": lambda path, stack: path.write_bytes(nifti_bytes(stack)),
    "compressed.nii.gz": lambda path, stack: path.write_bytes(gzip.compress(nifti_bytes(stack))),
    "plain.vtk": lambda path, stack: path.write_bytes(vtk_bytes(stack)),
    "pages.tif": write_tiff,
}


def edit_geometry(old, new):
    text = Path("geometry.xml").read_text()
    assert old in text
    Path("geometry.xml").write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_read_whole_or_not_at_all(conetrack, rtk_scan, name):
    file = Path(name)
    WRITERS[name](file, rtk_scan)
    recon = ["recon", file, "--geometry", "geometry.xml", "-o", "v.mha", *(["--pitch", 2] if "tif" in name else [])]
    conetrack(*recon)
    Volume.read("v.mha").assert_shows_phantom()
    whole = file.read_bytes()
    for length in (len(whole) - 100, len(whole) // 2, 60):
        file.write_bytes(whole[:length])
        conetrack.refuses(*recon, saying=[name])


def test_a_folder_with_a_stack_and_its_geometry_is_enough(conetrack, rtk_scan):
    conetrack("recon", ".", "-o", "v.mha")
    Volume.read("v.mha").assert_shows_phantom()


def test_options_can_stand_in_for_the_geometry_file(conetrack, rtk_scan):
    conetrack(*RECON, "--sad", 400, "--sdd", 600)
    Volume.read("v.mha").assert_shows_phantom()


def test_offsets_count_from_the_stacks_origin(conetrack, rtk_scan):
    BENCH.write_stack("projections.mha", rtk_scan, Offset="0 0 0")
    conetrack.refuses(*RECON, saying=["origin at 0", "outside the panel"])
    edit_geometry(
        "<Projection>",
        "<Projection><projectionoffsetx>-95</projectionoffsetx><ProjectionOffsetY>-79</ProjectionOffsetY>",
    )
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_geometry_saved_on_windows_is_the_same(conetrack, rtk_scan, encoding):
    Path("geometry.xml").write_text(BENCH.geometry_xml(), encoding=encoding, newline="\r\n")
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<Projection><GantryAngle>8.0</GantryAngle></Projection>", "", "has 90 images, but geometry.xml has 89"),
        ("</RTKThreeDCircularGeometry>", "", "not complete XML"),
        (">8.0<", ">8,5<", "view 2: <GantryAngle> should hold a number"),
        (">8.0<", ">nan<", "view 2: <GantryAngle> should hold a number"),
        (">600<", ">0<", "parallel beam"),
        (">400<", ">1e30<", "kilometre"),
        ('"3"', '"4"', "version '4'"),
        ("<Projection>", "<RadiusCylindricalDetector>600</RadiusCylindricalDetector><Projection>", "cylindrical"),
        ("</Projection>", "<Matrix>-700 0 0 0 0 -700 0 0 0 0 1 -400</Matrix></Projection>", "does not match"),
    ],
)
def test_a_wrong_geometry_is_named(conetrack, rtk_scan, old, new, words):
    edit_geometry(old, new)
    conetrack.refuses(*RECON, saying=["geometry.xml", words])


@pytest.mark.parametrize(
    "fields",
    [
        {"DimSize": "100000 100000 90"},
        {"DimSize": "16000 16000 90"},
        {"DimSize": "96 80 2000000000"},
        {"DimSize": "-96 80 90"},
        {"DimSize": "0 0 0"},
        {"NDims": 40},
        {"ElementSpacing": "0 0 1"},
        {"ElementSpacing": "nan 2 1"},
        {"Offset": "1e300 0 0"},
        {"ElementType": "MET_NONSENSE"},
        {"ElementNumberOfChannels": 3},
    ],
    ids=str,
)
def test_an_absurd_header_is_named(conetrack, rtk_scan, fields):
    BENCH.write_stack("projections.mha", rtk_scan, **fields)
    conetrack.refuses(*RECON, saying=["projections.mha"])


def test_a_header_that_promises_terabytes_is_refused(conetrack, rtk_scan):
    Path("huge.nrrd").write_bytes(nrrd_bytes(rtk_scan, sizes="16000 16000 9000"))
    conetrack.refuses("recon", "huge.nrrd", "-o", "v.mha", saying=["huge.nrrd", "GB"])


def test_data_that_is_all_nan_is_named(conetrack, rtk_scan):
    BENCH.write_stack("projections.mha", np.full_like(rtk_scan, np.nan))
    conetrack.refuses(*RECON, saying=["projections.mha", "NaN"])
    Path("nan.nii").write_bytes(nifti_bytes(np.full_like(rtk_scan, np.nan)))
    conetrack.refuses("recon", "nan.nii", "-o", "v.mha", saying=["nan.nii"])
