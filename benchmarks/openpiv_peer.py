"""Times OpenPIV's motion fields, from arrays to vectors."""

import importlib
import importlib.util
import itertools
from typing import Any

import numpy as np

from benchmarks.timing import Mark, median_ms
from benchmarks.workloads import Fields


def is_available() -> bool:
    return importlib.util.find_spec("openpiv") is not None


def mark(work: Fields, frames: Any) -> Mark:
    """With circular correlation and no validation, which is its fastest form."""
    windef = importlib.import_module("openpiv.windef")
    settings = importlib.import_module("openpiv.settings").PIVSettings()
    settings.windowsizes = (work.window,) * work.passes
    settings.overlap = (work.window // 2,) * work.passes
    settings.num_iterations = work.passes
    settings.use_vectorized = True
    settings.sig2noise_method = None
    settings.sig2noise_validate = False

    def measure() -> None:
        for first, second in itertools.pairwise(frames):
            x, y, u, v, *_ = windef.first_pass(first, second, settings)
            for index in range(1, work.passes):
                masked = (np.ma.masked_array(part, np.zeros(part.shape, bool)) for part in (u, v))
                x, y, u, v, *_ = windef.multipass_img_deform(first, second, index, x, y, *masked, settings)

    return Mark("OpenPIV", median_ms(measure))
