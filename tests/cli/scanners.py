"""Scanners' folders, written byte by byte from their formats' descriptions."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from cine import write_dicom
from scans import BALLS, counts, write_images

# Where the patient's left, posterior and superior point in the room (IEC: to the side, to the gantry, up).
ROOM_FROM_PATIENT = {
    "HFS": [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
    "HFP": [(-1, 0, 0), (0, 0, 1), (0, 1, 0)],
    "FFS": [(-1, 0, 0), (0, 0, -1), (0, -1, 0)],
    "FFP": [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
    "HFDR": [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
    "HFDL": [(0, 0, -1), (-1, 0, 0), (0, 1, 0)],
    "FFDR": [(0, 0, 1), (-1, 0, 0), (0, -1, 0)],
    "FFDL": [(0, 0, -1), (1, 0, 0), (0, -1, 0)],
}


def turn(axis, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    return np.roll(matrix, ("xyz".index(axis),) * 2, (0, 1))


@dataclass
class Rig:
    """Traces rays through ellipsoids of (centre in LPS, half axes, attenuation)."""

    views: int = 90
    columns: int = 100
    rows: int = 92
    pitch: float = 1.6
    position: str = "HFS"
    couch: float = 0
    shapes: list = field(default_factory=lambda: BALLS)

    def angles(self, start=0, arc=360):
        return start + np.arange(self.views) * arc / self.views

    def centred(self, row_sign=-1):
        u = (np.arange(self.columns) - (self.columns - 1) / 2) * self.pitch
        return np.meshgrid(u, row_sign * (np.arange(self.rows) - (self.rows - 1) / 2) * self.pitch)

    def trace(self, source, pixels):
        room_from_patient = turn("z", self.couch) @ np.transpose(ROOM_FROM_PATIENT[self.position])
        source, rays = source @ room_from_patient, (pixels - source) @ room_from_patient
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        total = 0
        for centre, half_axes, added in self.shapes:
            start, scale = source - centre, np.ones(3) / np.square(half_axes)
            a, b, c = rays**2 @ scale, rays @ (start * scale), start**2 @ scale - 1
            total = total + added * 2 * np.sqrt(np.maximum(b * b - a * c, 0)) / a
        return total

    def see(self, gantry, u, v, sad=1000, sdd=1500, source_x=0, in_plane=0, out_of_plane=0):
        """By RTK's formula, with u and v from the central ray."""
        room = turn("y", gantry) @ turn("x", out_of_plane) @ turn("z", in_plane)
        return self.trace(room @ (source_x, 0, sad), np.stack([u, v, 0 * u + sad - sdd], -1) @ room.T)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def tags(**values):
    return "".join(f"<{name}>{value}</{name}>\n" for name, value in values.items())


def varian_stream(image):
    flat, width = np.round(image).astype(np.int64).ravel(), image.shape[1]
    steps = flat[width + 1 :] - flat[width:-1] - flat[1:-width] + flat[: -width - 1]
    codes = (np.abs(steps + 0.5) > 128).astype(np.uint8) + (np.abs(steps + 0.5) > 32768)
    packed = np.pad(codes, (0, -len(codes) % 4)).reshape(-1, 4) @ (1, 4, 16, 64)
    kept = steps.astype("<i4").view(np.uint8).reshape(-1, 4)[np.arange(4) < 2 ** codes[:, None]]
    return packed.astype(np.uint8).tobytes(), flat[: width + 1].astype("<i4").tobytes() + kept.tobytes()


def xim_bytes(image, stored=None, **properties):
    def sized(data):
        return struct.pack("<i", len(data)) + data

    size = np.dtype(stored or "<i4").itemsize
    content = b"VMS.XI\0\0" + struct.pack("<6i", 3, image.shape[1], image.shape[0], 8 * size, size, not stored)
    if stored:
        content += sized(np.round(image).astype(stored).tobytes())
    else:
        content += b"".join(map(sized, varian_stream(image))) + struct.pack("<i", 4 * image.size)
    content += struct.pack("<5i", 3, 7, 8, 9, len(properties) + 2)
    content += sized(b"AcquisitionNote") + struct.pack("<i", 2) + sized(b"SECRET")
    content += sized(b"MLCLeafsA") + struct.pack("<i", 4) + sized(bytes(24))
    for name, value in properties.items():
        content += sized(name.encode()) + struct.pack(*(("<ii", 0) if isinstance(value, int) else ("<id", 1)), value)
    return content


def truebeam(rig, lateral=-3.0, arc=360, version="2.7", bowtie=True, stored=None):
    u, v = rig.centred()
    rising = arc < 0  # Varian's scale runs against IEC's.

    def frame(gantry, chamber, path, dim=1):
        drift = np.cos(np.radians(gantry)) * 0.002 * u if version == "2.7" else 0
        air = chamber * dim * np.exp(-((u / 150) ** 2) + drift if bowtie else 0 * u)
        placing = {"KVSourceRtn": 180.0 - gantry, "KVDetectorLat": lateral / 10, "KVDetectorLng": 0.2}
        sizes = {"PixelWidth": rig.pitch / 10, "PixelHeight": rig.pitch / 10}
        return xim_bytes(air * np.exp(-path) * (5 if stored else 90), stored, KVNormChamber=chamber, **placing, **sizes)

    for number, gantry in enumerate(rig.angles(90, arc)):
        chamber = 5000 + number * 37 % 900
        write(f"scan/Acquisitions/71/Proj_{number:05}.xim", frame(gantry, chamber, rig.see(gantry, u + lateral, v + 2)))
    air = "scan/Calibrations/AIR-Bowtie-125KV/Current"
    if bowtie and version == "2.7":
        for number, gantry in enumerate(np.arange(10) * 36.0):
            for way, dim in [("CC", 1 if rising else 0.5), ("CW", 0.5 if rising else 1)]:
                write(f"{air}/FilterBowtie_{way}_{number}.xim", frame(gantry, 7000 + number, 0, dim))
    else:
        write(f"{air}/FilterBowtie.xim", frame(0, 7000, 0, 1 if bowtie else 0.5))
        write(f"{air}/Filter.xim", frame(0, 7000, 0, 0.5 if bowtie else 1))
    fields = tags(SAD=1000, SID=1500, ImagerResX=rig.pitch, ImagerResY=rig.pitch, ImagerLat=lateral)
    fields += tags(StartAngle=0, StopAngle=-arc, Bowtie="Half" if bowtie else "None")
    write("scan/Scan.xml", f'<Scan xmlns="urn:scan" Version="{version}"><Acquisitions>{fields}</Acquisitions></Scan>')


def hnd_bytes(image, angle, pitch, chamber):
    header = bytearray(1024)
    header[60:66] = b"SECRET"
    struct.pack_into("<2I", header, 120, *image.shape[::-1])
    struct.pack_into("<2d", header, 352, pitch, pitch)
    struct.pack_into("<2d", header, 432, angle, chamber)
    codes, stream = varian_stream(image)
    return bytes(header) + codes[: (image.size - image.shape[1]) // 4] + stream


def obi(rig, lateral=0):
    u, v = rig.centred(row_sign=1)
    for number, angle in enumerate(rig.angles(-90, -360)):
        chamber = 400 + number * 7 % 40
        image = 250 * chamber * np.exp(-rig.see(angle, u + 1.2 + lateral, -(v - 1.3)))
        write(f"scan/Scan0/Proj_{number:05}.hnd", hnd_bytes(image, angle, rig.pitch, chamber))
    session = tags(PatientID="SECRET", PatientPosition=rig.position, FanType="HalfFan" if lateral else "FullFan")
    session += tags(CalibratedSAD=1000, CalibratedSID=1500, DetectorPosLat=lateral or 148)
    session += tags(CalibratedDetectorOffsetX=1.2, CalibratedDetectorOffsetY=-1.3)
    scan = tags(SessionInfo=session, ScanInfo=tags(NumberOfProj=rig.views))
    write("scan/ProjectionInfo.xml", f'<DataSetSessionInfo xmlns="urn:info">{scan}</DataSetSessionInfo>')


def his_bytes(values):
    header = bytearray(100)
    struct.pack_into("<2H", header, 0, 0x7000, 68)
    struct.pack_into("<6H", header, 10, 32, 1, 1, *values.shape, 1)
    struct.pack_into("<H", header, 32, 4)
    return bytes(header) + values.astype("<u2").tobytes()


def xvi(rig, lateral=8):
    rig.rows = rig.columns = round(409.6 / rig.pitch)
    rig.pitch = 409.6 / rig.columns
    u, v = rig.centred()
    frames = ""
    for seq, gantry in enumerate(rig.angles(-180), 1):
        u_centre, v_centre = lateral + np.sin(np.radians(gantry)), 2 + np.cos(np.radians(gantry))
        path = rig.see(gantry + 90, u - u_centre, v + v_centre, sdd=1536)
        write(f"scan/IMAGES/img_1.3.46/{seq:05}.1.3.46.his", his_bytes(np.round(65536 * (1 - np.exp(-path)))))
        placing = tags(GantryAngle=gantry, UCentre=u_centre, VCentre=v_centre)
        frames += tags(Frame=tags(Seq=seq) + placing + tags(Exposed="True", Inactive="False"))
    patient = tags(FirstName="SECRET", ID="SECRET")
    write("scan/IMAGES/img_1.3.46/_Frames.xml", tags(ProjectionSet=tags(Patient=patient, Frames=frames)))


def keys(values):
    return "".join(f"{name}={value}\r\n" for name, value in values.items())


def nikon(rig, axis_mm=2.0, style="new", repeat=False):
    u, v = rig.centred(row_sign=1)
    angles = -(12.5 + np.arange(rig.views + repeat) * 360 / rig.views)
    stack = [rig.see(angle, u + 0.8 - axis_mm, v - 1.1, source_x=-axis_mm) for angle in angles]
    Path("scan").mkdir()
    for number, image in enumerate(counts(np.array(stack), 60000), 1):
        write_images([image], f"scan/Größe 7_{number:04}.tif")
    values = {"Name": "Größe 7", "InputSeparator": "_", "InputFolderName": "", "Units": "mm", "WhiteLevel": 60000.0}
    values |= {"SrcToObject": 1000, "SrcToDetector": 1500, "DetectorOffsetX": 0.8, "DetectorOffsetY": 1.1}
    values |= {"DetectorPixelsX": rig.columns, "DetectorPixelsY": rig.rows}
    values |= {"DetectorPixelSizeX": rig.pitch, "DetectorPixelSizeY": rig.pitch}
    values |= {"Projections": rig.views, "InitialAngle": 12.5, "AngularStep": 360 / rig.views}
    top = {"new": 0, "old": 1.5 * axis_mm, "unknown": 0}[style]
    values |= (
        {"ObjectOffsetX": axis_mm} if style == "new" else {"CentreOfRotationTop": top, "CentreOfRotationBottom": top}
    )
    write("scan/sample.xtekct", f"[XTekCT]\r\n{keys(values)}[Xrays]\r\nXraykV=160\r\n".encode("latin-1"))


def skyscan(rig, arc=360, axis_px=1.7):
    u, v = rig.centred(row_sign=1)
    stack = [rig.see(angle, u - axis_px * rig.pitch, v + 3 * rig.pitch) for angle in rig.angles(0, arc)]
    write_images(counts(np.array(stack), 58000), "scan/bone1{:04}.tif")
    write_images(np.zeros((rig.views + 9, 4, 4), np.uint8), "scan/bone1_rec{:04}.tif")
    values = {"Filename Prefix": "bone1", "Number Of Files": f" {rig.views}", "Number of Rows": rig.rows}
    values |= {"Number Of Columns": rig.columns, "Object to Source (mm)": 1000, "Camera to Source (mm)": 1500}
    values |= {"Image Pixel Size (um)": rig.pitch / 1.5 * 1000, "Optical Axis (line)": rig.rows // 2 + 3}
    values |= {
        "Rotation Step (deg)": abs(arc) / rig.views,
        "Reference Intensity": 58000,
        "Scanning Trajectory": "ROUND",
    }
    log = f"[System]\r\nCamera Pixel Size (um)=9\r\n[Acquisition]\r\n{keys(values)}"
    write("scan/bone1.log", f"{log}[Reconstruction]\r\nNumber Of Files=7\r\n")
    write("scan/bone1_rec.log", log)


def cone_vectors(rig, angles):
    """ASTRA's own orbit about z, with a panel that is shifted and rolled a little."""
    rows = []
    for angle in angles:
        about_z, roll = turn("z", angle), turn("y", 1.5)
        u, v = rig.pitch * roll[:, 0], rig.pitch * roll[:, 2]
        rows.append(np.concatenate([about_z @ vector for vector in ((0, -1000, 0), (4, 500, -2), u, v)]))
    return np.array(rows)


def see_vectors(rig, vectors):
    columns, rows = np.array(rig.centred(row_sign=1))[..., None] / rig.pitch
    room = np.array(ROOM_FROM_PATIENT["HFS"])
    return np.array(
        [rig.trace(s @ room, (d + columns * u + rows * v) @ room) for s, d, u, v in vectors.reshape(-1, 4, 3)]
    )


def cone_vec(rig):
    vectors = cone_vectors(rig, rig.angles())
    write_images(counts(see_vectors(rig, vectors)), "scan/view{}.tif")
    np.savetxt("scan/orbit.txt", vectors)


def matrices(rig, digits=6, lines=3, frame="lps"):
    vectors = cone_vectors(rig, rig.angles())
    write_images(counts(see_vectors(rig, vectors)), "scan/view{}.tif")
    rows = []
    for source, centre, u, v in vectors.reshape(-1, 4, 3):
        first = centre - u * (rig.columns - 1) / 2 - v * (rig.rows - 1) / 2
        inverse = np.linalg.inv(np.column_stack([u, v, first - source]))
        turned = inverse @ np.array(ROOM_FROM_PATIENT["HFS"]) if frame == "iec" else inverse
        rows.append(-7 * np.column_stack([turned, -inverse @ source]))
    np.savetxt("scan/matrices.csv", np.reshape(rows, (rig.views * lines, -1)), f"%.{digits}g", ",")


def walnut(rig):
    vectors = cone_vectors(rig, [*rig.angles(), 360])
    random = np.random.default_rng(1)
    dark, gain = random.integers(300, 400, (rig.rows, rig.columns)), random.uniform(9e3, 12e3, (rig.rows, rig.columns))

    def store(panels, pattern):
        write_images([np.round(panel).astype(np.uint16).T[::-1] for panel in panels], pattern)

    store(dark + gain * np.exp(-see_vectors(rig, vectors[::-1])), "scan/scan_{:06}.tif")
    store([dark], "scan/di{:06}.tif")
    store([dark + 0.9 * gain, dark + 1.1 * gain], "scan/io{:06}.tif")
    np.savetxt("scan/scan_geom_corrected.geom", vectors)
    np.savetxt("scan/scan_geom_original.geom", vectors * 1.1)


IDENTITY = {0x00100020: ("LO", "SECRET7"), 0x0020000D: ("UI", "2.25.77"), 0x00200052: ("UI", "2.25.78")}


def angiography(rig, style="offsets", orientation=("L", "F")):
    primary = np.round(rig.angles(-102, 205), 4)
    u, v = rig.centred(row_sign=1)
    stack = counts(np.array([rig.see(angle + 180, u, v, in_plane=180) for angle in primary]))
    stack = stack[:, ::-1] if orientation[1] == "H" else stack
    pixels = {0x00181164: ("DS", [rig.pitch] * 2), 0x00281040: ("CS", "LIN")}
    fields = IDENTITY | {0x00080060: ("CS", "XA"), 0x00185100: ("CS", "FFS")}
    if style == "enhanced":
        beam = {0x00181110: ("DS", 1500), 0x00189402: ("FL", 1000)}
        shared = {0x00289443: ("SQ", [pixels]), 0x00189476: ("SQ", [beam])}
        each = [{0x00189405: ("SQ", [{0x00181510: ("DS", angle), 0x00181511: ("DS", 0)}])} for angle in primary]
        fields |= {0x52009229: ("SQ", [shared]), 0x52009230: ("SQ", each)}
    else:
        step = round(205 / rig.views, 6)
        increments = {"offsets": primary + 102, "steps": np.diff(primary, prepend=primary[0]), "one step": step}
        fields |= pixels | {0x00181110: ("DS", 1500), 0x00181111: ("DS", 1000), 0x00200020: ("CS", orientation)}
        fields |= {0x00181510: ("DS", -102), 0x00181520: ("DS", np.round(increments[style], 6))}
    write_dicom("scan/run.dcm", "12.1.1" if style == "enhanced" else "12.1", fields, stack)


def rt_images(rig, one_file=False, inverted=False):
    u, v = rig.centred()
    stack = counts(np.array([rig.see(angle, u + 6 + 2, v - 3 + 1) for angle in rig.angles(181)]))
    stack = 65535 - stack if inverted else stack
    fields = IDENTITY | {0x00080060: ("CS", "RTIMAGE"), 0x00185100: ("CS", rig.position), 0x0020000E: ("UI", "2.25.9")}
    fields |= {0x30020011: ("DS", [rig.pitch] * 2), 0x30020022: ("DS", 1000), 0x30020026: ("DS", 1500)}
    fields |= {0x3002000D: ("DS", [6, -3, -500]), 0x30020012: ("DS", np.round([u[0, 0] + 2, v[0, 0] + 1], 6))}
    fields |= {0x300A0122: ("DS", rig.couch), 0x300A012C: ("DS", [10, -200, 35])}
    fields |= {0x00281040: ("CS", "LIN"), 0x00281041: ("SS", -1 if inverted else 1)}
    angles = [{0x300A011E: ("DS", round(angle % 360, 6))} for angle in rig.angles(181)]
    if one_file:
        write_dicom("scan/run.dcm", "481.1", fields | {0x30020030: ("SQ", angles)}, stack)
    else:
        for number, (image, angle) in enumerate(zip(stack, angles, strict=True)):
            write_dicom(f"scan/RI.{number * 7 % 1000}", "481.1", fields | angle | {0x00200013: ("IS", number)}, image)
