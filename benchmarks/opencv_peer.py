"""Times OpenCV's template matching on one thread."""

import importlib
import importlib.util

import numpy as np

from benchmarks.timing import Mark, median_ms
from benchmarks.workloads import Matching


def is_available() -> bool:
    return importlib.util.find_spec("cv2") is not None


def mark(work: Matching) -> Mark:
    """For one window: every template's scores, and its peak."""
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    window = random.random(work.window(), np.float32)
    patterns = random.random((work.templates, *work.size), np.float32)

    def match() -> None:
        for pattern in patterns:
            cv2.minMaxLoc(cv2.matchTemplate(window, pattern, cv2.TM_CCOEFF_NORMED))

    return Mark("OpenCV", median_ms(match))
