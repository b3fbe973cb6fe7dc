from pathlib import Path

import numpy as np
import pytest
from cine import Track, write_dicom
from scans import WATER, Bench, Volume, write_mha

POSITION = ("lr_mm", "si_mm", "ap_mm")
PLAN = ["--fps", 11, "--geometry", "scan/geometry.xml", "-o", "t.csv"]
TRACK = ["track", "scan/projections.mha", *PLAN]
FILES = ["--ct", "scan/ct.mha", "--target", "scan/target.mha"]


def simulate(conetrack, *options):
    conetrack("simulate", "--breathing", "-o", "scan", "--panel", "128,128", "--pitch", 1, "--photons", 30000, *options)
    return np.loadtxt("scan/truth.csv", delimiter=",", skiprows=1)


def write_dicom_plan(shift, position="HFS"):
    """The simulated CT as a series, in coordinates `shift` away, and its tumour as contours."""
    ct = Volume.read("scan/ct.mha")
    contours = []
    for index, image in enumerate(ct.values):
        origin = ct.origin + np.array([0, 0, index]) * ct.spacing
        fields = {
            0x00200032: ("DS", origin + shift),
            0x00200037: ("DS", [1, 0, 0, 0, 1, 0]),
            0x00280030: ("DS", [1, 1]),
        }
        fields |= {0x00281052: ("DS", -1024), 0x00281053: ("DS", 1), 0x00185100: ("CS", position)}
        write_dicom(
            f"ct/{index}.dcm", "2", fields | {0x00200013: ("IS", 500 - index)}, np.round(image + 1024).astype(np.uint16)
        )
        if abs(origin[2]) < 12:
            radius, angles = np.sqrt(1 - (origin[2] / 12) ** 2), np.radians(np.arange(0, 360, 10))
            points = np.column_stack([11 * radius * np.cos(angles), 10 * radius * np.sin(angles), [origin[2]] * 36])
            contours.append({0x30060050: ("DS", np.round(points + shift, 3))})
    names = [{0x30060022: ("IS", number), 0x30060026: ("LO", name)} for number, name in [(1, "Empty"), (7, "GTV <1>")]]
    sets = [{0x30060040: ("SQ", contours), 0x30060084: ("IS", 7)}]
    write_dicom("ct/structures.dcm", "481.3", {0x30060020: ("SQ", names), 0x30060039: ("SQ", sets)})


def test_an_arc_gives_2d_and_3d_positions_despite_a_setup_error(conetrack):
    truth = simulate(conetrack, "--views", 330)
    conetrack(*TRACK, *FILES, "--isocenter=3,-2,2.5")
    assert Track().errors(truth[:, 1:3]).max() < 1.5
    assert np.mean(Track().errors(truth[:, 3:], POSITION) < 1.5) > 0.98
    conetrack(*TRACK, *FILES, "--live")
    errors = Track().errors(truth[:, 3:], POSITION)
    assert np.isinf(errors[:25]).all()
    assert np.mean(errors[82:] < 2) > 0.95


def test_a_target_out_of_reach_is_lost_rather_than_misplaced(conetrack):
    truth = simulate(conetrack, "--views", 120)
    conetrack(*TRACK, *FILES, "--search-mm", 5)
    assert Track().errors(truth[:, 1:3])[Track().tracked].max() < 1.5
    assert not Track().tracked[truth[:, 4] < -9].any()
    assert Track().tracked[truth[:, 4] > -3].all()


def test_a_dicom_plan_and_no_depth_from_one_angle(conetrack):
    truth = simulate(conetrack, "--views", 60, "--arc", 0, "--start-angle", 70)
    write_dicom_plan(np.array([-70, 90, -900]))
    plan = ["--ct", "ct", "--target", "ct/structures.dcm"]
    result = conetrack(*TRACK, *plan, "--structure", "gtv <1>", "--report", "r.html")
    assert "-70.0,90.0,-900.0" in result.stderr
    assert "depth cannot be observed" in result.stderr
    assert Track().errors(truth[:, 1:3]).max() < 1
    assert np.isnan(Track().numbers(*POSITION)).all()
    assert "<1>" not in Path("r.html").read_text()

    conetrack.refuses(*TRACK, *plan, "--structure", "PTV", saying=["structures.dcm", "Empty, GTV <1>"])
    conetrack.refuses(*TRACK, *plan, "--structure", "Empty", saying=["structures.dcm", "empty"])
    conetrack.refuses(*TRACK, "--ct", "ct", "--target", "scan/target.mha", saying=["target.mha", "does not contain"])
    conetrack.refuses(
        *TRACK, *plan, "--structure", "GTV <1>", "--isocenter=0,0,0", saying=["outside every frame"], status=2
    )
    Path("ct/50.dcm").unlink()
    conetrack.refuses(*TRACK, *plan, "--structure", "GTV <1>", saying=["missing"])
    write_dicom_plan(np.zeros(3), "FFS")
    conetrack.refuses(*TRACK, *plan, "--structure", "GTV <1>", saying=["FFS"])


def test_frames_that_do_not_match_the_geometry(conetrack):
    simulate(conetrack, "--views", 10)
    Path("scan/geometry.xml").write_text(Bench(views=12).geometry_xml())
    conetrack.refuses(*TRACK, *FILES, saying=["projections.mha", "10 images", "12 views"])


@pytest.mark.parametrize("hu", [False, True])
def test_projections_of_a_volume_reconstruct_to_it(conetrack, rtk_scan, hu):
    conetrack("recon", ".", "-o", "v.mha")
    volume = Volume.read("v.mha")
    values = 1000 * (volume.values / WATER - 1) if hu else volume.values
    fields = {"Offset": " ".join(map(str, volume.origin + 500)), "ElementSpacing": " ".join(map(str, volume.spacing))}
    write_mha("far.mha", values, **fields)
    conetrack("project", "far.mha", "--geometry", "geometry.xml", "--panel", "96,80", "--pitch", 2, "-o", "p.mha")
    assert np.abs(Volume.read("p.mha").values - rtk_scan).mean() < 0.02
    conetrack("recon", "p.mha", "--geometry", "p.mha.xml", "-o", "again.mha")
    Volume.read("again.mha").assert_shows_phantom()
