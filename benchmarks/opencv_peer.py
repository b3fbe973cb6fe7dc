"""Times OpenCV's template matching on one thread."""

import importlib
import importlib.util
import statistics
import time

import numpy as np


def is_available() -> bool:
    return importlib.util.find_spec("cv2") is not None


def match_ms(templates: int, size: list[int], shifts: list[int]) -> float:
    """The median time for one window: every template's scores, and its peak. Both lists are [rows, columns]."""
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    window = random.random((size[0] + 2 * shifts[0], size[1] + 2 * shifts[1]), np.float32)
    patterns = random.random((templates, *size), np.float32)
    seconds = []
    for _ in range(101):
        start = time.perf_counter()
        for pattern in patterns:
            cv2.minMaxLoc(cv2.matchTemplate(window, pattern, cv2.TM_CCOEFF_NORMED))
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds)
