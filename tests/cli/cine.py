"""Fluoroscopy of blobs behind ribs, and DICOM files written byte by byte."""

import csv
import struct
from pathlib import Path

import numpy as np

FRAMES = 160
BOX = "34,26,29,29"


def breathing(frames=FRAMES):
    """Shifts from frame 0 as (x, y), with a drift."""
    time = np.arange(frames) / 11
    inhaled = np.sin(np.pi * time / 3.7) ** 4
    return np.column_stack([3 * inhaled, 16 * inhaled + 0.3 * time])


def cine(shifts, ribs=0.12, seed=0):
    """A tumour that starts at (48, 40), and a second at (120, 50) that moves the other way."""
    y, x = np.indices((110, 170))
    frames = []
    for dx, dy in shifts:
        path = ribs * np.tanh(3 * np.sin((y + 0.3 * x) / 4.5))
        for centre_x, centre_y in [(48 + dx, 40 + dy), (120 - dx, 50 - dy / 2)]:
            path = path + 0.3 * np.sqrt(np.maximum(1 - ((x - centre_x) ** 2 + (y - centre_y) ** 2) / 100, 0))
        frames.append(3000 * np.exp(-path))
    return np.random.default_rng(seed).poisson(frames).astype(np.uint16)


class Track:
    def __init__(self, path="t.csv"):
        with open(path) as file:
            self.rows = list(csv.DictReader(file))
        self.tracked = np.array([row["status"] == "tracked" for row in self.rows])

    def numbers(self, *names):
        return np.array([[float(row[name] or "nan") for name in names] for row in self.rows])

    def errors(self, truth, names=("x_px", "y_px")):
        """Infinite where there is no position."""
        return np.nan_to_num(np.linalg.norm(self.numbers(*names) - truth, axis=1), nan=np.inf)


def element(tag, kind, value):
    if kind == "SQ":
        value = b"".join(struct.pack("<HHI", 0xFFFE, 0xE000, len(item)) + item for item in map(elements, value))
    elif kind in ("US", "SS", "FL"):
        value = struct.pack({"US": "<H", "SS": "<h", "FL": "<f"}[kind], value)
    elif kind != "OW":
        value = "\\".join(map(str, np.ravel(value))).encode()
        value += (b"\0" if kind == "UI" else b" ") * (len(value) % 2)
    length = struct.pack("<HI", 0, len(value)) if kind in ("OW", "SQ") else struct.pack("<H", len(value))
    return struct.pack("<HH", tag >> 16, tag & 0xFFFF) + kind.encode() + length + value


def elements(fields):
    return b"".join(element(tag, *fields[tag]) for tag in sorted(fields))


def write_dicom(path, sop_class, fields, pixels=None):
    sop_class = f"1.2.840.10008.5.1.4.1.1.{sop_class}"
    common = {0x00080016: ("UI", sop_class), 0x00080018: ("UI", "2.25.1"), 0x00100010: ("PN", "SECRET^NAME")}
    if pixels is not None:
        common |= {0x00280002: ("US", 1), 0x00280004: ("CS", "MONOCHROME2"), 0x7FE00010: ("OW", pixels.tobytes())}
        common |= {0x00280010: ("US", pixels.shape[-2]), 0x00280011: ("US", pixels.shape[-1])}
        common |= {0x00280100: ("US", 16), 0x00280101: ("US", 16), 0x00280102: ("US", 15), 0x00280103: ("US", 0)}
        common |= {0x00280008: ("IS", len(pixels))} if pixels.ndim == 3 else {}
    meta = elements(
        {0x00020002: ("UI", sop_class), 0x00020003: ("UI", "2.25.1"), 0x00020010: ("UI", "1.2.840.10008.1.2.1")}
    )
    length = struct.pack("<HH2sHI", 2, 0, b"UL", 4, len(meta))
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(bytes(128) + b"DICM" + length + meta + elements(common | fields))
