"""Prepares a scan in plastimatch's own format, and the command that reconstructs it."""

import shutil
from pathlib import Path

from benchmarks.timing import output_of
from benchmarks.workloads import Workload


def is_available() -> bool:
    return shutil.which("plastimatch") is not None


def _command(verb: str, options: dict[str, object]) -> list[object]:
    return ["plastimatch", verb, *(word for name, value in options.items() for word in (f"--{name}", value))]


def prepare_fdk(work: Workload, stack: Path) -> list[object]:
    """Its time does not depend on the object, so a few large voxels serve and project quickly."""
    block, images = stack.with_name("block.mha"), stack.with_name("plastimatch")
    images.mkdir()
    synth = _command("synth", {"output": block, "dim": "2 2 2", "volume-size": "150 150 150", "background": 0})
    output_of(*synth)
    scan = {
        "input": block,
        "output": images / "view",
        "output-format": "pfm",
        "num-angles": work.views,
        "gantry-angle-spacing": work.arc_deg / work.views,
        "dim": " ".join(map(str, work.panel)),
        "detector-size": " ".join(str(count * work.pitch_mm) for count in work.panel),
        "sad": work.sad_mm,
        "sid": work.sdd_mm,
    }
    output_of(*_command("drr", scan))
    volume = {
        "input": images,
        "output": stack.with_name("plastimatch.mha"),
        "dim": " ".join(map(str, work.size)),
        "volume-size": " ".join(str(count * work.spacing_mm) for count in work.size),
    }
    return _command("fdk", volume)
