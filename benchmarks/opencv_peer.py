"""Times OpenCV's template matching on one thread."""

import importlib
import importlib.util
import statistics
import time

import numpy as np

from benchmarks.workloads import Matching


def is_available() -> bool:
    return importlib.util.find_spec("cv2") is not None


def match_ms(work: Matching) -> float:
    """The median time for one window: every template's scores, and its peak."""
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    window = random.random(work.window(), np.float32)
    patterns = random.random((work.templates, *work.size), np.float32)
    seconds = []
    for _ in range(101):
        start = time.perf_counter()
        for pattern in patterns:
            cv2.minMaxLoc(cv2.matchTemplate(window, pattern, cv2.TM_CCOEFF_NORMED))
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds)
