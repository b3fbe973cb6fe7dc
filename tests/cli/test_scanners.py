import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import scanners
from scanners import Rig
from scans import MARKER_LPS, Volume

RECON = ["recon", "scan", "--size", 72, "--spacing", 1.3, "-o", "v.mha"]
DATA = os.environ.get("CONETRACK_TEST_DATA")
CASES = {
    "truebeam": lambda: scanners.truebeam(Rig()),
    "truebeam half-fan": lambda: scanners.truebeam(Rig(views=180, columns=71), lateral=-36, arc=-360),
    "truebeam short 2.0": lambda: scanners.truebeam(Rig(), arc=200, version="2.0"),
    "truebeam plain": lambda: scanners.truebeam(Rig(), bowtie=False, stored="<i2"),
    "obi": lambda: scanners.obi(Rig()),
    "obi half-fan prone": lambda: scanners.obi(Rig(views=180, columns=72, position="HFP"), lateral=35),
    "xvi": lambda: scanners.xvi(Rig()),
    "nikon": lambda: scanners.nikon(Rig()),
    "nikon old": lambda: scanners.nikon(Rig(), style="old", repeat=True),
    "nikon without axis": lambda: scanners.nikon(Rig(), style="unknown"),
    "skyscan": lambda: scanners.skyscan(Rig()),
    "skyscan short, other way": lambda: scanners.skyscan(Rig(views=150), arc=-220),
    "cone_vec": lambda: scanners.cone_vec(Rig()),
    "matrices": lambda: scanners.matrices(Rig()),
    "matrices rounded": lambda: scanners.matrices(Rig(), digits=4, lines=1, frame="iec"),
    "walnut": lambda: scanners.walnut(Rig()),
    "xa": lambda: scanners.angiography(Rig()),
    "xa steps, head down": lambda: scanners.angiography(Rig(), "steps", ("L", "H")),
    "xa one step": lambda: scanners.angiography(Rig(), "one step"),
    "xa enhanced": lambda: scanners.angiography(Rig(), "enhanced"),
    "rt images": lambda: scanners.rt_images(Rig(position="FFP")),
    "rt image inverted": lambda: scanners.rt_images(Rig(), one_file=True, inverted=True),
}
ONE_OF_EACH = ["truebeam", "obi", "xvi", "nikon", "skyscan", "cone_vec", "matrices", "walnut", "xa", "rt images"]


def files(pattern):
    return sorted(Path("scan").rglob(pattern))


@pytest.mark.parametrize("case", CASES)
def test_the_folder_alone_gives_the_phantom(conetrack, case):
    CASES[case]()
    result = conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom(water_tolerance=0.003)
    assert ("warning" in result.stderr.lower()) == ("other way" in case)
    described = conetrack("info", "scan")
    assert "SECRET" not in result.stderr + described.stdout + described.stderr + Path("v.mha.json").read_text()


@pytest.mark.parametrize("position", scanners.ROOM_FROM_PATIENT)
def test_every_patient_position_is_honoured(conetrack, position):
    scanners.obi(Rig(position=position))
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()
    shutil.rmtree("scan")
    scanners.truebeam(Rig(position=position))
    assert "Assumed patient position: HFS" in conetrack(*RECON).stderr
    assert "patient position" not in conetrack(*RECON, "--patient-position", position).stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_a_position_that_is_not_understood_can_be_given(conetrack):
    scanners.obi(Rig(position="FFS"))
    (path,) = files("*.xml")
    path.write_text(path.read_text().replace("FFS", "Feet in"))
    conetrack(*RECON, "--patient-position", "FFS")
    Volume.read("v.mha").assert_shows_phantom()


def test_a_turned_couch_is_honoured(conetrack):
    scanners.rt_images(Rig(couch=0.9))
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()


def test_the_orientation_can_be_overridden(conetrack):
    scanners.truebeam(Rig())
    conetrack(*RECON, "--flip", "--turn", 90)
    x, y, z = MARKER_LPS
    Volume.read("v.mha").assert_shows_phantom(marker=np.array([-y, x, -z]))


def test_given_distances_replace_the_scanners(conetrack):
    CASES["nikon"]()
    (path,) = files("*.xtekct")
    path.write_bytes(path.read_bytes().replace(b"=1000", b"=700").replace(b"=1500", b"=1300"))
    conetrack(*RECON, "--sad", 1000, "--sdd", 1500)
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize("case", ONE_OF_EACH)
def test_ordinary_mess_changes_nothing(conetrack, case):
    CASES[case]()
    conetrack(*RECON)
    clean = Volume.read("v.mha").values
    for path in reversed(files("*")):
        if path.suffix in (".xml", ".xtekct", ".log", ".txt", ".csv", ".geom"):
            text = path.read_text("latin-1").replace("\n", " \r\n")
            path.write_bytes(text.encode("utf-16" if path.suffix in (".xml", ".log") else "utf-8-sig"))
        if path.is_dir():
            scanners.write(path / "Thumbs.db", "stray")
        path.rename(path.with_name(path.name.swapcase().replace("pROJ_000", "proj_").replace("SS", "ß")))
    scanners.write("scan/notes.txt", "Scanned 3 times\n1 2 3\n")
    scanners.write("scan/report.xml", "<report/>")
    Path("Übung 患者").mkdir()
    shutil.move("scan", "Übung 患者/scan 1")
    conetrack(RECON[0], "Übung 患者/scan 1/", *RECON[2:])
    assert np.array_equal(Volume.read("v.mha").values, clean)


@pytest.mark.parametrize(
    ("case", "path"),
    [
        ("truebeam", "scan/Scan.xml"),
        ("truebeam", "scan/Acquisitions/71"),
        ("truebeam", "."),
        ("obi", "scan/Scan0"),
        ("xvi", "scan/IMAGES/img_1.3.46/_Frames.xml"),
        ("nikon", "scan/sample.xtekct"),
        ("skyscan", "scan/bone1.log"),
        ("xa", "scan/run.dcm"),
    ],
)
def test_a_scan_opens_by_any_of_its_parts(conetrack, case, path):
    CASES[case]()
    conetrack(RECON[0], path, *RECON[2:])
    Volume.read("v.mha").assert_shows_phantom()


def test_two_scans_are_not_mixed(conetrack):
    CASES["truebeam"]()
    shutil.copytree("scan/Acquisitions/71", "scan/Acquisitions/72")
    conetrack.refuses(*RECON, saying=["2 scans", "Acquisitions/71", "Acquisitions/72"])


def test_empty_frames_are_left_out_with_their_angles(conetrack):
    scanners.truebeam(Rig(views=180))
    frames = files("Proj*")
    frames[0].write_bytes(b"")
    frames[50].write_bytes(scanners.xim_bytes(np.zeros((0, 0)), "<i4"))
    frames[51].write_bytes(scanners.xim_bytes(np.zeros((92, 100)), KVSourceRtn=3.0, KVNormChamber=5000))
    frames[90].write_bytes(scanners.xim_bytes(np.zeros((92, 100)), "<i2", KVSourceRtn=3.0, KVNormChamber=5000))
    frames[179].write_bytes(scanners.xim_bytes(np.ones((92, 100)), KVSourceRtn=3.0, KVNormChamber=0))
    assert "empty frames: 5 left out" in conetrack(*RECON).stderr
    Volume.read("v.mha").assert_shows_phantom()


def test_an_inactive_frame_needs_no_file(conetrack):
    CASES["xvi"]()
    (description,) = files("_Frames.xml")
    description.write_text(description.read_text().replace("False", "True", 1).replace("UCentre", "Uentre"))
    files("*.his")[0].unlink()
    assert "89 views" in conetrack(*RECON).stderr
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize(("case", "pattern"), [("truebeam", "Proj*"), ("obi", "*.hnd"), ("rt images", "RI.*")])
def test_a_missing_frame_is_named_where_the_others_have_their_angles(conetrack, case, pattern):
    CASES[case]()
    files(pattern)[40].unlink()
    assert "missing" in conetrack(*RECON).stderr
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize(
    ("case", "pattern", "index", "words"),
    [
        ("xvi", "*.his", 40, ["_Frames.xml", "frame 41 is missing"]),
        ("xvi", "*.his", 0, ["frame 1 is missing"]),
        ("nikon", "*.tif", 40, ["sample.xtekct", "missing between", "0040.tif"]),
        ("nikon old", "*.tif", 40, ["missing between"]),
        ("nikon old", "*.tif", 0, ["before", "0002.tif"]),
        ("skyscan", "bone1[0-9]*.tif", 89, ["bone1.log", "90 images, and 89"]),
        ("cone_vec", "*.tif", 40, ["89 images", "90 views", "view"]),
        ("walnut", "scan_0*", 40, ["91 views, and 90", "missing between"]),
        ("truebeam", "Scan.xml", 0, ["no Scan.xml"]),
    ],
)
def test_a_missing_file_is_named_and_nothing_is_paired_wrongly(conetrack, case, pattern, index, words):
    CASES[case]()
    files(pattern)[index].unlink()
    conetrack.refuses(*RECON, saying=words)


def test_missing_air_frames_are_warned_of(conetrack):
    CASES["truebeam"]()
    shutil.move("scan/Calibrations", "elsewhere")
    assert "no air frames" in conetrack(*RECON).stderr
    assert "no air frames" not in conetrack(*RECON, "--flat", "elsewhere/AIR-Bowtie-125KV/Current/*_CW_*").stderr


@pytest.mark.parametrize(
    ("case", "pattern", "old", "new", "words"),
    [
        ("truebeam", "Scan.xml", "<SID>1500", "<SID>15OO", ["Scan.xml", "<SID>", "15OO"]),
        ("truebeam", "Scan.xml", "<SID>1500", "<SID>150", ["Scan.xml", "not between"]),
        ("obi", "*.xml", "HFS", "Sitting", ["ProjectionInfo.xml", "patient position"]),
        ("xvi", "*.xml", "<Seq>7<", "<Seq>8<", ["two frames", "8"]),
        ("nikon", "*.xtekct", "Projections=90", "Projections=9e9", ["Projections", "200000"]),
        ("nikon", "*.xtekct", "PixelsX=100", "PixelsX=50", ["100 x 92", "50 x 92"]),
        ("nikon", "*.xtekct", "Units=mm", "SrcToObject=5", ["SrcToObject", "more than once"]),
        ("skyscan", "bone1.log", "ROUND", "SPIRAL", ["bone1.log", "spiral"]),
        ("matrices", "*.csv", "\n", "\n1,2,(3),4\n", ["matrices.csv", "line 2", "(3)"]),
        ("walnut", "*corrected.geom", "\n", " 1\n", ["line 1 has 13 values"]),
    ],
)
def test_a_wrong_description_is_named(conetrack, case, pattern, old, new, words):
    CASES[case]()
    (path,) = files(pattern)
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
    conetrack.refuses(*RECON, saying=words)


def test_decimal_commas_are_read(conetrack):
    CASES["nikon"]()
    (path,) = files("*.xtekct")
    path.write_bytes(path.read_bytes().replace(b".", b","))
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()
    shutil.rmtree("scan")
    CASES["cone_vec"]()
    (path,) = files("*.txt")
    path.write_text("source x;y;z\n" + path.read_text().replace(" ", ";").replace(".", ","))
    conetrack(*RECON)
    Volume.read("v.mha").assert_shows_phantom()


@pytest.mark.parametrize(("case", "pattern"), [("truebeam", "Proj*"), ("obi", "*.hnd"), ("xvi", "*.his")])
def test_a_frame_that_is_cut_short_is_named(conetrack, case, pattern):
    CASES[case]()
    frame = files(pattern)[33]
    whole = frame.read_bytes()
    for length in (9, 300, len(whole) // 2, len(whole) - 1):
        frame.write_bytes(whole[:length])
        conetrack.refuses(*RECON, saying=[frame.name, "cut short"])


@pytest.mark.parametrize("case", ["truebeam half-fan", "obi half-fan prone", "skyscan", "walnut", "xa", "matrices"])
def test_conversions_give_the_same_volume(conetrack, case):
    CASES[case]()
    conetrack(*RECON)
    expected = Volume.read("v.mha").values
    conetrack("convert", "scan", "-o", "rtk")
    assert "DetectorDistance>-" not in Path("rtk/geometry.xml").read_text()
    for geometry in ("geometry.xml", "geometry.vec"):
        conetrack("recon", "rtk", "--geometry", f"rtk/{geometry}", *RECON[2:])
        assert np.sqrt(np.mean((Volume.read("v.mha").values - expected) ** 2)) < 2e-5


@pytest.mark.parametrize("name", ["own.xml", "own.vec"])
def test_a_written_geometry_fits_the_images_as_they_are_stored(conetrack, name):
    CASES["truebeam"]()
    conetrack("convert", "scan", "-o", name)
    conetrack(*RECON, "--geometry", name)
    Volume.read("v.mha").assert_shows_phantom()
    for options in ([], ["--geometry", name]):
        for command in ("convert", "signal"):
            conetrack.refuses(command, "scan", *options, "-o", "scan/Scan.xml", saying=["overwrite"], status=2)
    flat = next(Path("scan").rglob("FilterBowtie_CW_3.xim"))
    conetrack.refuses("signal", "scan", "-o", flat, saying=["overwrite"], status=2)


def test_info_says_what_was_found_and_assumed(conetrack):
    CASES["truebeam half-fan"]()
    facts = conetrack.facts("info", "scan")
    assert facts["scanner"] == "Varian TrueBeam (XIM)"
    assert facts["panel offset x"] == "-36 mm"
    assert facts["air"].startswith("10 frames by angle") and "FilterBowtie_CC" in facts["air"]
    assert "half-fan" in facts["coverage"]
    assert facts["assumed"].startswith("patient position: HFS")


@pytest.mark.skipif(DATA is None, reason="CONETRACK_TEST_DATA does not name the folder that holds scanner-files")
def test_real_descriptions_give_their_values(conetrack):
    folder = Path(DATA) / "scanner-files"
    obi = conetrack.facts("info", folder / "ProjectionInfo.xml")
    assert (obi["source to axis"], obi["source to detector"]) == ("1000 mm", "1500.41 mm")
    assert (obi["panel offset x"], obi["panel offset y"]) == ("0.211014 mm", "1.31692 mm")
    assert obi["patient position"] == "HFP"
    assert "T4D" not in str(obi)
    for name, distance, columns, start in [("radiogram", 76.7512, 1500, 3.365), ("settings", 76.7193, 2000, 5.8475)]:
        nikon = conetrack.facts("info", folder / f"{name}.xtekct")
        assert (nikon["source to axis"], nikon["source to detector"]) == (f"{distance} mm", "1127.46 mm")
        assert nikon["panel"] == f"{columns} x 2000 pixels of 0.2 x 0.2 mm"
        assert nikon["views"].startswith(f"3142, first at -{start} and last at {-start - 3141 * 0.1145767:.6g}")
        assert nikon["air"] == "60000"
    assert conetrack.facts("info", folder / "geometry_varian.xml")["views"].startswith("895, first at 89.99")
