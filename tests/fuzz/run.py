"""Fuzzes each parser for a while: run.py FUZZER SECONDS [NAME ...]. Inputs that fail are left in the working folder."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "cli"))
import scanners
from scans import Bench


def rig():
    return scanners.Rig(views=8, columns=13, rows=10, pitch=14)


def rtk():
    Bench(views=8, columns=13, rows=10, pitch=14).write_rtk_scan()


def table():
    Path("truth.csv").write_text("time_s,x_px\n0,1.5\n0.1,\n")


TARGETS = {
    "xim": (lambda: scanners.truebeam(rig(), version="2.0"), "Proj_00000.xim", "scan"),
    "xim-plain": (lambda: scanners.truebeam(rig(), version="2.0", stored="<i2"), "Proj_00000.xim", "scan"),
    "scan-xml": (lambda: scanners.truebeam(rig(), version="2.0"), "Scan.xml", "scan"),
    "hnd": (lambda: scanners.obi(rig()), "Proj_00000.hnd", "scan"),
    "projection-info": (lambda: scanners.obi(rig()), "ProjectionInfo.xml", "scan"),
    "his": (lambda: scanners.xvi(scanners.Rig(views=8, pitch=34)), "00001.*.his", "scan"),
    "frames-xml": (lambda: scanners.xvi(scanners.Rig(views=8, pitch=34)), "_Frames.xml", "scan"),
    "xtekct": (lambda: scanners.nikon(rig()), "*.xtekct", "scan"),
    "skyscan": (lambda: scanners.skyscan(rig()), "bone1.log", "scan"),
    "walnut": (lambda: scanners.walnut(rig()), "*corrected.geom", "scan"),
    "matrices": (lambda: scanners.matrices(rig()), "matrices.csv", "scan"),
    "xa": (lambda: scanners.angiography(rig()), "run.dcm", "scan"),
    "xa-enhanced": (lambda: scanners.angiography(rig(), "enhanced"), "run.dcm", "scan"),
    "rt-image": (lambda: scanners.rt_images(rig(), one_file=True), "run.dcm", "scan"),
    "rtk": (rtk, "geometry.xml", "projections.mha"),
    "table": (table, "truth.csv", "truth.csv"),
}


def fuzz(fuzzer, seconds, name):
    write, pattern, scan = TARGETS[name]
    options = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={Path.cwd() / name}-"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write()
        (file,) = Path().rglob(pattern)
        Path(".corpus").mkdir()
        shutil.copy(file, ".corpus/seed")
        paths = {"CONETRACK_FUZZ_FILE": str(file), "CONETRACK_FUZZ_SCAN": scan}
        result = subprocess.run([fuzzer, ".corpus", *options], env=os.environ | paths, capture_output=True)
    report = result.stderr.decode(errors="replace")
    print(name, report[-6000:] if result.returncode else report.splitlines()[-1], flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    passed = [fuzz(Path(sys.argv[1]).resolve(), sys.argv[2], name) for name in sys.argv[3:] or TARGETS]
    sys.exit(not all(passed))
