"""Cone-beam CT reconstruction and lung tumour tracking. It is research software, not a medical device.

Volumes are indexed [z, y, x] and lie in DICOM LPS. Projections and frames are indexed [view, row, column].
Lengths are in millimetres and angles in degrees.
"""

from conetrack import _core
from conetrack._devices import devices, release_devices
from conetrack._files import Scan, Volume, read_scan, read_volume, recon, reconstruct, write_volume
from conetrack._geometry import Geometry, Grid
from conetrack._operators import backproject, fdk, iterative, project
from conetrack._tracking import MotionField, Tracker, TrackPoint, flow, track

__version__: str = _core.version
__all__ = [
    "Geometry",
    "Grid",
    "MotionField",
    "Scan",
    "TrackPoint",
    "Tracker",
    "Volume",
    "backproject",
    "devices",
    "fdk",
    "flow",
    "iterative",
    "project",
    "read_scan",
    "read_volume",
    "recon",
    "reconstruct",
    "release_devices",
    "track",
    "write_volume",
]
