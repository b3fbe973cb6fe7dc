"""A measured scan of a cylinder with a lattice and metal beads (github.com/thmspllgr/CBCT-Reconstruction)."""

import os
from pathlib import Path

import numpy as np
import pytest
from scans import Volume

DATA = os.environ.get("CONETRACK_TEST_DATA")
GEOMETRY = ["--sad", 308.7, "--sdd", 457.7, "--pitch", 0.37026, "--arc", -360, "--axis", "right"]
pytestmark = pytest.mark.skipif(DATA is None, reason="CONETRACK_TEST_DATA does not name the folder of cylinder-scan")


def reconstruct(conetrack, *options):
    conetrack("recon", Path(DATA) / "cylinder-scan" / "proj", *GEOMETRY, *options, "-o", "v.mha")
    return Volume.read("v.mha").values


def test_the_found_axis_is_sharpest_at_both_ends(conetrack):
    def contrasts(*placing):
        """Misplacing the axis spreads the wall and the lattice, which lowers a slab's variance."""
        values = reconstruct(conetrack, *placing, "--size", "130,130,140", "--spacing", 0.5)
        return np.array([values[:12].mean(axis=0).var(), values[-20:-8].mean(axis=0).var()])

    best = contrasts()
    # The last is a fit to the tracks of the beads, which lie loose and shift as the cylinder turns.
    for offset, tilt in [(0, 0.9), (4.5, 0.9), (2.25, -0.9), (4.85, 0.5)]:
        assert (best > 1.04 * contrasts("--axis-offset", offset, "--axis-tilt", tilt)).all()


def test_its_rings_go_and_its_lattice_stays(conetrack):
    grid = ["--size", "160,160,24", "--spacing", 0.25, "--center", "0,0,26"]
    radius = np.round(np.hypot(*(np.indices((160, 160)) - 79.5))).astype(int)

    def rings_and_lattice(values):
        profiles = np.array([[image[radius == r].mean() for r in range(1, 80)] for image in values])
        return (profiles - profiles.mean(axis=0)).std(), values.mean(axis=0)[(radius > 30) & (radius < 80)].std()

    before, after = (rings_and_lattice(reconstruct(conetrack, *grid, *more)) for more in ([], ["--rings"]))
    assert after[0] < 0.5 * before[0]
    assert after[1] > 0.95 * before[1]
