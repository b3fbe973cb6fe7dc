import multiprocessing
import os
import signal
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import conetrack as ct
import numpy as np
import pytest
from libraries import LIBRARIES, Library
from scans import BALLS, Bench, Volume, counts

BENCH = Bench()
STACK = BENCH.photographs()[:, ::-1].copy()
GEOMETRY = ct.Geometry.circle(BENCH.angles(), sad=400, sdd=600, panel=(96, 80), pitch=2)
GRID = ct.Grid.centred((84, 80, 76), 1.3)


@pytest.fixture(params=LIBRARIES)
def library(request):
    return Library(request.param)


def assert_shows_phantom(values, grid=GRID, **tolerances):
    Volume(values, np.array(grid.origin), np.array(grid.spacing)).assert_shows_phantom(**tolerances)


def test_fdk_of_line_integrals_and_of_counts(library):
    device = library.device
    assert_shows_phantom(library.get(ct.fdk(library.put(STACK), GEOMETRY, device=device)), ct.Grid.fit(GEOMETRY))
    assert_shows_phantom(library.get(ct.fdk(library.put(counts(STACK)), GEOMETRY, GRID, device=device)))
    flat = np.random.default_rng(0).uniform(2e4, 4e4, (80, 96))
    lit = library.put((flat * np.exp(-STACK) + 100).astype(np.int32))
    dark = library.put(np.full((3, 80, 96), 100.0))
    assert_shows_phantom(
        library.get(ct.fdk(lit, GEOMETRY, GRID, flat=library.put(flat + 100), dark=dark, device=device))
    )


def test_slabs_fill_a_given_array(library):
    out = library.put(np.full(GRID.shape, np.nan, np.float32))
    assert ct.fdk(library.put(STACK), GEOMETRY, GRID, out=out, memory="2.2M", threads=1, device=library.device) is out
    assert_shows_phantom(library.get(out))


@pytest.mark.parametrize("method", ["cgls", "os-sart", "tv"])
def test_iterative_methods(library, method):
    volume = ct.iterative(library.put(STACK), GEOMETRY, GRID, method=method, iterations=3, device=library.device)
    assert_shows_phantom(library.get(volume), marker_tolerance=0.15)


def test_projection_gives_the_analytic_views_and_has_its_adjoint(library):
    points = np.moveaxis(np.indices(GRID.shape)[::-1], 0, -1) * GRID.spacing + GRID.origin
    balls = sum(added * np.clip(0.5 + (r - np.linalg.norm(points - c, axis=-1)) / 1.3, 0, 1) for c, r, added in BALLS)
    views = library.get(ct.project(library.put(balls), GEOMETRY, GRID, device=library.device))
    assert np.sqrt(np.mean((views - STACK) ** 2)) < 0.005 * STACK.max()
    noise = np.random.default_rng(0).normal(size=GEOMETRY.shape)
    returned = library.get(ct.backproject(library.put(noise), GEOMETRY, GRID, device=library.device))
    assert np.vdot(views, noise) == pytest.approx(np.vdot(balls, returned), abs=1e-3 * np.linalg.norm(views))


def test_astras_circle_and_layout():
    sine, cosine, zero = np.sin(np.radians(BENCH.angles())), np.cos(np.radians(BENCH.angles())), np.zeros(90)
    radial = np.column_stack([sine, -cosine, zero])
    vectors = np.column_stack([400 * radial, -200 * radial, 2 * cosine, 2 * sine, zero, zero, zero, zero + 2])
    np.testing.assert_allclose(GEOMETRY.vectors, vectors, atol=1e-9)
    sinograms = STACK.transpose(1, 0, 2).astype(">f8", order="C")
    assert_shows_phantom(ct.fdk(sinograms.transpose(1, 0, 2)[::-1], ct.Geometry(vectors, (96, 80))[::-1], GRID))


def test_arrays_are_not_copied(tmp_path):
    STACK.tofile(tmp_path / "stack")
    read_only = np.memmap(tmp_path / "stack", np.float32, "r", shape=STACK.shape)
    out = np.empty(GRID.shape, np.float32)
    tracemalloc.start()
    ct.fdk(read_only, GEOMETRY, GRID, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 10
    assert_shows_phantom(out)


def test_other_threads_run_and_ctrl_c_stops_a_job():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts without it.
    under_way = threading.Event()

    def interrupt():
        assert under_way.wait(60)
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(interrupt)
        ct.iterative(STACK, GEOMETRY, GRID, iterations=100000, progress=lambda *_: under_way.set())
    with ThreadPoolExecutor(3) as pool:
        for volume in pool.map(lambda _: ct.fdk(STACK, GEOMETRY, GRID), range(3)):
            assert_shows_phantom(volume)


def middle_voxel(scale):
    return ct.fdk(scale * STACK, GEOMETRY, GRID, device="cpu")[38, 40, 42]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_processes_can_go_on():
    once = middle_voxel(1)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(middle_voxel, [2, 3]).get(60) == pytest.approx([2 * once, 3 * once], rel=1e-4)


def test_an_exception_in_progress_stops_the_job():
    with pytest.raises(ZeroDivisionError):
        ct.iterative(STACK, GEOMETRY, GRID, iterations=100000, progress=lambda *_: 1 / 0)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ct.fdk(STACK[1:], GEOMETRY), ValueError, "89 images"),
        (lambda: ct.fdk(STACK[0], GEOMETRY), ValueError, "3 dimensions"),
        (lambda: ct.fdk(STACK * 1j, GEOMETRY), TypeError, "real numbers"),
        (lambda: ct.fdk(STACK, GEOMETRY, filter="sharp"), ValueError, "^filter must be one of ram-lak"),
        (lambda: ct.fdk(STACK, GEOMETRY, cutof=1), ValueError, "unknown setting, 'cutof'"),
        (lambda: ct.fdk(STACK, GEOMETRY, cutoff=object()), TypeError, "cutoff"),
        (lambda: ct.fdk(STACK, GEOMETRY, flat=np.ones((96, 80))), ValueError, "shape of a projection"),
        (lambda: ct.fdk(STACK, GEOMETRY, GRID, out=np.zeros(GRID.shape)), ValueError, "float32"),
        (lambda: ct.fdk(STACK, GEOMETRY, GRID, out=np.zeros(GRID.size, np.float32)), ValueError, r"\(76, 80, 84\)"),
        (lambda: ct.fdk(STACK[:20], GEOMETRY[:20]), ValueError, "180"),
        (lambda: ct.fdk(STACK, GEOMETRY, device="cuda:99"), RuntimeError, "GPU|driver"),
        (lambda: ct.iterative(STACK, GEOMETRY, GRID, memory="1M"), MemoryError, "needs"),
        (lambda: ct.project(STACK, GEOMETRY, GRID), ValueError, "shape"),
        (lambda: ct.Geometry.circle([0, 1], sad=[1, 2, 3], sdd=9, panel=4, pitch=1), ValueError, "sad"),
        (lambda: ct.Grid.fit(ct.Geometry(np.zeros((4, 12)), 9)), ValueError, "view 0"),
        (lambda: ct.read_scan("missing"), OSError, "missing"),
    ],
)
def test_mistakes_raise_ordinary_exceptions(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_warnings_are_pythons():
    with pytest.warns(UserWarning, match="^tv_strength has no effect") as caught:
        ct.iterative(STACK, GEOMETRY, GRID, method="cgls", iterations=1, tv_strength=2)
    assert caught[0].filename == __file__
