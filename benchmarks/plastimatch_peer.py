"""Prepares a scan in plastimatch's own format, and the command that reconstructs it."""

import shutil
import subprocess
from pathlib import Path

from benchmarks.workloads import SOURCE_TO_AXIS_MM, SOURCE_TO_DETECTOR_MM, Workload


def is_available() -> bool:
    return shutil.which("plastimatch") is not None


def _command(verb: str, options: dict[str, object]) -> list[str]:
    return ["plastimatch", verb, *(word for name, value in options.items() for word in (f"--{name}", str(value)))]


def prepare_fdk(work: Workload, folder: Path) -> list[str]:
    """Its time does not depend on the object, so a few large voxels serve and project quickly."""
    block, images = folder / "block.mha", folder / "plastimatch"
    images.mkdir()
    synth = _command("synth", {"output": block, "dim": "2 2 2", "volume-size": "150 150 150", "background": 0})
    subprocess.run(synth, check=True, capture_output=True)
    scan = {
        "input": block,
        "output": images / "view",
        "output-format": "pfm",
        "num-angles": work.views,
        "gantry-angle-spacing": 360 / work.views,
        "dim": f"{work.columns} {work.rows}",
        "detector-size": f"{work.columns * work.pitch_mm} {work.rows * work.pitch_mm}",
        "sad": SOURCE_TO_AXIS_MM,
        "sid": SOURCE_TO_DETECTOR_MM,
    }
    subprocess.run(_command("drr", scan), check=True, capture_output=True)
    volume = {
        "input": images,
        "output": folder / "plastimatch.mha",
        "dim": " ".join(map(str, work.size)),
        "volume-size": " ".join(str(count * work.spacing_mm) for count in work.size),
    }
    return _command("fdk", volume)
