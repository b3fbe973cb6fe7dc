"""A breathing chest of ellipsoids. Shifts are in LPS."""

import os
from pathlib import Path

import numpy as np
import pytest
from scans import WATER, write_mha

FPS = 11
TUMOUR = np.array([-42.0, 8, 14])


def lujan(times):
    inhaled = np.sin(np.pi * times / 4.4 + 0.3 * np.sin(times / 2.9)) ** 4 * (1 + 0.25 * np.sin(times / 3.7))
    return np.column_stack([inhaled, -3 * inhaled, -11 * inhaled])


def measured(times):
    if "CONETRACK_TEST_DATA" not in os.environ:
        pytest.skip("CONETRACK_TEST_DATA is not set")
    trace = np.loadtxt(next(Path(os.environ["CONETRACK_TEST_DATA"], "breathing-trace").glob("*.txt")), skiprows=1)
    left, superior, anterior = trace[np.round(50 * (times + 20)).astype(int)].T
    return np.column_stack([left, -anterior, superior])


def thorax(shift):
    """Ellipsoids as centre, half axes and attenuation. The dome under the lung moves with the tumour."""
    ribs = [((side * 88, 0, z), (4, 14, 5), 0.8) for side in (-1, 1) for z in range(-60, 61, 24)]
    spine = [((0, 48, z), (13, 12, 10), 0.6) for z in range(-66, 67, 22)]
    still = [((0, 0, 0), (98, 72, 900), 1), ((-42, 2, 0), (34, 46, 900), -0.75), ((46, 4, 0), (30, 42, 900), -0.75)]
    moving = [(TUMOUR + shift, (10, 10, 10), 0.8), ((46, 4, shift[2] - 90), (28, 40, 60), 0.75)]
    return [(centre, half_axes, waters * WATER) for centre, half_axes, waters in still + ribs + spine + moving]


def write_scan(shifts, bench):
    stack = bench.photographs([thorax(shift) for shift in shifts])
    noisy = -np.log(np.random.default_rng(0).poisson(3e5 * np.exp(-stack)) / 3e5).astype(np.float32)
    bench.write_stack("projections.mha", noisy[:, ::-1].copy())
    Path("geometry.xml").write_text(bench.geometry_xml())
    return noisy


def write_plan():
    """Of the chest at rest: ct.mha and target.mha."""
    origin = np.array([-104.0, -78, -60])
    points = np.moveaxis(np.indices((81, 105, 140))[::-1], 0, -1) * 1.5 + origin
    inside = [(np.linalg.norm((points - c) / axes, axis=-1) < 1) * added for c, axes, added in thorax(np.zeros(3))]
    fields = {"Offset": " ".join(map(str, origin)), "ElementSpacing": "1.5 1.5 1.5"}
    write_mha("ct.mha", (sum(inside) * 1000 / WATER - 1000).astype(np.int16), **fields)
    write_mha("target.mha", (inside[-2] > 0).astype(np.uint16), **fields)
