from pathlib import Path

import conetrack as ct
import numpy as np
import pytest
from cine import Track, breathing, cine
from libraries import LIBRARIES, Library

SHIFTS = breathing()
FRAMES = cine(SHIFTS)
START = np.array([48, 40])
BOX = (34, 26, 29, 29)


def typical_error(found, truth):
    return np.quantile(np.nan_to_num(np.linalg.norm(found - truth, axis=1), nan=np.inf), 0.9)


@pytest.mark.parametrize("name", LIBRARIES)
def test_boxes_in_an_array(name):
    table = ct.track(Library(name).put(FRAMES), roi=[BOX, (106, 36, 29, 29)], fps=11, pitch=0.5, gate=2)
    found = np.column_stack([table["x_px"], table["y_px"]])
    assert typical_error(found[table["target"] == 0], START + SHIFTS) < 0.5
    assert typical_error(found[table["target"] == 1], (120, 50) - SHIFTS / (1, 2)) < 0.5
    assert set(table["status"]) == {"tracked"}
    assert 0 < table["beam_on"].mean() < 1


def test_frame_by_frame():
    tracker = ct.Tracker(roi=BOX, fps=11, latency=2 / 11)
    points = [tracker.push(frame) for frame in FRAMES]
    assert typical_error(np.array([point.px for point in points[60:]]), START + SHIFTS[60:]) < 1
    assert typical_error(np.array([point.predicted_px for point in points[100:-2]]), START + SHIFTS[102:]) < 2
    assert tracker.push(np.zeros_like(FRAMES[0])).px is None
    with pytest.raises(ValueError, match="another size"):
        tracker.push(FRAMES[0].T)


def test_a_plan_from_files_and_frame_by_frame(conetrack):
    conetrack("simulate", "--breathing", "-o", ".", "--panel", "128,128", "--pitch", 1, "--views", 330)
    truth = np.genfromtxt("truth.csv", delimiter=",", names=True)
    in_3d = np.column_stack([truth[name] for name in ("lr_mm", "si_mm", "ap_mm")])
    plan = {"fps": 11, "ct": "ct.mha", "target": Path("target.mha"), "isocenter": (0, 0, 0)}
    table = ct.track("projections.mha", "t.csv", geometry="geometry.xml", **plan)
    assert typical_error(np.column_stack([table[name] for name in ("lr_mm", "si_mm", "ap_mm")]), in_3d) < 1.5
    np.testing.assert_array_equal(Track().numbers("x_px")[:, 0], table["x_px"])

    scan = ct.read_scan("projections.mha")
    tracker = ct.Tracker(geometry=scan.geometry, **plan)
    points = [tracker.push(frame) for frame in scan.projections]
    assert typical_error(np.array([point.lr_si_ap_mm for point in points[150:]]), in_3d[150:]) < 2.5
    with pytest.raises(ValueError, match="only 330 views"):
        tracker.push(scan.projections[0])


@pytest.mark.parametrize("name", LIBRARIES)
def test_flow_of_a_pair_and_of_a_sequence(name):
    library = Library(name)
    texture = np.random.default_rng(0).random((120, 160))
    frames = library.put(np.array([np.roll(texture, (-k, 2 * k), (0, 1)) for k in range(4)]))
    mask = np.ones((120, 160), bool)
    mask[:, :50] = False
    field = ct.flow(frames[0], frames[1], mask=mask, device=library.device)
    assert (field.x_px[0, 1] - field.x_px[0, 0], field.y_px[1, 0] - field.y_px[0, 0]) == (16, 16)
    assert set(field.status[:, 0]) == {"masked"}
    assert np.isnan(field.u_px[:, 0]).all()
    np.testing.assert_allclose([np.nanmedian(field.u_px), np.nanmedian(field.v_px)], [2, -1], atol=0.05)
    fields = ct.flow(frames, gap=2, device=library.device)
    np.testing.assert_allclose(np.nanmedian(fields.u_px, axis=(1, 2)), [4, 4], atol=0.05)


def test_a_hundred_thousand_frames_in_flat_memory():
    def resident_megabytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6

    there_and_back = np.r_[0:160, 158:0:-1]
    tracker = ct.Tracker(roi=BOX, fps=11, latency=0.2)
    errors = np.full(100000, np.inf)
    for index, frame in enumerate(np.resize(there_and_back, len(errors))):
        if index == 10000:
            settled = resident_megabytes()
        if px := tracker.push(FRAMES[frame]).px:
            errors[index] = np.linalg.norm(px - START - SHIFTS[frame])
    assert resident_megabytes() - settled < 1
    assert errors[-50000:].max() < 1
