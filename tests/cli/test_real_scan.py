"""A measured scan of a cylinder with a lattice and metal beads (github.com/thmspllgr/CBCT-Reconstruction)."""

import os
from pathlib import Path

import numpy as np
import pytest
from scans import Volume

DATA = os.environ.get("CONETRACK_TEST_DATA")
GEOMETRY = ["--sad", 308.7, "--sdd", 457.7, "--pitch", 0.37026, "--arc", -360, "--axis", "right"]


@pytest.mark.skipif(DATA is None, reason="CONETRACK_TEST_DATA does not name the folder that holds cylinder-scan")
def test_the_cylinders_bead_is_sharp(conetrack):
    def bead(*options):
        conetrack("recon", Path(DATA) / "cylinder-scan" / "proj", *GEOMETRY, *options, "-o", "v.mha")
        volume = Volume.read("v.mha")
        image = volume.values[125:130].mean(axis=0)
        area_mm2 = (image > image.max() / 2).sum() * volume.spacing[0] ** 2
        return image.max(), 2 * np.sqrt(area_mm2 / np.pi)

    peak, width_mm = bead("--axis-offset", 4.85, "--axis-tilt", -0.5)
    assert peak > 0.28
    assert width_mm < 2.9
    assert bead("--axis-offset", -4.85)[0] < peak / 2
