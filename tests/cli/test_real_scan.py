"""A measured scan of a cylinder with a lattice and metal beads (github.com/thmspllgr/CBCT-Reconstruction)."""

import os
from pathlib import Path

import numpy as np
import pytest
from scans import Volume

DATA = os.environ.get("CONETRACK_TEST_DATA")
GEOMETRY = ["--sad", 308.7, "--sdd", 457.7, "--pitch", 0.37026, "--arc", -360, "--axis", "right"]


@pytest.mark.skipif(DATA is None, reason="CONETRACK_TEST_DATA does not name the folder that holds cylinder-scan")
def test_the_cylinder_is_sharp_at_both_ends(conetrack):
    def contrasts(offset, tilt):
        """Misplacing the axis spreads the wall and the lattice, which lowers a slab's variance."""
        placing = ["--axis-offset", offset, "--axis-tilt", tilt, "--size", "130,130,140", "--spacing", 0.5]
        conetrack("recon", Path(DATA) / "cylinder-scan" / "proj", *GEOMETRY, *placing, "-o", "v.mha")
        values = Volume.read("v.mha").values
        return np.array([values[:12].mean(axis=0).var(), values[-20:-8].mean(axis=0).var()])

    best = contrasts(2.25, 0.9)
    for offset, tilt in [(0, 0.9), (4.5, 0.9), (2.25, -0.9)]:
        assert (best > 1.05 * contrasts(offset, tilt)).all()
