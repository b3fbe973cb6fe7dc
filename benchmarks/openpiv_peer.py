"""Times OpenPIV's motion fields, from arrays to vectors."""

import importlib
import importlib.util
import statistics
import time

import numpy as np


def is_available() -> bool:
    return importlib.util.find_spec("openpiv") is not None


def field_ms(columns: int, rows: int, window: int, passes: int) -> float:
    """With half a window's overlap and circular correlation, which is its fastest form."""
    windef = importlib.import_module("openpiv.windef")
    settings = importlib.import_module("openpiv.settings").PIVSettings()
    settings.windowsizes = (window,) * passes
    settings.overlap = (window // 2,) * passes
    settings.num_iterations = passes
    settings.use_vectorized = True
    settings.sig2noise_method = None
    settings.sig2noise_validate = False
    first = np.random.default_rng(0).random((rows, columns), np.float32)
    second = np.roll(first, (2, -3), (0, 1))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        x, y, u, v, *_ = windef.first_pass(first, second, settings)
        for index in range(1, passes):
            masked = (np.ma.masked_array(part, np.zeros(part.shape, bool)) for part in (u, v))
            x, y, u, v, *_ = windef.multipass_img_deform(first, second, index, x, y, *masked, settings)
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds)
