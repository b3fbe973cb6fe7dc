import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cine import BOX, FRAMES, Track, breathing, cine, write_dicom
from scans import write_images, write_mha

SHIFTS = breathing()
TRUTH = SHIFTS + np.array([48, 40])
CINE = cine(SHIFTS)
TRACK = ["--roi", BOX, "-o", "t.csv"]
DATA = os.environ.get("CONETRACK_TEST_DATA")


def track(conetrack, frames, *options):
    write_mha("cine.mha", frames, ElementSpacing="0.8 0.8 1")
    conetrack("track", "cine.mha", "--fps", 11, *TRACK, *options)
    return Track()


@pytest.mark.parametrize("ribs", [0, 0.12, 0.4])
def test_a_drifting_target_is_followed_across_ribs_and_exposure_jumps(conetrack, ribs):
    frames = cine(SHIFTS, ribs)
    frames[60:] //= 3
    assert track(conetrack, frames).errors(TRUTH).max() < 0.7


@pytest.mark.parametrize("live", [[], ["--live"]])
def test_noise_and_blank_frames_are_lost_and_tracking_resumes(conetrack, live):
    frames = CINE.copy()
    frames[70:103] = np.random.default_rng(1).poisson(2800, frames[70:103].shape)
    frames[130:133] = 0
    found = track(conetrack, frames, *live)
    learnt = 17 if live else 0
    assert list(np.flatnonzero(~found.tracked[learnt:]) + learnt) == [*range(70, 103), *range(130, 133)]
    assert found.errors(TRUTH)[103:130].max() < 0.7
    assert found.rows[80]["x_px"] == found.rows[80]["y_mm"] == ""


def test_a_target_that_vanishes_is_lost_and_not_replaced_by_a_rib(conetrack):
    shifts = SHIFTS.copy()
    shifts[135:150] = [0, 500]
    found = track(conetrack, cine(shifts))
    assert list(np.flatnonzero(~found.tracked)) == list(range(135, 150))


@pytest.mark.parametrize("frames", [1, 5, 14])
def test_a_sequence_too_short_to_learn_from(conetrack, frames):
    assert track(conetrack, cine(SHIFTS[:frames], ribs=0.02)).errors(TRUTH[:frames]).max() < 0.7


@pytest.mark.parametrize("ribs", [0.12, 0.25, 0.4, 0.6, 1])
def test_live_is_lost_rather_than_wrong_before_it_has_learnt_the_ribs(conetrack, ribs):
    found = track(conetrack, cine(SHIFTS, ribs), "--live")
    assert found.errors(TRUTH)[found.tracked].max() < 4
    assert found.errors(TRUTH)[64:].max() < 1


def test_a_diaphragm_that_comes_near_does_not_lose_the_target(conetrack):
    frames = cine(SHIFTS, ribs=0.02)
    frames[140:, 84:] //= 30
    assert track(conetrack, frames).errors(TRUTH).max() < 0.7


def test_a_small_breath_is_not_overstated(conetrack):
    found = track(conetrack, cine(SHIFTS / 4))
    assert np.polyfit(SHIFTS[:, 1] / 4, found.numbers("y_px")[:, 0], 1)[0] == pytest.approx(1, abs=0.03)


def test_a_target_that_stands_still(conetrack):
    assert track(conetrack, cine(np.zeros((60, 2)))).errors([48, 40]).max() < 0.3


def test_several_targets(conetrack):
    found = track(conetrack, CINE, "--roi", "106,36,29,29")
    truth = np.stack([TRUTH, np.array([120, 50]) - SHIFTS * [1, 0.5]], axis=1).reshape(-1, 2)
    assert found.errors(truth).max() < 0.7
    assert [row["target"] for row in found.rows[:4]] == ["0", "1", "0", "1"]


@pytest.mark.parametrize("frame", [1, 81, FRAMES - 1])
def test_a_box_on_a_later_frame_is_followed_both_ways(conetrack, frame):
    write_mha("cine.mha", CINE)
    x, y = np.round(TRUTH[frame])
    conetrack("track", "cine.mha", "--fps", 11, "--box", f"0,{frame},{x - 14},{y - 14},29,29", "-o", "t.csv")
    assert Track().errors(TRUTH - TRUTH[frame] + [x, y]).max() < 0.7


@pytest.mark.parametrize("live", [[], ["--live"]])
def test_a_correction_changes_only_later_frames(conetrack, live):
    shifts = SHIFTS + np.array([0, 45]) * (np.arange(FRAMES) >= 81)[:, None]
    frames, truth = cine(shifts, ribs=0.02), shifts + np.array([48, 40])
    plain = track(conetrack, frames, *live)
    x, y = np.round(truth[81])
    corrected = track(conetrack, frames, *live, "--box", f"0,81,{x - 14},{y - 14},29,29")
    assert not plain.tracked[82:].any()
    assert corrected.rows[:81] == plain.rows[:81]
    assert corrected.errors(truth)[81:].max() < 1


def test_a_gating_window_needs_no_scale(conetrack):
    write_mha("cine.mha", CINE)
    conetrack("track", "cine.mha", *TRACK, "--gate-y=-1,4.5")
    np.testing.assert_array_equal(Track().numbers("beam_on")[:, 0], Track().numbers("y_px")[:, 0] <= 44.5)


def test_live_uses_only_the_past_and_gates_on_its_prediction(conetrack):
    options = ["--live", "--latency", 3 / 11, "--gate", 4, "--magnification", 1.6]
    whole = track(conetrack, CINE, *options)
    assert track(conetrack, CINE[:100], *options).rows == whole.rows[:100]
    predicted = whole.numbers("predicted_x_px", "predicted_y_px")
    assert np.abs(predicted[100:-3] - TRUTH[103:]).mean() < 0.5 * np.abs(TRUTH[100:-3] - TRUTH[103:]).mean()
    np.testing.assert_array_equal(whole.numbers("beam_on")[:, 0], np.linalg.norm(predicted - TRUTH[0], axis=1) / 2 <= 4)


def test_no_frame_rate_or_scale_is_invented(conetrack):
    write_images(CINE[:30])
    write_mha("unit.mha", CINE[:30])
    for sequence in ("images", "unit.mha"):
        message = conetrack("track", sequence, *TRACK).stderr
        assert "--fps" in message
        assert "--pitch" in message
        assert np.isnan(Track().numbers("time_s", "x_mm", "y_mm")).all()


def test_dicom_gives_times_and_millimetres_at_the_isocentre(conetrack):
    steps = [0, *np.resize([80, 100], FRAMES - 1)]
    fields = {
        0x00181065: ("DS", steps),
        0x00181164: ("DS", [0.6, 0.9]),
        0x00181110: ("DS", 1500),
        0x00181111: ("DS", 1000),
    }
    write_dicom("cine.dcm", "12.1", fields | {0x00280004: ("CS", "MONOCHROME1")}, 65535 - CINE)
    result = conetrack("track", "cine.dcm", *TRACK, "--report", "r.html")
    found = Track()
    np.testing.assert_allclose(found.numbers("time_s")[:, 0], np.cumsum(steps) / 1000)
    assert found.errors((TRUTH - [84.5, 54.5]) * [0.6, 0.4], ("x_mm", "y_mm")).max() < 0.4
    assert found.rows[0]["mm_at"] == "isocentre"
    np.testing.assert_allclose(found.numbers("score"), track(conetrack, CINE).numbers("score"), atol=2e-3)
    assert "SECRET" not in result.stderr + Path("r.html").read_text() + Path("t.csv.json").read_text()
    Path("cine.dcm").write_bytes(Path("cine.dcm").read_bytes()[:-50000])
    conetrack.refuses("track", "cine.dcm", *TRACK, saying=["cine.dcm"])


def test_enhanced_dicom_with_logarithmic_pixels(conetrack):
    shared = {
        0x00189476: ("SQ", [{0x00181110: ("DS", 1200), 0x00189402: ("FL", 800)}]),
        0x00289443: ("SQ", [{0x00181164: ("DS", [0.6, 0.6]), 0x00281040: ("CS", "LOG")}]),
    }
    frames = [{0x00209111: ("SQ", [{0x00189074: ("DT", f"202401311200{k / 8:09.6f}+0100")}])} for k in range(FRAMES)]
    fields = {0x52009229: ("SQ", [shared]), 0x52009230: ("SQ", frames)}
    write_dicom("cine.dcm", "12.1.1", fields, (2000 * np.log(CINE / 1000)).astype(np.uint16))
    conetrack("track", "cine.dcm", *TRACK)
    np.testing.assert_allclose(Track().numbers("time_s")[:, 0], np.arange(FRAMES) / 8)
    assert Track().errors((TRUTH - [84.5, 54.5]) * 0.4, ("x_mm", "y_mm")).max() < 0.3
    assert conetrack.facts("info", "cine.dcm")["frames a second"] == "8"


def test_a_dicom_series_is_ordered_by_instance_and_timed_over_midnight(conetrack):
    for frame, image in enumerate(CINE[:40]):
        clock = f"2359{58 + frame / 10:09.6f}" if frame < 20 else f"0000{frame / 10 - 2:09.6f}"
        fields = {0x00200013: ("IS", frame + 1), 0x00080033: ("TM", clock), 0x30020011: ("DS", [0.8, 0.8])}
        write_dicom(f"series/{frame * 17 % 40}", "481.1", fields, image)
    conetrack("track", "series", *TRACK)
    assert Track().errors(TRUTH[:40]).max() < 0.7
    np.testing.assert_allclose(Track().numbers("time_s")[:, 0], np.arange(40) / 10, atol=1e-4)
    assert Track().rows[0]["mm_at"] == "panel"


@pytest.mark.parametrize(("name", "codec"), [("cine.mp4", "mpeg4"), ("cine.avi", "mjpeg"), ("grey.avi", "ffv1")])
def test_video(conetrack, name, codec):
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "170x110", "-r", "12.5", "-i", "-"]
    subprocess.run(
        ["ffmpeg", "-v", "error", *source, "-c:v", codec, "-q:v", "2", name],
        input=(CINE // 16).astype(np.uint8).tobytes(),
        check=True,
    )
    conetrack("track", name, *TRACK)
    assert Track().errors(TRUTH).max() < 0.8
    np.testing.assert_allclose(Track().numbers("time_s")[:, 0], np.arange(FRAMES) / 12.5, atol=1e-3)
    Path(name).write_bytes(Path(name).read_bytes()[:40000])
    conetrack.refuses("track", name, *TRACK, saying=[name, "cut short"])


def test_the_report_stands_alone_and_scores_against_a_truth(conetrack):
    np.savetxt(
        "truth.csv", TRUTH + np.array([0, 3]), delimiter=";", header="\ufeffX_px; y_px", comments="", newline="\r\n"
    )
    track(conetrack, CINE, "--report", "r.html", "--truth", "truth.csv", "--gate", 5)
    page = Path("r.html").read_text()
    for words in ("160 of 160 frames", "0.0%, 0.0%, 100.0%", "Period</th><td>3.7", "duty cycle", "mm at the panel"):
        assert words in page
    assert page.count("data:image/png;base64,iVBOR") == 12
    assert "http" not in page
    assert str(Path.cwd()) not in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--roi", "160,20,29,29"], "not inside the frames"),
        (["--roi", "1,2,3"], "four numbers"),
        (["--roi", "1,2,3,3"], "at least 5"),
        (["--box", f"0,5,{BOX}"], "the last frame is 4"),
        (["--box", f"1,0,{BOX}"], "numbered from 0"),
        (["--roi", BOX, "--box", f"0,0,{BOX}"], "two boxes"),
        (["--roi", BOX, "--gate-x", "3,1"], "lower first"),
        ([], "--roi"),
        (["--roi", BOX, "--live", "--latency", 0.3], "--fps"),
        (["--roi", BOX, "--gate", 3], "--pitch"),
        (["--ct", "cine.mha"], "--geometry"),
    ],
    ids=str,
)
def test_wrong_usage(conetrack, options, words):
    write_mha("cine.mha", CINE[:5])
    conetrack.refuses("track", "cine.mha", "-o", "t.csv", *options, saying=[words], status=2)


@pytest.mark.skipif(DATA is None, reason="CONETRACK_TEST_DATA does not name the folder that holds dicom-syntaxes")
@pytest.mark.parametrize(("pattern", "box"), [("XA1_*", "400,400,200,200"), ("emri_*", "16,16,32,32")])
def test_every_transfer_syntax_gives_the_same_pictures(conetrack, pattern, box):
    pages = []
    for file in (Path(DATA) / "dicom-syntaxes").glob(pattern):
        conetrack("track", file, "--roi", box, "-o", "t.csv", "--report", "r.html")
        pages.append(Path("r.html").read_text())
    assert pages == [pages[0]] * 3
