"""The manual's equivalents of ASTRA's calls, where ASTRA is installed and has a GPU."""

import conetrack as ct
import numpy as np
import pytest

SIZE, PANEL, PITCH = (60, 52, 40), (150, 90), (1.0, 1.2)
ANGLES = np.radians(np.arange(0, 360, 2.0))


@pytest.fixture
def astra():
    module = pytest.importorskip("astra")
    if not module.use_cuda():
        pytest.skip("ASTRA has no GPU")
    return module


def their_scan(astra):
    return astra.create_proj_geom("cone", *PITCH, *PANEL[::-1], ANGLES, 400, 200)


def our_scan():
    return ct.Geometry.circle(np.degrees(ANGLES), sad=400, sdd=600, panel=PANEL, pitch=PITCH)


def by_astra(astra, algorithm, views, volume, iterations=1, **options):
    """Returns both, in our order."""
    sinogram = astra.data3d.create("-sino", their_scan(astra), views.transpose(1, 0, 2))
    voxels = astra.data3d.create("-vol", astra.create_vol_geom(SIZE[1], SIZE[0], SIZE[2]), volume)
    key = "VolumeDataId" if algorithm == "FP3D_CUDA" else "ReconstructionDataId"
    config = astra.astra_dict(algorithm) | {"ProjectionDataId": sinogram, key: voxels, "option": options}
    astra.algorithm.run(astra.algorithm.create(config), iterations)
    return astra.data3d.get(sinogram).transpose(1, 0, 2), astra.data3d.get(voxels)


def blob():
    """Off every axis, so that a mirror or a turn shows."""
    z, y, x = np.indices(SIZE[::-1])
    return np.exp(-((x - 38) ** 2 + (y - 21) ** 2 + (z - 23) ** 2) / 40).astype(np.float32)


def difference(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def test_geometries_are_the_same(astra):
    assert our_scan().vectors == pytest.approx(astra.geom_2vec(their_scan(astra))["Vectors"], abs=1e-6)


def test_projections_are_the_same(astra):
    views = ct.project(blob(), our_scan(), ct.Grid.centred(SIZE, 1))
    assert difference(views, by_astra(astra, "FP3D_CUDA", 0 * views, blob())[0]) < 0.01


@pytest.mark.parametrize(
    ("algorithm", "options", "function", "keywords"),
    [
        ("BP3D_CUDA", {}, ct.backproject, {}),
        ("FDK_CUDA", {}, ct.fdk, {"no_mask": True, "no_extend": True}),
        ("CGLS3D_CUDA", {}, ct.iterative, {"method": "cgls", "allow_negative": True, "iterations": 20}),
        ("SIRT3D_CUDA", {"MinConstraint": 0}, ct.iterative, {"method": "os-sart", "subsets": 1, "iterations": 200}),
    ],
)
def test_volumes_are_the_same(astra, algorithm, options, function, keywords):
    grid = ct.Grid.centred(SIZE, 1)
    views = ct.project(blob(), our_scan(), grid)
    start = {"start": "zero"} if function is ct.iterative else {}
    theirs = by_astra(astra, algorithm, views, 0 * blob(), keywords.get("iterations", 1), **options)[1]
    ours = function(views, our_scan(), grid, **keywords, **start)
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.01)
    # ASTRA backprojects by interpolation, which is smoother than the transpose of its projection.
    assert difference(ours, theirs) < (0.05 if function is ct.backproject else 0.03)
