"""Times RTK on the CPU, from an array to an array."""

import functools
import importlib
import importlib.util
from typing import Any

import numpy as np

from benchmarks.timing import Mark, median_ms
from benchmarks.workloads import Workload

FILTERS = {
    "fdk": "FDKConeBeamReconstructionFilter",
    "project": "JosephForwardProjectionImageFilter",
    "backproject": "JosephBackProjectionImageFilter",
    "cgls": "ConjugateGradientConeBeamReconstructionFilter",
}


@functools.cache
def is_available() -> bool:
    return importlib.util.find_spec("itk") is not None and hasattr(importlib.import_module("itk"), "RTK")


def centred_image(itk: Any, values: Any, spacing_mm: float) -> Any:
    image = itk.image_view_from_array(values)
    image.SetSpacing([spacing_mm] * 3)
    image.SetOrigin([-spacing_mm * (count - 1) / 2 for count in values.shape[::-1]])
    return image


def mark(job: str, work: Workload, views: Any, volume: Any) -> Mark:
    """Conjugate gradients stand for every iterative method: RTK's others do more in a pass."""
    itk = importlib.import_module("itk")
    geometry = itk.RTK.ThreeDCircularProjectionGeometry.New()
    for pose in zip(*work.poses().values(), strict=True):
        geometry.AddProjection(work.sad_mm, work.sdd_mm, *pose)
    kind = itk.Image[itk.F, 3]
    template = getattr(itk.RTK, FILTERS.get(job, FILTERS["cgls"]))
    filter_class = template[kind, kind] if job.endswith("project") else template[kind]
    upright = volume.reshape(work.size[1], work.size[2], work.size[0])

    def run() -> None:
        images = [centred_image(itk, upright, work.spacing_mm), centred_image(itk, views, work.pitch_mm)]
        step = filter_class.New()
        step.SetGeometry(geometry)
        for index, image in enumerate(images[::-1] if job == "project" else images):
            step.SetInput(index, image)
        if hasattr(step, "SetInputWeights"):
            images.append(centred_image(itk, np.ones_like(views), work.pitch_mm))  # The filter does not own it.
            step.SetInputWeights(images[-1])
            step.SetNumberOfIterations(5)
            step.SetDisableDisplacedDetectorFilter(True)
        step.Update()

    return Mark("RTK", median_ms(run))
