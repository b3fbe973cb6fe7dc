"""The array libraries, for one test body on each."""

import importlib
import os

import conetrack as ct
import numpy as np
import pytest

LIBRARIES = ["numpy", "numpy-on-gpu", "torch", "torch-on-gpu", "cupy"]


class Library:
    def __init__(self, name):
        has_gpu = next(iter(ct.devices())).startswith("cuda")
        if name not in ("numpy", "torch") and not has_gpu:
            (pytest.fail if "CONETRACK_REQUIRE_GPU" in os.environ else pytest.skip)("there is no GPU")
        self.name = name
        self.module = importlib.import_module("numpy") if "numpy" in name else pytest.importorskip(name.split("-")[0])
        self.device = "cpu" if name in ("numpy", "torch") else "auto"

    def put(self, array):
        if "torch" in self.name:
            return self.module.from_numpy(array.copy()).to("cpu" if self.name == "torch" else "cuda")
        return self.module.asarray(array)

    def get(self, array):
        """Also checks that a result is where the inputs were."""
        like = self.put(np.zeros(1))
        assert type(array) is type(like)
        assert array.device == like.device
        return array.cpu().numpy() if "torch" in self.name else array.get() if self.name == "cupy" else array
